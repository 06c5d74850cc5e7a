"""Scoring the ladder."""
