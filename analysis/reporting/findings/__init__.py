"""What several runs show together: a model's height on the ladder, and a diagnosis by experiment."""
