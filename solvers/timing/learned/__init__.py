"""The `learned` timing method."""
