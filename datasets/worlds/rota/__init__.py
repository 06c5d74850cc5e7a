"""Planning: the cheapest rota under constraints, with a late refusal."""
