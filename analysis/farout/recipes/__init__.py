"""A run, stored: as TOML, or as SQL."""
