"""A report's parts as files."""
