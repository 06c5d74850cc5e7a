"""Reasoning, answers and calls in a reply. Text is parsed, never evaluated."""
