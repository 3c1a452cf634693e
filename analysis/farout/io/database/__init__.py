"""SQLite, DuckDB and PostgreSQL. The rows are fetched once, read-only, into a temporary Arrow file."""
