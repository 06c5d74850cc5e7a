"""Timing: an order book, where each turn needs a call, an answer, a question or a refusal."""
