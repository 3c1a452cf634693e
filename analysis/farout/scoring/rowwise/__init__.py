"""Methods that judge whole rows."""
