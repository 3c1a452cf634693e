"""The chart that shows why, in the data's own coordinates and binned to the dots of a screen."""
