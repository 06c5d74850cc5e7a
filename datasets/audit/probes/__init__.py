"""Attempts to find the gold by a shortcut."""
