"""One loader for each public source."""
