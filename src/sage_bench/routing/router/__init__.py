"""The `router` index."""
