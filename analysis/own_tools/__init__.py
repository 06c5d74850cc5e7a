"""A user's own tools: what is wrong with their definitions, and a test set for them."""
