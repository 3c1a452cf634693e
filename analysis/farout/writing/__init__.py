"""Results out: cleaned files, recipes and SQL."""
