"""The parts of the main screen. Each shows the session, and changes nothing in it."""
