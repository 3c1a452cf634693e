"""The screens and dialogs. They change the session, and show it."""
