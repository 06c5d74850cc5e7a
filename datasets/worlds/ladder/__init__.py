"""What the families of the ladder share."""
