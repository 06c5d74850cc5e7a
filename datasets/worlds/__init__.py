"""What tools do when they are called."""
