"""Text in one syntax, as values."""
