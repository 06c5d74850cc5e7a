"""MCP servers: the configs that name them, and the tools that they list."""
