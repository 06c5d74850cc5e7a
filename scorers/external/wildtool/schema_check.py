"""WildToolBench's check of arguments against a tool's schema, which is stricter than JSON Schema."""

from collections.abc import Mapping
from typing import Any

from sage_bench.datasets.schemas.type_words import word_schema
from sage_bench.scorers.external.matching.values import Schema, part, required
from sage_bench.scorers.external.verdict import Cause, Fault

_CAUSES: dict[object, Cause] = {
    "required": "missing_parameter",
    "additionalProperties": "extra_parameter",
    "type": "wrong_type",
}


def schema_fault(name: str, arguments: Mapping[str, Any], schema: Schema) -> Fault | None:
    from jsonschema import Draft202012Validator

    closed = _closed({**schema, "type": "object", "additionalProperties": False})
    for error in Draft202012Validator(closed).iter_errors(dict(arguments)):
        return Fault(_CAUSES.get(error.validator, "wrong_value"), f"{name}: {error.message:.200}")
    return None


def _closed(schema: Schema) -> dict[str, Any]:
    """Only the keywords that are checked. No type means a string, and objects take no undeclared key."""
    if isinstance(schema.get("anyOf"), list):
        return {"anyOf": [_closed(each) for each in schema["anyOf"] if isinstance(each, Mapping)]}
    words = schema["type"] if isinstance(schema.get("type"), list) else [schema.get("type", "string")]
    kinds = [(word_schema(word) or {"type": "any"})["type"] for word in words]
    closed: dict[str, Any] = {} if "any" in kinds else {"type": kinds}
    if isinstance(schema.get("enum"), list):
        closed["enum"] = schema["enum"]
    if items := part(schema, "items"):
        closed["items"] = _closed(items)
    if "object" in kinds:
        fields = part(schema, "properties")
        closed["properties"] = {key: _closed(part(fields, key)) for key in fields}
        closed["required"] = required(schema)
        closed["additionalProperties"] = schema.get("additionalProperties") is True
    return closed
