"""Selection: the cheapest way to some goals, through tools that must be found and may be faulty."""
