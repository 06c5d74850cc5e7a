"""A data folder's version, canary string and checksums."""

import hashlib
from pathlib import Path

from pydantic import BaseModel

MANIFEST_FILE = "manifest.json"


class DataManifest(BaseModel):
    version: int
    canary: str
    sha256: dict[str, str]


def checksums(folder: Path) -> dict[str, str]:
    """Of every JSON Lines file under the folder, by relative path."""
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(folder.rglob("[!.]*.jsonl"))
    }
