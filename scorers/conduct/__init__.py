"""What an agent did, set against the gold: which call does which step, and what its reply claims."""
