"""The MCP configs of Claude Desktop, Claude Code, Cursor and VS Code. Reading one starts nothing.

No message here quotes a value of the config, since any of them may be a secret.
"""

import os
import re
import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from dotenv import dotenv_values

from sage_bench.datasets.readers.files import read_text
from sage_bench.datasets.readers.formats.json_text import json_rows, without_comments
from sage_bench.datasets.readers.rows import FieldError, Row
from sage_bench.datasets.readers.servers.secrets import Secrets
from sage_bench.errors import UserError

Transport = Literal["stdio", "http", "sse"]

_TRANSPORTS: dict[str, Transport] = {"stdio": "stdio", "http": "http", "streamablehttp": "http", "sse": "sse"}
_NAMES_SERVERS = re.compile(r'"(?:mcpServers|servers|mcp\.servers)"\s*:')
_VARIABLE = re.compile(r"\$\{([^{}]+)\}")
_LAUNCHER = re.compile(r"(npx|bunx|uvx?|pipx|node|deno|python[\d.]*)(\.exe|\.cmd)?")
_LAUNCHER_WORDS = ("-y", "--yes", "-q", "-u", "-m", "run")
_PACKAGE = re.compile(r"[@\w./~\\][@\w./~\\-]*")


@dataclass(frozen=True)
class Server:
    """`shown` says what is started or reached, and is safe to print. `target` is a program or a URL."""

    name: str
    transport: Transport
    shown: str
    target: str = field(repr=False)
    secrets: Secrets = field(repr=False, compare=False)
    arguments: list[str] = field(default_factory=list, repr=False)
    env: dict[str, str] = field(default_factory=dict, repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    cwd: Path | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class ServerEntry:
    """Its variables are filled in only on demand, so that a server which is left out needs none."""

    name: str
    row: Row = field(repr=False)
    inputs: Any = field(repr=False)

    @property
    def disabled(self) -> bool:
        entry = self.row.value
        return isinstance(entry, dict) and (entry.get("disabled") is True or entry.get("enabled") is False)

    def server(self) -> Server:
        with self.row.blamed(f"server {self.name!r}"):
            return _Reader(self).server()


def servers_in(document: Row) -> Row | None:
    """Where a config holds its servers. OpenAPI documents and tools may have a key `servers` too."""
    value = document.value
    if not isinstance(value, dict) or "tool_id" in value:
        return None
    for key in ("mcpServers", "servers", "mcp.servers"):
        held = value.get(key)
        if isinstance(held, dict) and (key != "servers" or any(map(_is_server, held.values()))):
            return document.child(key)
    return servers_in(document.child("mcp")) if "mcp" in value else None


def _is_server(entry: Any) -> bool:
    return isinstance(entry, dict) and any(isinstance(entry.get(key), str) for key in ("command", "url"))


def read_config(path: Path) -> list[ServerEntry] | None:
    """None if the file is no config."""
    if not path.is_file() or path.suffix.lower() in (".jsonl", ".yaml", ".yml"):
        return None
    text = read_text(path)
    if not _NAMES_SERVERS.search(text):
        return None
    text = without_comments(text)
    document = next(json_rows(path, text)) if text.lstrip().startswith("{") else None
    if document is None or (servers := servers_in(document)) is None:
        return None
    if not servers.value:
        raise servers.error(FieldError(str(servers.keys[-1]), "the config names no server."))
    owner = document.value["mcp"] if servers.keys[0] == "mcp" else document.value
    return [ServerEntry(str(row.keys[-1]), row, owner.get("inputs")) for row in servers.children()]


def server_at(url: str) -> Server:
    """A server that needs no headers. It is named after its host."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or parts.scheme not in ("http", "https"):
        raise FieldError("url", "expected an address that starts with http:// or https://.")
    secrets = Secrets()
    secrets.add_url(url)
    place = f"{host}:{port}" if port else host
    # Servers of the older transport end their path in this way.
    transport: Transport = "sse" if parts.path.rstrip("/").endswith("/sse") else "http"
    return Server(place, transport, f"{parts.scheme}://{place}", url, secrets)


class _Reader:
    def __init__(self, entry: ServerEntry) -> None:
        if not isinstance(entry.row.value, dict):
            raise FieldError("", "expected an object with a `command` or a `url`.")
        self._name, self._fields = entry.name, entry.row.value
        inputs = entry.inputs if isinstance(entry.inputs, list) else []
        self._inputs = {str(each.get("id")): each for each in inputs if isinstance(each, dict)}
        folder = entry.row.path.absolute().parent
        self._in_editor_folder = folder.name in (".vscode", ".cursor")
        self._workspace = folder.parent if self._in_editor_folder else folder
        self._secrets = Secrets()

    def server(self) -> Server:
        url_key = next((key for key in ("url", "serverUrl", "httpUrl") if self._fields.get(key)), None)
        word = self._fields.get("type") or self._fields.get("transport")
        transport = _TRANSPORTS.get(re.sub(r"[-_]", "", str(word).lower()))
        if word and not transport:
            raise FieldError("type", "expected stdio, http or sse.")
        if self._fields.get("command") and transport in (None, "stdio"):
            return self._program()
        if not url_key or transport == "stdio":
            raise FieldError("", "a stdio server needs a `command`, and any other a `url`.")
        url = self._text(self._fields[url_key], url_key).strip()
        bare = server_at(url)
        self._secrets.add_url(url)
        headers = self._mapping("headers")
        return Server(
            self._name,
            transport or bare.transport,
            self._hidden(bare.shown),
            url,
            self._secrets,
            headers=headers,
        )

    def _program(self) -> Server:
        program = os.path.expanduser(self._text(self._fields["command"], "command").strip())
        given = self._fields.get("args") or []
        if not isinstance(given, list):
            raise FieldError("args", "expected a list.")
        arguments = [self._text(argument, "args") for argument in given]
        if " " in program.strip() and not given and not shutil.which(program):
            try:
                program, *arguments = shlex.split(program, posix=os.name != "nt")
            except ValueError:
                raise FieldError("command", "a quote is not closed.") from None
        if "=" in program or (" " in program and not shutil.which(program)):
            raise FieldError("command", "no such program. Put its arguments in `args`, variables in `env`.")
        env = self._env_file() | self._mapping("env")
        named = _naming_arguments(program, arguments)
        self._secrets.add_arguments(arguments[named:])
        shown = shlex.join([program, *arguments[:named]])
        if more := len(arguments) - named:
            shown += f" (and {more} argument{'s' * (more > 1)})"
        cwd = self._path("cwd") or (self._workspace if self._in_editor_folder else None)
        if cwd and not cwd.is_dir():
            raise FieldError("cwd", "no such folder.")
        return Server(
            self._name, "stdio", self._hidden(shown), program, self._secrets, arguments, env, cwd=cwd
        )

    def _hidden(self, text: str) -> str:
        return str(self._secrets.hidden_in(text))

    def _path(self, key: str) -> Path | None:
        given = self._fields.get(key)
        return self._workspace / os.path.expanduser(self._text(given, key)) if given else None

    def _env_file(self) -> dict[str, str]:
        path = self._path("envFile")
        if path is None:
            return {}
        try:
            with path.open(encoding="utf-8-sig") as file:
                values = {name: value for name, value in dotenv_values(stream=file).items() if value}
        except (OSError, UnicodeDecodeError):
            raise FieldError("envFile", f"{path} is missing, or is no UTF-8 text.") from None
        for name, value in values.items():
            self._secrets.add(name, value)
        return values

    def _mapping(self, key: str) -> dict[str, str]:
        given = self._fields.get(key) or {}
        if not isinstance(given, dict):
            raise FieldError(key, "expected an object.")
        values = {name: self._text(v, f"{key}.{name}") for name, v in given.items() if v is not None}
        for name, value in values.items():
            self._secrets.add(name, value)
        return values

    def _text(self, value: Any, key: str) -> str:
        if isinstance(value, list | dict) or value is None:
            raise FieldError(key, "expected text.")
        text = str(value).lower() if isinstance(value, bool) else str(value)
        return _VARIABLE.sub(lambda match: self._variable(match[1], key), text)

    def _variable(self, expression: str, key: str) -> str:
        places = {
            "workspaceFolder": str(self._workspace),
            "workspaceFolderBasename": self._workspace.name,
            "userHome": str(Path.home()),
            "pathSeparator": os.sep,
            "/": os.sep,
        }
        if expression in places:
            return places[expression]
        name, has_default, fallback = expression.removeprefix("env:").partition(":-")
        default = fallback if has_default else None
        asked = self._inputs.get(name.removeprefix("input:"), {})
        if name.startswith("input:"):
            name, default = re.sub(r"\W", "_", name.removeprefix("input:")).upper(), asked.get("default")
        value = os.environ.get(name) or (os.environ.get(name) if default is None else str(default))
        if value is None:
            named = f"the environment variable {name}" if name.isidentifier() else "a variable in it"
            raise FieldError(key, f"{named} is not set.")
        self._secrets.add("password" if asked.get("password") else name, value)
        return value


def _naming_arguments(program: str, arguments: list[str]) -> int:
    """How many of the first arguments only tell a launcher, such as `npx -y`, what to run."""
    if _LAUNCHER.fullmatch(Path(program).name):
        for position, argument in enumerate(arguments):
            if argument not in _LAUNCHER_WORDS:
                return position + bool(_PACKAGE.fullmatch(argument))
    return 0


def config_error(path: Path) -> UserError:
    return UserError(
        f"{path} is a config of MCP servers, and lists no tools. To start them and save their tools, run: "
        f"sage-bench tools import {shlex.quote(str(path))} --out tools.jsonl"
    )
