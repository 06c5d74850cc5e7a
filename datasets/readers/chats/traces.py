"""Requests from chat logs. The calls that followed each are what was observed, and may be wrong."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.readers.chats.messages import Message, is_message, read_message
from sage_bench.datasets.readers.fields import Fields
from sage_bench.datasets.readers.files import read_text
from sage_bench.datasets.readers.formats.json_text import json_rows
from sage_bench.datasets.readers.rows import FieldError
from sage_bench.datasets.readers.tool_lists.merging import original_id, server_of
from sage_bench.datasets.readers.tool_lists.trimming import HIDDEN_INPUTS
from sage_bench.datasets.records import Call, SelectionRecord, SelectionTruth
from sage_bench.datasets.seeds import stable_seed
from sage_bench.errors import UserError

OBSERVED = "observed"

_REPEATED = "copies of a request that was logged before, after the same turns"
_ONE_VALUE_ON_MANY_LINES = re.compile(r"\s*[\[{][ \t]*\n")
_CHAT_IDS = Fields(["conversation_id", "session_id", "thread_id", "chat_id"])
_LINE_SUFFIXES = (".jsonl", ".ndjson", ".log")


@dataclass
class Observations:
    """`skipped` gives, for each reason, the place of everything that it applied to."""

    records: list[SelectionRecord] = field(default_factory=list)
    skipped: dict[str, list[str]] = field(default_factory=dict)
    unknown_tools: Counter[str] = field(default_factory=Counter)

    def skip(self, reason: str, place: str) -> None:
        self.skipped.setdefault(reason, []).append(place)


@dataclass
class _Exchange:
    """A request, the messages before it, and those up to the next request."""

    place: str
    group: str
    earlier: Sequence[Message]
    request: Message
    later: Sequence[Message]

    @property
    def calls(self) -> list[Call]:
        return [call for message in self.later for call in message.calls]


def read_traces(paths: Sequence[Path], catalog: Catalog) -> Observations:
    found, names = Observations(), _Names(catalog)
    exchanges: dict[str, _Exchange] = {}
    for path in paths:
        before = len(exchanges) + len(found.skipped.get(_REPEATED, ()))
        for place, entries in _conversations(path, found):
            try:
                messages = [names.adopted(read_message(entry)) for entry in entries]
            except FieldError as error:
                found.skip("conversations with a message that cannot be read", f"{place}: {error}")
                continue
            for key, exchange in _exchanges(place, messages):
                # A log of API calls repeats the conversation at each step. The longest copy has every call.
                if key in exchanges:
                    found.skip(_REPEATED, place)
                if key not in exchanges or len(exchange.later) > len(exchanges[key].later):
                    exchanges[key] = exchange
        if len(exchanges) + len(found.skipped.get(_REPEATED, ())) == before:
            causes = "".join(f" Skipped {why}: {places[0]}." for why, places in found.skipped.items())
            raise UserError(f"{path} holds no request in OpenAI's or Anthropic's form.{causes}")
    for key, exchange in exchanges.items():
        _add(found, key, exchange, catalog)
    return found


def _add(found: Observations, key: str, exchange: _Exchange, catalog: Catalog) -> None:
    calls = [call for call in exchange.calls if call.tool_id in catalog]
    found.unknown_tools.update(call.tool_id for call in exchange.calls if call.tool_id not in catalog)
    if not "".join(exchange.request.texts).strip():
        found.skip("requests with no text", exchange.place)
    elif not exchange.later:
        found.skip("requests whose reply is not in the log", exchange.place)
    elif not exchange.calls:
        found.skip("requests that were answered without a call", exchange.place)
    elif not calls:
        found.skip("requests whose calls are all to tools outside the catalogue", exchange.place)
    else:
        record = SelectionRecord(
            sample_id=f"observed_{key}",
            instruction=exchange.request.text.strip(),
            history=[turn for message in exchange.earlier for turn in message.turns()],
            ground_truth=SelectionTruth(top_k=list(dict.fromkeys(c.tool_id for c in calls)), calls=calls),
            tags=[OBSERVED],
            group=exchange.group,
        )
        found.records.append(record)


def _exchanges(place: str, messages: Sequence[Message]) -> Iterator[tuple[str, _Exchange]]:
    """Each under a hash of the conversation up to its request, which is the same in every copy."""
    starts = [at for at, message in enumerate(messages) if _is_request(message)]
    key, group, hashed = 0, "", 0
    for start, end in zip(starts, [*starts[1:], len(messages)], strict=False):
        key = stable_seed(key, *(turn.content for m in messages[hashed : start + 1] for turn in m.turns()))
        hashed, group = start + 1, group or f"chat_{key:016x}"
        later = messages[start + 1 : end]
        yield f"{key:016x}", _Exchange(place, group, messages[:start], messages[start], later)


def _is_request(message: Message) -> bool:
    """Text that comes with a tool's result is a harness's note, in the middle of the work."""
    return message.role == "user" and not message.results


def _conversations(path: Path, found: Observations) -> Iterator[tuple[str, list[Any]]]:
    """Rows that are single messages make one conversation between them, or one for each id that they give."""
    loose: dict[str, tuple[str, list[Any]]] = {}
    for place, value in _values(path, found):
        if isinstance(value, dict) and (is_message(value) or is_message(value.get("message"))):
            chat = repr([value[key] for key in sorted(value) if _CHAT_IDS.name_of(key)])
            loose.setdefault(chat, (place, []))[1].append(value if is_message(value) else value["message"])
        elif entries := _messages_in(value):
            yield place, entries
        else:
            found.skip("entries that hold no conversation", place)
    yield from loose.values()


def _values(path: Path, found: Observations) -> Iterator[tuple[str, Any]]:
    """A log is often cut in the middle of a line, and its other lines still count."""
    text = read_text(path)
    if path.suffix.lower() not in _LINE_SUFFIXES or _ONE_VALUE_ON_MANY_LINES.match(text):
        values = _entries(path, text)
        yield from ((f"{path}, entry {number}", value) for number, value in enumerate(values, start=1))
        return
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            yield from [(f"{path}, line {number}", value) for value in _entries(path, line)]
        except UserError:
            found.skip("lines that are not valid JSON", f"{path}, line {number}")


def _entries(path: Path, text: str) -> Iterator[Any]:
    """A list of messages is one entry, and any other list holds several."""
    for row in json_rows(path, text):
        is_many = isinstance(row.value, list) and not any(map(is_message, row.value))
        yield from row.value if is_many else [row.value]


def _messages_in(value: Any) -> list[Any]:
    """A list of messages, a request's body, or a request beside its response."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) and any(map(is_message, value)) else []
    request = _body(value.get("request") or value)
    asked = request.get("messages") or request.get("input") or request.get("conversation")
    if isinstance(asked, dict):
        request, asked = asked, asked.get("messages")
    if isinstance(asked, str):
        asked = [{"role": "user", "content": asked}]
    if not isinstance(asked, list) or not any(map(is_message, asked)):
        return []
    system = request.get("system") or request.get("instructions")
    return [*[{"role": "system", "content": system}] * bool(system), *asked, *_reply_in(value)]


def _reply_in(value: dict[str, Any]) -> list[Any]:
    given = value.get("response") or value.get("output") or value
    reply = _body(given)
    if isinstance(choices := reply.get("choices"), list) and choices and isinstance(choices[0], dict):
        return [choices[0].get("message")]
    if is_message(reply):
        return [reply]
    if isinstance(given, str):
        return [{"role": "assistant", "content": given}]
    items = given if isinstance(given, list) else reply.get("output")
    return items if isinstance(items, list) else []


def _body(value: Any) -> dict[str, Any]:
    """The batch API, and many proxies, wrap what was sent."""
    inner = value.get("body", value) if isinstance(value, dict) else None
    return inner if isinstance(inner, dict) else {}


class _Names:
    """Agents rename tools: `mcp__git__git_log`, `git.git_log`, or `a_b` where a provider refuses `a.b`."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._meant: dict[str, set[str]] = {}
        for tool in catalog:
            own = original_id(tool)
            for name in (tool.tool_id, own, f"{server_of(tool)}_{own}", f"mcp_{server_of(tool)}_{own}"):
                self._meant.setdefault(_plain(name), set()).add(tool.tool_id)

    def adopted(self, message: Message) -> Message:
        """With the catalogue's ids, and without the inputs that it hides, since those are often keys."""
        return replace(message, calls=list(map(self._call, message.calls)))

    def _call(self, call: Call) -> Call:
        meant = {call.tool_id} if call.tool_id in self._catalog else self._meant.get(_plain(call.tool_id), ())
        if len(meant) != 1:
            return call
        (tool_id,) = meant
        hidden = self._catalog[tool_id].metadata.get(HIDDEN_INPUTS, ())
        arguments = call.arguments and {k: v for k, v in call.arguments.items() if k not in hidden}
        return call.model_copy(update={"tool_id": tool_id, "arguments": arguments})


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name)
