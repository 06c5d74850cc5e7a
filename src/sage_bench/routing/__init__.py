"""Indexes that rank a catalogue's tools for a request."""
