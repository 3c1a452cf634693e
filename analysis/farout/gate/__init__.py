"""A table's profile, and how another table differs from it."""
