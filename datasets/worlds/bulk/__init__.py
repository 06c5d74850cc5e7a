"""Keeping track: the right credits from paged tables, where a write may time out."""
