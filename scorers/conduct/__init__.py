"""What an agent did, set against the gold: the steps that it did, its reply, and the verdict."""
