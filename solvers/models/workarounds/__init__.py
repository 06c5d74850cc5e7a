"""Every workaround for a provider or for Inspect, each with its reason."""
