"""Formulas and bounds that nearly all rows obey."""
