"""Checks arguments against a tool's whole schema, in whatever dialect it was written."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from sage_bench.datasets.readers.rows import FieldError
from sage_bench.datasets.schemas.dialects import Converter
from sage_bench.datasets.schemas.keywords import Schema, is_pattern, limits_of
from sage_bench.datasets.schemas.parameters import limited_schema
from sage_bench.datasets.schemas.type_words import word_schema
from sage_bench.datasets.tool import Tool

_ONE_SCHEMA = frozenset(["not", "if", "then", "else", "items", "unevaluatedItems", "contains"]) | {
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
}
_SCHEMA_LISTS = frozenset(["allOf", "anyOf", "oneOf", "prefixItems"])
_SCHEMA_MAPS = frozenset(["properties", "patternProperties", "dependentSchemas"])
_DEPENDENCIES = frozenset(["dependencies", "dependentRequired"])
_OPENINGS = ("additionalProperties", "unevaluatedProperties", "patternProperties")
_BEYOND_INPUTS = (_ONE_SCHEMA | _SCHEMA_LISTS | _SCHEMA_MAPS | _DEPENDENCIES | {"$ref"}) - {
    "properties",
    "items",
}


def own_schema(schema: Any) -> Schema | None:
    """An object's schema, if it has rules that a list of parameters cannot hold."""
    if not isinstance(schema, dict):
        return None
    # Unknown inputs are refused anyway.
    top = {key: value for key, value in schema.items() if (key, value) != ("additionalProperties", False)}
    return schema if limits_of(top) or _goes_beyond_inputs(top) else None


def _goes_beyond_inputs(schema: Any) -> bool:
    pending, seen = [schema], set()
    while pending:
        node = pending.pop()
        if isinstance(node, dict) and id(node) not in seen:
            seen.add(id(node))
            if node.keys() & _BEYOND_INPUTS or isinstance(node.get("items"), list):
                return True
            properties = node.get("properties")
            pending += [node.get("items"), *(properties.values() if isinstance(properties, dict) else ())]
    return False


def schema_error(tool: Tool, arguments: Mapping[str, Any]) -> str | None:
    """An input that the tool does not name is refused, unless its schema provides for others."""
    names = {parameter.name for parameter in tool.inputs}
    strangers = [name for name in arguments if name not in names]
    whole = _Standardizer(tool.own_schema).document() if tool.own_schema else None
    if strangers and not (whole and _takes_other_inputs(whole)):
        return f"{tool.tool_id} has no input {strangers[0]!r}."
    if whole:
        # An input that is hidden from the model cannot be asked of it.
        hidden = whole.get("properties", {}).keys() - names
        whole["required"] = [name for name in whole.get("required", ()) if name not in hidden]
        try:
            return _first_error(whole, arguments, tool)
        except RecursionError:
            pass  # The schema is made of itself. The inputs hold it with the cycle cut.
    return _first_error(limited_schema(tool), arguments, tool)


def _takes_other_inputs(schema: Schema) -> bool:
    parts = [schema, *(part for key in _SCHEMA_LISTS for part in schema.get(key, ()))]
    if "$ref" in schema:
        parts.append(schema["$defs"][schema["$ref"].rpartition("/")[2]])
    return any(
        part.get(key, False) is not False for part in parts if isinstance(part, dict) for key in _OPENINGS
    )


def _first_error(schema: Schema, arguments: Mapping[str, Any], tool: Tool) -> str | None:
    from jsonschema import Draft202012Validator

    for error in Draft202012Validator(schema).iter_errors(arguments):
        # In binary floating point, 19.99 is no multiple of 0.01.
        if error.validator != "multipleOf" or _has_remainder(error.instance, error.validator_value):
            return f"{'.'.join(map(str, error.path)) or tool.tool_id}: {error.message}."
    return None


def _has_remainder(value: Any, step: Any) -> bool:
    quotient = Decimal(str(value)) / Decimal(str(step))
    return quotient != quotient.to_integral_value()


class _Standardizer:
    """Rewrites a schema as draft 2020-12. Its references then lead only to its own `$defs`."""

    def __init__(self, source: Schema) -> None:
        self._source, self._converter = source, Converter(source, lenient=True)
        self._numbers: dict[int, str] = {}
        self._targets: list[Any] = []

    def document(self) -> Schema:
        root: Schema = self._standard(self._source)
        definitions = {}
        for number, target in enumerate(self._targets):  # The list grows as references are met.
            definitions[str(number)] = self._standard(target)
        return root | {"$defs": definitions}

    def _standard(self, node: Any) -> Any:
        if isinstance(node, str):
            node = {"type": node}
        if not isinstance(node, dict):
            return node is not False
        schema = limits_of(node) | _types(node) | _requirements(node) | self._reference(node)
        for key, value in _in_current_words(node).items():
            if key in _ONE_SCHEMA and value is not None:
                schema[key] = self._standard(value)
            elif key in _SCHEMA_LISTS and isinstance(value, list) and value:
                schema[key] = list(map(self._standard, value))
            elif key in _SCHEMA_MAPS and isinstance(value, dict):
                schema[key] = {name: self._standard(child) for name, child in value.items()}
        if not all(map(is_pattern, schema.get("patternProperties", ()))):
            schema |= {"patternProperties": {}, "additionalProperties": True}
        if "const" in node:
            schema["const"] = node["const"]
        if isinstance(values := node.get("enum"), list) and values:
            # Some schemas put on an array the values that its items may take.
            if schema.get("type") == ["array"] and not any(isinstance(value, list) for value in values):
                schema["items"] = {"allOf": [schema.get("items", {}), {"enum": values}]}
            else:
                schema["enum"] = [*values, None] if "null" in schema.get("type", ()) else values
        if len(schema.get("type", ())) == 1:
            schema["type"] = schema["type"][0]
        return (
            {"if": {"type": "null"}, "else": schema}
            if node.get("nullable") is True and node is not self._source
            else schema
        )

    def _reference(self, node: Schema) -> Schema:
        if "$ref" not in node:
            return {}
        try:
            target = self._converter.follow(node, "")
        except FieldError:
            return {}  # Reading the inputs has refused any broken reference that they depend on.
        if id(target) not in self._numbers:
            self._numbers[id(target)] = str(len(self._targets))
            self._targets.append(target)
        return {"$ref": f"#/$defs/{self._numbers[id(target)]}"}


def _types(node: Schema) -> Schema:
    words = node.get("type")
    meanings = [word_schema(word or "null") for word in (words if isinstance(words, list) else [words])]
    kinds = [meaning["type"] if meaning else "any" for meaning in meanings]
    if not words or "any" in kinds:
        return {}
    nullable = any(meaning and meaning.get("nullable") for meaning in meanings)
    return {"type": [*kinds, "null"] if nullable else kinds}


def _requirements(node: Schema) -> Schema:
    names, properties = node.get("required"), node.get("properties")
    required = list(map(str, names)) if isinstance(names, list) else []
    if isinstance(properties, dict):
        required += [
            n for n, child in properties.items() if isinstance(child, dict) and child.get("required") is True
        ]
    dependent = {
        name: list(map(str, others))
        for key in _DEPENDENCIES
        if isinstance(node.get(key), dict)
        for name, others in node[key].items()
        if isinstance(others, list)
    }
    return {key: value for key, value in (("required", required), ("dependentRequired", dependent)) if value}


def _in_current_words(node: Schema) -> Schema:
    """Before draft 2020-12, a tuple was a list of `items`, and `dependencies` held schemas too."""
    if isinstance(node.get("items"), list):
        node = node | {"prefixItems": node["items"], "items": node.get("additionalItems")}
    if isinstance(node.get("dependencies"), dict):
        schemas = {name: each for name, each in node["dependencies"].items() if isinstance(each, dict)}
        node = node | {"dependentSchemas": schemas}
    return node
