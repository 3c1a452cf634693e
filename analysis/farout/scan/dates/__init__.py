"""Dates, and the durations between them, that cannot be right."""
