"""Between a tool's parameters and JSON Schema: any dialect in, plain JSON Schema out."""

from collections.abc import Mapping
from typing import Any

from sage_bench.datasets.readers.rows import FieldError
from sage_bench.datasets.schemas.dialects import Converter
from sage_bench.datasets.schemas.keywords import Schema, limits_of
from sage_bench.datasets.schemas.type_words import json_type
from sage_bench.datasets.tool import Parameter, Tool

__all__ = ["input_schema", "json_type", "parameters_from_schema"]

_CONSTRAINTS = ("pattern", "minimum", "maximum", "minLength", "maxLength")
_PROVIDER_FORMATS = {
    "date",
    "date-time",
    "duration",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "time",
    "uri",
    "uuid",
}
_OBJECT_KEYWORDS = {
    "properties",
    "$ref",
    "$defs",
    "definitions",
    "allOf",
    "anyOf",
    "oneOf",
    "additionalProperties",
    "dependentRequired",
    "dependentSchemas",
    "patternProperties",
    "propertyNames",
    "unevaluatedProperties",
}
_CONDITIONS = {"if", "then", "else", "not"}


def parameters_from_schema(schema: Mapping[str, Any], *, lenient: bool = False) -> list[Parameter]:
    """The properties of an object's schema, or of a bare mapping from names to schemas.

    A word that is no type is a `UserError` that names the field; with `lenient` it is read as `any`.
    """
    converter = Converter(schema, lenient)
    if not schema.keys() & _OBJECT_KEYWORDS and all(isinstance(each, Mapping) for each in schema.values()):
        schema = {"properties": schema}
    flat = converter.flatten(schema, "")
    if flat.get("type", "object") != "object":
        raise FieldError("", f"the schema must describe an object, and its type is {flat['type']!r}.")
    if not flat.get("properties") and (stray := _stray_schemas(flat)):
        raise FieldError(stray[0], "a parameter must stand under `properties`.")
    return fields_of(schema, converter)


def _stray_schemas(flat: Schema) -> list[str]:
    return [
        key
        for key, value in flat.items()
        if isinstance(value, Mapping) and "type" in value and key not in _OBJECT_KEYWORDS | _CONDITIONS
    ]


def fields_of(schema: Any, converter: Converter, name: str = "result") -> list[Parameter]:
    """A parameter for each property of an object. Any other schema is one parameter, called `name`."""
    plain = converter.plain(schema, limits=True)
    if _type_of(plain) not in ("object", "any"):
        return [_parameter(name, plain, True, {})]
    sources = converter.flatten(schema, "").get("properties", {})
    required = set(plain.get("required", ()))
    return [
        _parameter(field, child, field in required, converter.other_keywords(sources[field]))
        for field, child in plain.get("properties", {}).items()
    ]


def parameter_of(name: str, schema: Any, required: bool, converter: Converter) -> Parameter:
    plain = converter.plain(schema, name, limits=True)
    return _parameter(name, plain, required, converter.other_keywords(schema))


def _type_of(plain: Schema) -> Any:
    kind = plain.get("type", "any")
    return kind[0] if isinstance(kind, list) else "any" if kind == "null" else kind


def _parameter(name: str, plain: Schema, required: bool, metadata: Schema) -> Parameter:
    """The nested keywords for which a parameter has no field go to its metadata."""
    if not name:
        raise FieldError("", "a parameter has an empty name.")
    return Parameter(
        name=name,
        type=_type_of(plain),
        required=required,
        description=plain.get("description", ""),
        default=plain.get("default"),
        enum=plain.get("enum"),
        format=plain.get("format"),
        nullable=isinstance(plain.get("type"), list) or {"type": "null"} in plain.get("anyOf", ()),
        items=plain.get("items") or None,
        properties=plain.get("properties"),
        metadata=metadata | {key: plain[key] for key in ("required", "anyOf") if key in plain},
    )


def input_schema(tool: Tool) -> dict[str, Any]:
    """The tool's inputs as JSON Schema that Inspect's `ToolParams`, OpenAI and Anthropic accept."""
    properties = {parameter.name: _schema_of(parameter) for parameter in tool.inputs}
    required = [parameter.name for parameter in tool.inputs if parameter.required]
    plain = Converter({}, lenient=True).plain({"properties": properties})
    return {"type": "object", "properties": _for_providers(plain).get("properties", {}), "required": required}


def limited_schema(tool: Tool) -> Schema:
    """All that the inputs say of valid arguments, for checking them."""
    properties = {p.name: _schema_of(p) | limits_of(p.metadata) for p in tool.inputs}
    plain = Converter({}, lenient=True).plain({"properties": properties}, limits=True)
    return _for_providers(plain) | {"required": [p.name for p in tool.inputs if p.required]}


def _schema_of(parameter: Parameter) -> Schema:
    schema = parameter.model_dump(exclude={"name", "required", "metadata"})
    # To leave an optional parameter out says the same as null.
    schema["nullable"] = parameter.nullable and parameter.required
    # Providers differ in the constraints that they take, but all pass a description on.
    constraints = [f"({key}: {parameter.metadata[key]})" for key in _CONSTRAINTS if key in parameter.metadata]
    schema["description"] = " ".join([parameter.description, *constraints]).strip() or None
    nested = {key: parameter.metadata.get(key) for key in ("required", "anyOf")}
    return schema | {key: value for key, value in nested.items() if isinstance(value, list)}


def _for_providers(plain: Schema) -> Schema:
    if plain.get("format") not in _PROVIDER_FORMATS:
        plain.pop("format", None)
    # Some schemas put on an array the values that its items may take.
    if "items" in plain and not any(isinstance(value, list) for value in plain.get("enum", [[]])):
        plain["items"].setdefault("enum", plain.pop("enum"))
    if isinstance(plain.get("type"), list) and None not in plain.get("enum", [None]):
        plain["enum"] = [*plain["enum"], None]
    for child in (*plain.get("properties", {}).values(), *plain.get("anyOf", ()), plain.get("items")):
        if child:
            _for_providers(child)
    return plain
