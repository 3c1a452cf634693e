"""Whether the outliers change a conclusion: a regression with them, without them, and by a robust fit."""
