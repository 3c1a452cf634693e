"""Parquet, Arrow files, and data in memory."""
