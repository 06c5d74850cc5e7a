"""Keeps the values of a config out of what a server's tools and errors say."""

import base64
import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

HIDDEN = "[hidden]"

_SECRET_NAME = re.compile(
    r"token|secret|key|pass|pwd|auth|credential|cookie|session|mnemonic|phrase|(?:\b|_)(?:pat|pw|pin)\b", re.I
)
# Words, numbers and lists of them, such as `info`, `8080`, `read-only` or `Europe/Oslo`.
_SETTING = re.compile(r"[\d.]{1,7}|[A-Za-z-]{1,11}|[A-Za-z]{1,15}(?:[_,/. ][A-Za-z]{1,15})*|v\d{1,2}")
_NAMED = re.compile(r"(-{0,2}[A-Za-z][\w.-]*)(?:=|:(?!//)\s*)(.+)", re.DOTALL)
_FLAG = re.compile(r"--?[A-Za-z][A-Za-z-]*")
# Connection strings are often no valid URLs: a password holds `#`, or settings follow a `;`.
_LOGIN = re.compile(r"://([^/:@\s]*):(\S+)@")
_PAIR = re.compile(r"[?&;#]([^=?&;#]+)=([^&;#]*)")
_SHORTEST_INSIDE_WORDS = 8


class Secrets:
    """Any value is taken for a secret, unless it is a path or a plain setting under a harmless name.

    To hide every value would garble descriptions: `LOG_LEVEL=info` would cost them the word "info".
    """

    def __init__(self) -> None:
        self._forms: set[str] = set()

    def add(self, name: str, value: str) -> None:
        value = value.strip()
        if not value or value.lower() in ("true", "false", "0", "1"):
            return
        if "://" in value:
            self.add_url(value)
        elif _SECRET_NAME.search(name) or not (_SETTING.fullmatch(value) or os.path.exists(value)):
            self.add_certain(value)

    def add_certain(self, value: str) -> None:
        """With its parts, since `Bearer abc` comes back as `abc`, and a key's lines one at a time."""
        parts = [part for part in re.split(r"""[\s;,="']+""", value) if len(part) >= _SHORTEST_INSIDE_WORDS]
        for text in filter(None, (value, *parts, re.sub(r"(?i)^(bearer|basic|token) +", "", value))):
            self._forms |= {text, quote(text, safe=""), json.dumps(text)[1:-1], repr(text)[1:-1]}

    def add_url(self, url: str) -> None:
        for user, password in _LOGIN.findall(url):
            self.add("", user)  # Some services take the token here, beside a fixed password.
            self.add_certain(password)
        for name, value in _PAIR.findall(url):
            self.add(name, value)
        with suppress(ValueError):
            parts = urlsplit(url)
            if login := parts.password or parts.username:
                self.add_certain(login)
                self.add_certain(unquote(login))
                pair = unquote(f"{parts.username}:{parts.password or ''}")
                self.add_certain(base64.b64encode(pair.encode()).decode())
            for name, value in [*parse_qsl(parts.query), *(("", step) for step in parts.path.split("/"))]:
                self.add(name, value)
            return
        self.add_certain(url)

    def add_arguments(self, arguments: Iterable[str]) -> None:
        flag = ""
        for argument in arguments:
            if named := _NAMED.fullmatch(argument):
                self.add(f"{flag} {named[1]}", named[2])
            if not _FLAG.fullmatch(argument):
                self.add(flag, argument)
            flag = argument if _FLAG.fullmatch(argument) else ""

    def hidden_in(self, value: Any) -> Any:
        """A copy of a text or of JSON's data, without the secrets."""
        if not self._forms:
            return value
        pattern = re.compile("|".join(map(_pattern, sorted(self._forms, key=len, reverse=True))))

        def clean(node: Any) -> Any:
            if isinstance(node, dict):
                return {clean(key): clean(child) for key, child in node.items()}
            if isinstance(node, list):
                return list(map(clean, node))
            if type(node) is int and len(str(node)) >= _SHORTEST_INSIDE_WORDS and str(node) in self._forms:
                return HIDDEN
            return pattern.sub(HIDDEN, node) if isinstance(node, str) else node

        return clean(value)


def _pattern(form: str) -> str:
    return re.escape(form) if len(form) >= _SHORTEST_INSIDE_WORDS else rf"(?<!\w){re.escape(form)}(?!\w)"
