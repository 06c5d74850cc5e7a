import json

import pytest


@pytest.fixture
def write(tmp_path):
    """Write text as it is, a list as JSON Lines if the name says so, and anything else as indented JSON."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            rows = name.endswith(".jsonl")
            content = "\n".join(map(json.dumps, content)) if rows else json.dumps(content, indent=1)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
