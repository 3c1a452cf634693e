"""A package for each format, which reads it and writes it."""
