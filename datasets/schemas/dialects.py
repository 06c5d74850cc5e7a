"""Rewrites a schema of any dialect as plain JSON Schema, with its references written out."""

from collections import deque
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote

from sage_bench.datasets.readers.rows import FieldError
from sage_bench.datasets.schemas.keywords import Schema, all_of, any_of, limits_of, listed, own_keywords
from sage_bench.datasets.schemas.type_words import word_schema

MAX_DEPTH = 32
"""Levels of nesting in a schema, and links in a chain of references."""
NODES_PER_SCHEMA = 500
"""Past this many nodes, referenced schemas are cut to their type. The shallowest are written out first."""
NODES_PER_DOCUMENT = 1_000_000

_STRUCTURE = {
    "type",
    "properties",
    "required",
    "items",
    "nullable",
    "const",
    "$ref",
    "allOf",
    "anyOf",
    "oneOf",
}
_NOTES = {"description": str, "format": str, "enum": list, "default": object}


class _Pending(NamedTuple):
    source: Any
    target: Schema
    field: str
    ancestors: tuple[Any, ...] = ()
    referenced: bool = False


class Converter:
    """Converts the schemas of one document, the only place to which their references may point."""

    def __init__(self, document: Mapping[str, Any], lenient: bool = False, omitted: str = "") -> None:
        """Properties with the flag `omitted`, such as `readOnly`, are left out at every depth."""
        self._omitted = omitted
        self._document = document
        self._lenient = lenient
        # Keyed by identity, so each entry keeps its schema alive.
        self._flattened: dict[int, tuple[Any, Schema]] = {}
        self._nodes = 0

    def plain(self, schema: Any, field: str = "", limits: bool = False) -> Schema:
        """Only the keywords that every provider takes, and `limits` such as `minimum` if asked for.

        A cycle is cut to a plain object.
        """
        root: Schema = {}
        queue = deque([_Pending(schema, root, field)])
        allowance = self._nodes + NODES_PER_SCHEMA
        while queue:
            node = queue.popleft()
            flat = self._without_omitted(self.flatten(node.source, node.field), node.field)
            node.target.update(_head(flat) | (limits_of(flat) if limits else {}))
            ancestors = (*node.ancestors, node.source)
            referenced = node.referenced or "$ref" in flat
            too_deep = len(ancestors) > MAX_DEPTH
            if referenced and (too_deep or (node.ancestors and self._nodes > allowance)):
                continue
            if too_deep:
                raise FieldError(node.field, f"the schema is nested more than {MAX_DEPTH} levels deep.")
            if referenced and not set(map(id, ancestors)).isdisjoint(map(id, _children(flat))):
                continue
            for source, target, name in _branch_out(flat, node.target):
                queue.append(
                    _Pending(source, target, f"{node.field}{name}".lstrip("."), ancestors, referenced)
                )
                self._spend(1, node.field)
        return root

    def _without_omitted(self, flat: Schema, field: str) -> Schema:
        if not self._omitted or "properties" not in flat:
            return flat
        kept = {
            name: child
            for name, child in flat["properties"].items()
            if not self.flatten(child, f"{field}.{name}".lstrip(".")).get(self._omitted)
        }
        return flat | {"properties": kept}

    def other_keywords(self, schema: Any) -> Schema:
        """What `plain` leaves out of a schema's top level, such as `minimum` or `example`."""
        flat = self.flatten(schema, "")
        return {key: value for key, value in flat.items() if key not in _STRUCTURE and key not in _NOTES}

    def follow(self, node: Any, field: str) -> Any:
        """What a chain of references ends at, for the parts of a document that are not schemas."""
        for _ in range(MAX_DEPTH):
            if not (isinstance(node, Mapping) and "$ref" in node):
                return node
            node = self.target(node["$ref"], field)
        raise FieldError(field, "its `$ref` leads in a circle.")

    def flatten(self, schema: Any, field: str, depth: int = 0) -> Schema:
        """One level of a schema, with references, type words and combinations resolved."""
        if depth > 2 * MAX_DEPTH:
            raise FieldError(field, f"`$ref`, `allOf` or `anyOf` is chained more than {MAX_DEPTH} deep.")
        if schema is None or isinstance(schema, bool):
            return {}
        if isinstance(schema, str):
            return self._typed(schema, field)
        if not isinstance(schema, Mapping):
            raise FieldError(field, f"a schema must be an object, not {schema!r:.60}.")
        if id(schema) not in self._flattened:
            own = own_keywords(schema, field)
            # A schema that is made of itself meets this entry, which ends the cycle.
            self._flattened[id(schema)] = schema, {"type": "object", **own}
            try:
                self._flattened[id(schema)] = schema, self._combined(schema, own, field, depth + 1)
            except FieldError:
                del self._flattened[id(schema)]  # A fault that an output survives must still stop an input.
                raise
        return self._flattened[id(schema)][1]

    def _combined(self, schema: Mapping[str, Any], own: Schema, field: str, depth: int) -> Schema:
        parts = [self.flatten(self.target(own["$ref"], field), field, depth)] if "$ref" in own else []
        parts += [self.flatten(part, field, depth) for part in listed(schema, "allOf", field)]
        words = schema.get("type")
        for branches in (
            listed(schema, "anyOf", field),
            listed(schema, "oneOf", field),
            [word or "null" for word in words] if isinstance(words, list) else [],
        ):
            if branches:
                parts.append(any_of([self.flatten(branch, field, depth) for branch in branches]))
        if words and not isinstance(words, list):
            parts.append(self._typed(words, field))
        merged = all_of([*parts, own])
        if sum("properties" in part for part in (*parts, own)) > 1:
            self._spend(len(merged["properties"]), field)
        return merged

    def _typed(self, word: object, field: str) -> Schema:
        schema = word_schema(word)
        if schema is None and not self._lenient:
            raise FieldError(
                field, f"{word!r:.60} is not a type. Use string, integer, number, boolean, array or object."
            )
        return {} if schema is None or schema["type"] == "any" else schema

    def target(self, reference: Any, field: str) -> Any:
        """What one reference points at: by a JSON pointer, an anchor or an `$id` in this document."""
        base, _, fragment = str(reference).partition("#")
        if not isinstance(reference, str) or (base and base not in self._named):
            raise FieldError(
                field,
                f"the `$ref` {reference!r:.200} points outside the document, and is never fetched. "
                "Bundle the definitions into one file.",
            )
        node: Any = self._named[base] if base else self._document
        if fragment and not unquote(fragment).startswith("/"):
            if f"#{fragment}" not in self._named:
                raise FieldError(field, f"the `$ref` {reference!r:.200} points at nothing.")
            return self._named[f"#{fragment}"]
        for step in unquote(fragment).split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            if isinstance(node, Mapping) and key in node:
                node = node[key]
            elif isinstance(node, list) and key.isdecimal() and int(key) < len(node):
                node = node[int(key)]
            else:
                raise FieldError(field, f"the `$ref` {reference!r:.200} points at nothing.")
        return node

    @cached_property
    def _named(self) -> dict[str, Any]:
        """The schemas that name themselves, as a reference would spell them."""
        named: dict[str, Any] = {}
        pending = deque[Any]([self._document])
        while pending:
            node = pending.popleft()
            if isinstance(node, Mapping):
                for key, mark in (("$anchor", "#"), ("$dynamicAnchor", "#"), ("$id", "")):
                    if isinstance(node.get(key), str):
                        named.setdefault(mark + node[key].removesuffix("#"), node)
            pending += node.values() if isinstance(node, Mapping) else node if isinstance(node, list) else ()
        return named

    def _spend(self, nodes: int, field: str) -> None:
        self._nodes += nodes
        if self._nodes > NODES_PER_DOCUMENT:
            raise FieldError(field, f"the schemas expand to more than {NODES_PER_DOCUMENT:,} nodes.")


def _head(flat: Schema) -> Schema:
    head = {key: flat[key] for key, kind in _NOTES.items() if key in flat and isinstance(flat[key], kind)}
    if not head.get("enum"):
        head.pop("enum", None)
    if kind := flat.get("type"):
        head = {"type": [kind, "null"] if flat.get("nullable") and kind != "null" else kind, **head}
    if kind == "array":
        head["items"] = {}
    return head


def _children(flat: Schema) -> list[Any]:
    children = (flat.get("items"), *flat.get("properties", {}).values(), *flat.get("anyOf", ()))
    return [child for child in children if isinstance(child, Mapping)]


def _branch_out(flat: Schema, target: Schema) -> list[tuple[Any, Schema, str]]:
    """Give `target` an empty schema for each child. Returns each child, its empty schema and its name."""
    kind = flat.get("type")
    if kind == "array":
        return [(flat.get("items"), target["items"], "[]")]
    if kind == "object" and flat.get("properties"):
        target["properties"] = {name: {} for name in flat["properties"]}
        if required := [
            name for name in dict.fromkeys(flat.get("required", ())) if name in flat["properties"]
        ]:
            target["required"] = required
        return [(child, target["properties"][name], f".{name}") for name, child in flat["properties"].items()]
    if kind is None and "anyOf" in flat:
        branches = [*flat["anyOf"], *([{"type": "null"}] if flat.get("nullable") else [])]
        target["anyOf"] = [{} for _ in branches]
        return [(branch, empty, "") for branch, empty in zip(branches, target["anyOf"], strict=True)]
    return []
