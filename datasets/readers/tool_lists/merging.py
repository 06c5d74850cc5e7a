"""Several servers' tools as one catalogue."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from sage_bench.datasets.tool import Tool
from sage_bench.errors import UserError

SERVER = "server"
"""The key in a merged tool's metadata that says where it came from."""
ORIGINAL_ID = "original_id"
"""The key for the id that a prefixed tool has on its own server."""


class ServerTools(NamedTuple):
    """`place` is the file or the config, for messages."""

    name: str
    place: str
    tools: Sequence[Tool]


def server_names(files: Sequence[Path]) -> list[str]:
    """A file's name up to its first dot. Files that would share one get their whole stem, or folder too."""
    choices = [(f.name.partition(".")[0], f.stem, f"{f.absolute().parent.name}_{f.stem}") for f in files]
    counts = [Counter(names) for names in zip(*choices, strict=True)]
    return [
        next((name for name, count in zip(names, counts, strict=True) if name and count[name] == 1), names[1])
        for names in choices
    ]


def server_of(tool: Tool) -> str:
    name = tool.metadata.get(SERVER)
    return name if isinstance(name, str) else ""


def original_id(tool: Tool) -> str:
    return str(tool.metadata.get(ORIGINAL_ID, tool.tool_id))


def merged(servers: Iterable[ServerTools], prefix_all: bool = False) -> list[Tool]:
    """Every tool whose id another has too becomes `SERVER__ID`, so the servers' order changes nothing."""
    located = [
        (server, tool.model_copy(update={"metadata": {SERVER: server.name} | tool.metadata}))
        for server in servers
        for tool in server.tools
    ]
    uses = Counter(tool.tool_id for _, tool in located)
    found: dict[str, tuple[ServerTools, Tool]] = {}
    for server, tool in located:
        if uses[tool.tool_id] > 1 or (prefix_all and ORIGINAL_ID not in tool.metadata):
            tool = _prefixed(tool, server_of(tool) or server.name)
        if tool.tool_id in found:
            raise UserError(
                f"The tool {tool.tool_id!r} comes from both {found[tool.tool_id][0].place} and "
                f"{server.place}, even with its server as prefix. Rename one server, or leave it out."
            )
        found[tool.tool_id] = server, tool
    return [tool for _, tool in found.values()]


def prefixed_id(server: str, tool_id: str) -> str:
    return "__".join([re.sub(r"[^\w-]+", "_", server), tool_id])


def _prefixed(tool: Tool, server: str) -> Tool:
    tool_id = prefixed_id(server, tool.tool_id)
    name = tool_id if tool.name == tool.tool_id else tool.name
    metadata = {ORIGINAL_ID: tool.tool_id} | tool.metadata
    return tool.model_copy(update={"tool_id": tool_id, "name": name, "metadata": metadata})
