"""A result, condensed for looking at: what a screen needs, whatever the number of rows."""
