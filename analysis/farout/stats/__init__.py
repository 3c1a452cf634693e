"""Array mathematics. Nothing here knows a table or a method."""
