"""Methods that judge a label by the rest of its row."""
