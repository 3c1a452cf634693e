"""Each cell, predicted from the rest of its row, its group and its neighbours."""
