"""Asks live MCP servers for their tools. No tool is ever called."""

import logging
import os
import threading
from collections import deque
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Any, TextIO

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel, Field, ValidationError

from sage_bench.datasets.readers.rows import FieldError, dotted, within
from sage_bench.datasets.readers.servers.configs import Server
from sage_bench.datasets.readers.tool_lists.tools import read_listed_tool
from sage_bench.datasets.tool import Tool
from sage_bench.errors import UserError

MAX_TOOLS = 100_000

_AT_ONCE = 8
_LAST_LINES = 5
_LONGEST_LINE = 300


@dataclass
class ServerListing:
    """A server's tools, or why there are none. Neither holds a secret of its config."""

    server: Server
    tools: list[Tool] = field(default_factory=list)
    failure: str = ""
    hid_a_secret: bool = False


class _Page(BaseModel):
    """The definitions as the server sent them, so that they are read just as a saved list is."""

    tools: list[dict[str, Any]]
    cursor: str | None = Field(default=None, alias="nextCursor")


def list_servers(servers: Sequence[Server], timeout: float) -> list[ServerListing]:
    """`timeout` bounds each server, from its start to its last page."""
    answers: dict[int, list[dict[str, Any]] | str] = {}

    async def ask(position: int, limiter: anyio.CapacityLimiter) -> None:
        async with limiter:
            answers[position] = await _entries_or_failure(servers[position], timeout)

    async def ask_all() -> None:
        limiter = anyio.CapacityLimiter(_AT_ONCE)
        async with anyio.create_task_group() as group:
            for position in range(len(servers)):
                group.start_soon(ask, position, limiter)

    with _no_logging():
        anyio.run(ask_all)
    return [_listing(server, answers[position]) for position, server in enumerate(servers)]


def _listing(server: Server, answer: list[dict[str, Any]] | str) -> ServerListing:
    if isinstance(answer, str):
        return ServerListing(server, failure=answer)
    entries = server.secrets.hidden_in(answer)
    tools: dict[str, Tool] = {}
    try:
        for entry in entries:
            with within(str(entry.get("name", ""))):
                tool = read_listed_tool(entry)
                if tools.setdefault(tool.tool_id, tool) != tool:
                    raise FieldError("name", "two different tools have this name.")
    except FieldError as error:
        return ServerListing(server, failure=f"a tool cannot be read: {error}")
    return ServerListing(server, list(tools.values()), hid_a_secret=entries != answer)


async def _entries_or_failure(server: Server, timeout: float) -> list[dict[str, Any]] | str:
    entries, cause = None, f"it did not list its tools within {timeout:g} s. Raise --timeout if it is slow."
    statuses: list[int] = []
    with _error_output() as (stream, lines):
        try:
            with anyio.move_on_after(timeout):
                async with _client(server, stream, statuses) as client:
                    entries = await _entries(client)
        except Exception as error:  # Whatever one server does, the others are still asked, and it is named.
            cause = _cause(error, server, statuses)
    if entries is not None:
        return entries
    # Secrets go before anything is cut, since a part of one would not be found.
    cause, *said = server.secrets.hidden_in([cause, *lines])
    return "\n    ".join([cause[: 2 * _LONGEST_LINE], *(f"| {line[:_LONGEST_LINE]}" for line in said)])


@asynccontextmanager
async def _client(server: Server, errors: TextIO, statuses: list[int]) -> AsyncIterator[Client]:
    async def note_status(response: httpx2.Response) -> None:
        if response.request.method == "POST":
            statuses.append(response.status_code)

    if server.transport == "http":
        hooks = {"response": [note_status]}
        async with (
            httpx2.AsyncClient(headers=server.headers, timeout=None, event_hooks=hooks) as http,
            Client(streamable_http_client(server.target, http_client=http), cache=None) as client,
        ):
            yield client
        return
    if server.transport == "sse":
        transport = sse_client(server.target, headers=server.headers)
    else:
        parameters = StdioServerParameters(
            command=server.target, args=server.arguments, env=server.env, cwd=server.cwd
        )
        transport = stdio_client(parameters, errlog=errors)
    async with Client(transport, cache=None) as client:
        yield client


async def _entries(client: Client) -> list[dict[str, Any]]:
    entries: list[dict[str, Any]] = []
    cursor, cursors = None, set[str]()
    while True:
        request = types.ListToolsRequest(params=types.PaginatedRequestParams(cursor=cursor))
        try:
            page = await client.session.send_request(request, _Page)
        except MCPError as error:
            if error.code == types.METHOD_NOT_FOUND and client.server_capabilities.tools is None:
                return []  # It offers only resources or prompts.
            raise
        # An empty cursor is a cursor, but some servers end with one, and then start again.
        if cursor == "" and page.tools == entries[: len(page.tools)]:
            return entries
        entries += page.tools
        if (cursor := page.cursor) is None:
            return entries
        if cursor in cursors or len(entries) > MAX_TOOLS:
            raise UserError(f"its pages do not end: a cursor came twice, or it has over {MAX_TOOLS:,} tools.")
        cursors.add(cursor)


def _cause(error: BaseException, server: Server, statuses: list[int]) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, httpx2.HTTPStatusError):
        statuses = [error.response.status_code]
    if statuses and statuses[-1] >= 400:
        advice = " Give a token under `headers`: there is no login by browser." * (statuses[-1] in (401, 403))
        return f"it answered HTTP {statuses[-1]}.{advice}"
    if isinstance(error, OSError) and server.transport == "stdio":
        return f"its program cannot be started: {error.strerror}."
    if isinstance(error, ValidationError):
        # Pydantic's own text quotes the input cut short, where a secret would not be found.
        fault = error.errors()[0]
        return f"its answer is not valid MCP: {dotted(fault['loc'])}: {fault['msg']}."
    if isinstance(error, httpx2.LocalProtocolError | UnicodeError):
        return "a header or its address holds a character that HTTP does not allow."
    return f"{str(error).rstrip('.') or type(error).__name__}."


@contextmanager
def _error_output() -> Iterator[tuple[TextIO, deque[str]]]:
    """A pipe, and the last lines that came through it. A temporary file would put secrets on disk."""
    lines = deque[str](maxlen=_LAST_LINES)
    reading, writing = os.pipe()

    def keep() -> None:
        with open(reading, encoding="utf-8", errors="replace") as pipe:
            for line in filter(str.strip, pipe):
                lines.append(line.rstrip())

    thread = threading.Thread(target=keep, daemon=True)
    thread.start()
    with open(writing, "w", encoding="utf-8") as stream:
        yield stream, lines
    thread.join(timeout=1)


@contextmanager
def _no_logging() -> Iterator[None]:
    """The SDK and its HTTP client log URLs, and whatever else a server prints."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        yield
    finally:
        logging.disable(before)
