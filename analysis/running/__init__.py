"""From an experiment to a folder of logs."""
