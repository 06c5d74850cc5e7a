"""The two ways to run a sentence encoder."""
