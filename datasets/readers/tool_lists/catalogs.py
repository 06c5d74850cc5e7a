"""Finds the tools in a catalogue file, whatever holds them."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from sage_bench.datasets.readers.files import jsonl_files, read_rows
from sage_bench.datasets.readers.formats.yaml_text import yaml_rows
from sage_bench.datasets.readers.rows import FieldError, Row, error_at
from sage_bench.datasets.readers.servers.configs import config_error, read_config, servers_in
from sage_bench.datasets.readers.tool_lists.merging import ServerTools, merged, server_names
from sage_bench.datasets.readers.tool_lists.openapi import openapi_tools
from sage_bench.datasets.readers.tool_lists.table import table_rows
from sage_bench.datasets.readers.tool_lists.tools import TOOL_FIELDS, is_built_in, read_listed_tool, unwrapped
from sage_bench.datasets.readers.tool_lists.unread import overlooked_fields, warn_of_overlooked
from sage_bench.datasets.tool import Tool
from sage_bench.errors import UserError

logger = logging.getLogger(__name__)

CATALOG_NAMES = ("tools.jsonl", "tools.json", "tool_catalog.jsonl", "tools")

_HOLDERS = ("tools", "functions", "result")
_CURSORS = ("nextCursor", "next_cursor")
_SERVER_KEYS = ({"mcpServers"}, {"command", "args"}, {"command", "env"}, {"url", "headers"})
_NO_CATALOG = "expected tools in JSON, JSON Lines, YAML or CSV, or an OpenAPI or Swagger document."
_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml")


def catalog_in(folder: Path) -> Path | None:
    """The catalogue that a folder holds under one of the usual names."""
    found = [path for name in CATALOG_NAMES if (path := folder / name).is_file() or jsonl_files(path)]
    if len(found) > 1:
        raise UserError(f"{folder} holds two catalogues, {found[0].name} and {found[1].name}. Name one.")
    return found[0] if found else None


def list_files(folder: Path) -> list[Path]:
    """A folder's JSON, JSON Lines and YAML files, apart from hidden ones."""
    files = (path for path in folder.glob("*") if path.suffix.lower() in _SUFFIXES and path.is_file())
    return sorted(path for path in files if not path.name.startswith("."))


def read_merged(paths: Sequence[Path]) -> list[Tool]:
    """One list is read as it is. Of several, each counts as a server."""
    lists = list({each.resolve(): each for path in paths for each in _lists_at(path)}.values())
    if len(lists) == 1:
        return read_tools(lists[0])
    names = server_names(lists)
    return merged(ServerTools(name, str(p), read_tools(p)) for name, p in zip(names, lists, strict=True))


def _lists_at(path: Path) -> list[Path]:
    """A folder's `.jsonl` files are parts of one list, and its other files are then taken for notes."""
    if not path.is_dir():
        return [path]
    files = list_files(path)
    if not (named := catalog_in(path)) and not jsonl_files(path):
        return files or [path]
    if others := [file.name for file in files if file.suffix != ".jsonl" and file != named]:
        read = named.name if named else "the .jsonl files"
        logger.warning("%s: only %s counts as the catalogue, not %s.", path, read, ", ".join(others))
    return [path]


def read_tools(path: Path) -> list[Tool]:
    tools: dict[str, Tool] = {}
    for row, tool in _located_tools(path):
        if tools.setdefault(tool.tool_id, tool) is not tool:
            # Reading again on a fault is cheaper than keeping every row.
            first = next(row for row, other in _located_tools(path) if other.tool_id == tool.tool_id)
            problem = f"the id {tool.tool_id!r} occurs twice. The first is at {first.place}."
            raise row.error(FieldError(_id_field(row.value), problem))
    if not tools:
        raise UserError(f"{path}: the folder holds no catalogue: no .json, .jsonl or .yaml file.")
    return list(tools.values())


def tools_in_memory(entries: Iterable[Any]) -> Iterator[Tool]:
    """An error counts the entries as the lines of a file."""
    for number, entry in enumerate(entries, 1):
        if isinstance(entry, Tool):
            yield entry
            continue
        if hasattr(entry, "model_dump"):
            entry = entry.model_dump(mode="json", by_alias=True, exclude_none=True)
        row = Row(Path("<tools>"), entry, partial(_same_line, number))
        yield from (tool for _, tool in _tools_under(row))


def _same_line(number: int, keys: object) -> int:
    return number


def _id_field(entry: Any) -> str:
    return next((key for key in ("tool_id", "name", "function") if key in entry), "operationId")


def _located_tools(path: Path) -> Iterator[tuple[Row, Tool]]:
    if path.is_dir():
        path = catalog_in(path) or path
    for file in jsonl_files(path) if path.is_dir() else [path]:
        count, document = 0, None
        overlooked = Counter[tuple[str, str]]()
        for document in _documents(file):
            for row, tool in _tools_under(document):
                count += 1
                overlooked.update(overlooked_fields(unwrapped(row.value), tool))
                yield row, tool
        warn_of_overlooked(file, overlooked)
        if not count or document is None:
            raise error_at(file, 1, "the file holds no tools.")
        if _has_more_pages(document.value):
            logger.warning("%s ends with a `nextCursor`: the server has more tools than this file.", file)


def _documents(file: Path) -> Iterator[Row]:
    try:
        for row in read_rows(file, table_rows if file.suffix.lower() in (".csv", ".tsv") else yaml_rows):
            if servers_in(row) is not None:
                raise config_error(file)
            yield row
    except UserError:
        if read_config(file):  # An editor's config has comments, which are no JSON.
            raise config_error(file) from None
        raise


def _has_more_pages(document: Any) -> bool:
    """Any cursor promises another page, even an empty one."""
    if isinstance(document, list) and document:
        document = document[-1]
    page = document.get("result", document) if isinstance(document, dict) else None
    return isinstance(page, dict) and any(page.get(key) is not None for key in _CURSORS)


def _tools_under(row: Row) -> Iterator[tuple[Row, Tool]]:
    value = row.value
    if isinstance(value, list):
        for child in row.children():
            yield from _tools_under(child)
    elif not isinstance(value, dict):
        raise row.error(FieldError("", _NO_CATALOG))
    elif "tool_id" in value:
        yield _read(row, value)
    elif isinstance(value.get("openapi", value.get("swagger")), str | float | int):
        yield from openapi_tools(row)
    elif holder := _holder(value):
        yield from _tools_under(row.child(holder))
    elif is_built_in(value):
        return
    elif value and not _name_of(value) and all(isinstance(entry, dict) for entry in value.values()):
        for child in row.children():
            if not _describes_tool(child.value):
                raise child.error(FieldError(str(child.keys[-1]), f"this is no tool: {_NO_CATALOG}"))
            yield _read(child, {"tool_id": child.keys[-1], **unwrapped(child.value)})
    else:
        yield _read(row, value)


def _holder(value: dict[str, Any]) -> str | None:
    """The key under which a request, an MCP result or its JSON-RPC envelope holds the tools."""
    holders = _HOLDERS[:2] if _name_of(value) else _HOLDERS
    for key, held in value.items():
        if key.lower() in holders and isinstance(held, list | dict) and not _describes_tool(held):
            return key
    return None


def _describes_tool(value: Any) -> bool:
    return isinstance(value, dict) and any(
        (field := TOOL_FIELDS.name_of(key)) in ("inputs", "outputs") or (field and isinstance(item, str))
        for key, item in unwrapped(value).items()
    )


def _name_of(entry: dict[str, Any]) -> str:
    names = {
        TOOL_FIELDS.name_of(key): value for key, value in unwrapped(entry).items() if isinstance(value, str)
    }
    return names.get("tool_id") or names.get("name") or ""


def _read(row: Row, entry: dict[str, Any]) -> tuple[Row, Tool]:
    name = _name_of(entry)
    if _describes_server(row.value):
        problem = "this describes a server, and may hold its keys. For `sage-bench tools import`, write it as"
        raise row.error(FieldError("", f'{problem} JSON: {{"mcpServers": {{"NAME": {{...}}}}}}.'))
    with row.blamed(f"tool {name!r}" if name else ""):
        return row, read_listed_tool(entry)


def _describes_server(entry: dict[str, Any]) -> bool:
    """Read as a tool, its unknown fields would be kept, and so its secrets."""
    if any(TOOL_FIELDS.name_of(key) in ("tool_id", "inputs") for key in unwrapped(entry)):
        return False
    return any(entry.keys() >= keys for keys in _SERVER_KEYS)
