"""From records to the tokens that a trainer is given."""
