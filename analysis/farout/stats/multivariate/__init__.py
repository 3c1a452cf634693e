"""What the row-wise methods share."""
