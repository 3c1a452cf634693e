"""The method that runs many checks, and what those checks share."""
