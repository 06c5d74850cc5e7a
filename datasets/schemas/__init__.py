"""JSON Schema in and out of a tool's parameters, and arguments checked against it."""
