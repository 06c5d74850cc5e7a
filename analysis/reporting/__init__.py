"""From a folder of logs to a report."""
