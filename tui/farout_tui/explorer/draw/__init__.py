"""Functions from the session to lines of text."""
