"""A catalogue of tools."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from sage_bench.datasets.readers.tool_lists.catalogs import read_merged, tools_in_memory
from sage_bench.datasets.tool import Tool
from sage_bench.errors import UserError


class Catalog:
    """Tools in the order of their ids, so that nothing depends on the order of a file."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        self.tools = sorted(tools, key=lambda tool: tool.tool_id)
        self.ids = [tool.tool_id for tool in self.tools]
        self.positions = {tool_id: position for position, tool_id in enumerate(self.ids)}
        if len(self.positions) < len(self.ids):
            repeated = next(a for a, b in zip(self.ids, self.ids[1:], strict=False) if a == b)
            raise UserError(f"The tool id {repeated!r} occurs twice in the catalogue.")

    def __len__(self) -> int:
        return len(self.tools)

    def __iter__(self) -> Iterator[Tool]:
        return iter(self.tools)

    def __contains__(self, tool_id: object) -> bool:
        return tool_id in self.positions

    def __getitem__(self, tool_id: str) -> Tool:
        return self.tools[self.positions[tool_id]]

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for tool in self.tools:
            digest.update(tool.model_dump_json(exclude_defaults=True).encode())
        return digest.hexdigest()


def load_catalog(path: str | Path | Sequence[str | Path]) -> Catalog:
    """Read a file of tools or a folder. Several, as a list or as `a.json,b.json`, are merged.

    The content tells the format. It may be our JSON Lines, the original SAGE-Bench's, an OpenAI or Anthropic
    tool list, an MCP `tools/list` result, OpenAPI 3 or Swagger 2 in JSON or YAML, or a CSV file.
    """
    return Catalog(read_merged(catalog_paths(path)))


def as_catalog(tools: Any) -> Catalog:
    """From a `Catalog`, a path, or tools in memory: `Tool`s, SDK objects, or what a JSON file may hold."""
    if isinstance(tools, Catalog):
        return tools
    if isinstance(tools, str | os.PathLike):
        return load_catalog(os.fspath(tools))
    is_several = (
        isinstance(tools, Iterable) and not isinstance(tools, dict) and not hasattr(tools, "model_dump")
    )
    return Catalog(tools_in_memory(tools if is_several else [tools]))


def catalog_paths(given: str | Path | Sequence[str | Path]) -> list[Path]:
    """Commas separate paths, unless a file has them in its name."""
    if isinstance(given, str) and not os.path.exists(os.path.expanduser(given)):
        given = [part.strip() for part in given.split(",") if part.strip()]
    paths = [given] if isinstance(given, str | os.PathLike) else given
    if (
        not isinstance(paths, Sequence)
        or not paths
        or not all(isinstance(p, str | os.PathLike) for p in paths)
    ):
        raise UserError(f"A catalogue is a path, or a list of paths; got {given!r:.80}.")
    return [Path(path).expanduser() for path in paths]
