"""What OpenAI or Anthropic refuses in a schema as it was written. Reading mends these, so it notes them."""

from collections.abc import Iterator
from typing import Any

SCHEMA_FAULTS = "schema_faults"
"""The key in a tool's metadata that lists them."""

_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_CHOICES = ("anyOf", "oneOf", "allOf")


def schema_faults(schema: Any) -> list[str]:
    if not isinstance(schema, dict) or not schema:
        return []
    faults = [f"`{key}` stands at the top" for key in (*_CHOICES, "enum", "not") if key in schema]
    if schema.get("type") != "object":
        faults.append("the top lacks `type: object`")
    return list(dict.fromkeys([*faults, *_faults_under(schema, "")]))


def _faults_under(node: Any, field: str) -> Iterator[str]:
    if isinstance(node, str):
        yield f"{field} is a word, not a schema"
    if not isinstance(node, dict):
        return
    words = node.get("type", [])
    words = words if isinstance(words, list) else [words]
    if field:
        yield from (f"{field} has the type {word!r}" for word in words if word not in _TYPES)
    if "array" in words and "items" not in node:
        yield f"{field} is an array without `items`"
    if not isinstance(node.get("required", []), list):
        yield f"{field or 'the top'} has a `required` that is no list"
    for key in ("properties", "$defs", "definitions"):
        for name, child in node[key].items() if isinstance(node.get(key), dict) else ():
            yield from _faults_under(child, f"{field}.{name}".lstrip("."))
    yield from _faults_under(node.get("items"), f"{field}[]")
    for key in _CHOICES:
        for branch in node[key] if isinstance(node.get(key), list) else ():
            yield from _faults_under(branch, field)
