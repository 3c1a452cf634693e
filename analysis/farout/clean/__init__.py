"""A result, applied to its table and written."""
