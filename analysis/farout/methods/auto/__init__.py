"""`auto`, which finds codes for a missing value and the fences of each column's two tails."""
