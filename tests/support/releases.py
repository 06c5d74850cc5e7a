"""The folders that scripts/freeze_release.py wrote. They are never edited or written again."""

from pathlib import Path

RELEASES = sorted((Path(__file__).parents[1] / "fixtures").glob("release_*"))
assert RELEASES, "Without them, every test of a release would be skipped."
