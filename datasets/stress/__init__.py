"""Harder conditions for the same samples: typos, rewordings and pools of tools."""
