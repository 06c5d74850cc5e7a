"""The `graph` planner."""
