"""The explorer. Keys change a Session, `draw` turns it into lines, and the Textual app shows them."""
