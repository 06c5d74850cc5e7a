"""One message of OpenAI's chat or responses form, or of Anthropic's, as text, calls and results."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from sage_bench.datasets.readers.fields import Fields, read_list
from sage_bench.datasets.readers.formats.call_syntax import write_call_list
from sage_bench.datasets.readers.rows import FieldError
from sage_bench.datasets.records import Call, Turn

Role = Literal["system", "user", "assistant", "tool"]

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_CALLS = ("function_call", "custom_tool_call", "mcp_call", "tool_use", "server_tool_use", "mcp_tool_use")
_UNSPOKEN = ("reasoning", "thinking", "redacted_thinking", "mcp_list_tools", "item_reference")
_FIELDS = Fields(["role", "content", "tool_calls", "function_call", "refusal", "type"])
_ENVELOPE = Fields(
    ["id", "name", "tool_call_id", "annotations", "status", "model", "usage", "stop_reason", "phase"]
    + ["reasoning", "reasoning_content", "cache_control"]
)


@dataclass
class Message:
    """`attachments` are the kinds of the parts that are no text. `unread` are keys of no known meaning."""

    role: Role
    texts: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    attachments: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join([*self.texts, *(f"[{kind}]" for kind in self.attachments)])

    def turns(self) -> list[Turn]:
        """Anthropic puts results in a user's message. They become turns of their own."""
        turns = [Turn(role="tool", content=result) for result in self.results]
        if self.calls:
            content = f"{self.text}\n{write_call_list(self.calls)}".strip()
            return [Turn(role="assistant", content=content), *turns]
        return [*turns, Turn(role=self.role, content=self.text)] if self.texts or self.attachments else turns


def is_message(entry: Any) -> bool:
    return isinstance(entry, dict) and ("role" in map(_FIELDS.name_of, entry) or _is_item(entry))


def _is_item(entry: dict[str, Any]) -> bool:
    """The responses form lists calls, their outputs and reasoning beside the messages."""
    kind = str(entry.get("type"))
    return "role" not in entry and (kind in _UNSPOKEN or kind.endswith(("_call", "_call_output")))


def read_message(entry: Any) -> Message:
    if isinstance(entry, dict) and _is_item(entry):
        message = Message("tool" if entry["type"].endswith("_output") else "assistant")
        _add_part(message, entry)
        return message
    fields = _FIELDS.read(entry)
    role = _ROLES.get(str(fields.get("role")).strip().lower())
    if role is None:
        raise FieldError("role", f"expected system, user, assistant or tool; got {fields.get('role')!r:.40}.")
    others = fields.get("metadata", {})
    message = Message(role, unread=[key for key in others if others[key] and not _ENVELOPE.name_of(key)])
    if role == "tool":
        message.results.append(_result(fields.get("content", "")))
        return message
    content = fields.get("content", fields.get("refusal", []))
    parts = content if isinstance(content, list) else [content]
    read_list({"content": parts}, "content", lambda part: _add_part(message, part))
    message.calls += read_list(fields, "tool_calls", _call)
    if "function_call" in fields:
        message.calls.append(_call(fields["function_call"]))
    return message


def _add_part(message: Message, part: Any) -> None:
    if isinstance(part, str):
        message.texts.append(part)
        return
    if not isinstance(part, dict) or not ("type" in part or "text" in part):
        raise FieldError("", f"expected text, or a part with a `type`; got {part!r:.60}.")
    kind = str(part.get("type"))
    if kind in _CALLS:
        message.calls.append(_call(part))
    elif kind.endswith(("tool_result", "_call_output")):
        message.results.append(_result(part.get("content", part.get("output", ""))))
    elif kind.endswith("_call"):  # A tool that the provider runs, such as `web_search_call`.
        message.calls.append(Call(tool_id=kind.removesuffix("_call") or kind))
    elif kind not in _UNSPOKEN:
        if isinstance(text := part.get("text", part.get("refusal")), str):
            message.texts.append(text)
        else:
            message.attachments.append(kind.removeprefix("input_").removesuffix("_url"))


def _call(entry: Any) -> Call:
    inner = entry.get("function") or entry.get("custom") or entry if isinstance(entry, dict) else None
    if not isinstance(inner, dict) or not isinstance(inner.get("name"), str) or not inner["name"]:
        raise FieldError("name", "a call needs a tool's name.")
    arguments: Any = next((inner[key] for key in ("arguments", "input", "args") if inner.get(key)), {})
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(arguments)
            json.dumps(parsed, ensure_ascii=False).encode()  # Half a surrogate pair could not be saved.
            arguments = parsed
    if isinstance(arguments, dict):
        return Call(tool_id=inner["name"], arguments=arguments)
    return Call(tool_id=inner["name"], metadata={"positional": [arguments]})


def _result(content: Any) -> str:
    if isinstance(content, str):
        return content
    if isinstance(content, list) and all(isinstance(part, dict) and "type" in part for part in content):
        return "\n".join(str(part.get("text", f"[{part['type']}]")) for part in content)
    return json.dumps(content, ensure_ascii=False)
