"""A model that calls tools, turn by turn."""
