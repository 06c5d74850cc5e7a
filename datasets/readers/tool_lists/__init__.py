"""Tools from the files that list them."""
