"""One level of a schema: its own keywords, and what `allOf` and `anyOf` make of several."""

import re
from collections.abc import Mapping
from typing import Any

from sage_bench.datasets.readers.rows import FieldError

Schema = dict[str, Any]

_BOUNDS = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}
_SIZES = [f"{end}{what}" for what in ("Length", "Items", "Properties", "Contains") for end in ("min", "max")]
_NUMERIC = frozenset([*_BOUNDS, *_BOUNDS.values(), "multipleOf", *_SIZES])


def limits_of(schema: Mapping[str, Any]) -> Schema:
    """The keywords that bound a value. One that is itself malformed bounds nothing."""
    limits = {key: value for key, value in schema.items() if key in _NUMERIC and type(value) in (int, float)}
    for bound, exclusive in _BOUNDS.items():
        # Draft 4 and OpenAPI 3.0 make a bound exclusive with a flag.
        if schema.get(exclusive) is True and bound in limits:
            limits[exclusive] = limits.pop(bound)
    if limits.get("multipleOf", 1) <= 0:
        del limits["multipleOf"]
    if "pattern" in schema and is_pattern(schema["pattern"]):
        limits["pattern"] = schema["pattern"]
    return limits | {"uniqueItems": True} if schema.get("uniqueItems") is True else limits


def is_pattern(text: Any) -> bool:
    try:
        re.compile(text)
    except (re.error, TypeError, OverflowError):
        return False
    return True


def listed(schema: Mapping[str, Any], keyword: str, field: str) -> list[Any]:
    value = schema.get(keyword) or []
    if not isinstance(value, list):
        raise FieldError(field, f"`{keyword}` must be a list.")
    return value


def own_keywords(schema: Mapping[str, Any], field: str) -> Schema:
    own = {
        key: value
        for key, value in schema.items()
        if value is not None and key not in ("type", "allOf", "anyOf", "oneOf")
    }
    if "const" in own:
        own["enum"] = [own["const"]]
    if "enum" in own:
        own["enum"] = listed(own, "enum", field)
    if not own.get("properties"):
        own.pop("properties", None)
    elif not isinstance(own["properties"], Mapping):
        raise FieldError(field, "`properties` must be an object that maps names to schemas.")
    if isinstance(own.get("items"), list):
        own["items"] = {"anyOf": own["items"]}
    # Draft 3 says `required: true` on the property itself; later drafts list the names on its parent.
    names = [] if isinstance(own.get("required"), bool) else listed(own, "required", field)
    flagged = [
        name
        for name, child in own.get("properties", {}).items()
        if isinstance(child, Mapping) and child.get("required") is True
    ]
    own["required"] = [*map(str, names), *flagged]
    return own


def all_of(parts: list[Schema]) -> Schema:
    merged = {key: value for part in parts for key, value in part.items()}
    merged["required"] = list(dict.fromkeys(name for part in parts for name in part.get("required", ())))
    if sum("properties" in part for part in parts) > 1:
        merged["properties"] = _joined_properties(parts, "allOf")
    if "type" not in merged and (kind := _implied_type(merged)):
        merged["type"] = kind
    return merged


def _joined_properties(parts: list[Schema], keyword: str) -> Schema:
    """A property that several parts define combines their definitions under `keyword`."""
    definitions: dict[str, dict[int, Any]] = {}
    for part in parts:
        for name, child in part.get("properties", {}).items():
            definitions.setdefault(name, {})[id(child)] = child
    return {
        name: {keyword: list(found.values())} if len(found) > 1 else next(iter(found.values()))
        for name, found in definitions.items()
    }


def _implied_type(flat: Schema) -> str | None:
    if "properties" in flat or "items" in flat:
        return "object" if "properties" in flat else "array"
    values = flat.get("enum")
    return "string" if values and all(isinstance(value, str) for value in values) else None


def any_of(branches: list[Schema]) -> Schema:
    """Branches of one type become a schema that takes them all; others stay a choice."""
    real = [branch for branch in branches if branch.get("type") != "null"]
    kinds = {branch.get("type") for branch in real}
    merged: Schema = {}
    if len(real) == 1:
        merged = dict(real[0])
    elif kinds == {"object"}:
        merged = {"type": "object", "properties": _joined_properties(real, "anyOf")}
        merged["required"] = sorted(set.intersection(*(set(branch.get("required", ())) for branch in real)))
    elif kinds == {"integer", "number"}:
        merged = {"type": "number"}
    elif len(kinds) == 1 and kinds != {"array"} and None not in kinds:
        merged = {"type": real[0]["type"]}
        if all(branch.get("enum") for branch in real):
            merged["enum"] = list({repr(value): value for each in real for value in each["enum"]}.values())
    elif real and None not in kinds:
        merged = {"anyOf": [{key: value for key, value in each.items() if key != "$ref"} for each in real]}
    if len(real) < len(branches) or any(branch.get("nullable") for branch in real):
        merged["nullable"] = True
    references = [branch["$ref"] for branch in real if "$ref" in branch]
    return merged | {"$ref": references[0]} if references else merged
