"""Several files, a pattern or a folder as one table, and a folder of cleaned copies."""
