"""Each cell, predicted from the rest of its row, and from its groups."""
