"""The benchmarks' function definitions as tools, and calls to the objects that simulate them."""

import json
from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import Any

from sage_bench.datasets.records import Call
from sage_bench.datasets.schemas.parameters import parameters_from_schema
from sage_bench.datasets.sources.building import first_of_each
from sage_bench.datasets.tool import Tool

Function = dict[str, Any]
"""A `name`, a `description` and `parameters`, in the benchmark's own dialect."""

CALL_ERRORS = (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)
"""What a backend raises over a bad call. The model is told, and the run goes on."""

_LIMITS = (
    *("format", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
)


def as_tools(functions: Iterable[Function]) -> list[Tool]:
    return first_of_each(
        Tool(
            tool_id=function["name"],
            description=function.get("description", ""),
            inputs=parameters_from_schema(_limits_in_words(function["parameters"]), lenient=True),
        )
        for function in functions
    )


def _limits_in_words(schema: Any) -> Any:
    """Providers refuse some of these keywords, yet ACEBench asks the model to spot values that break them."""
    if not isinstance(schema, dict):
        return schema
    limits = {key: schema[key] for key in _LIMITS if key in schema and not isinstance(schema[key], dict)}
    # A limit that stayed a keyword would be put in words again when the tool is offered.
    schema = {key: value for key, value in schema.items() if key not in limits or key == "format"}
    if words := "; ".join(f"{key}: {value}" for key, value in limits.items()):
        schema["description"] = f"{schema.get('description', '')} ({words})".strip()
    for keyword in ("anyOf", "oneOf", "allOf"):
        if isinstance(schema.get(keyword), list):
            schema[keyword] = list(map(_limits_in_words, schema[keyword]))
    if "items" in schema:
        schema["items"] = _limits_in_words(schema["items"])
    if isinstance(schema.get("properties"), dict):
        schema["properties"] = {key: _limits_in_words(each) for key, each in schema["properties"].items()}
    return schema


def schemas_of(functions: Iterable[Function]) -> dict[str, Mapping[str, Any]]:
    """Where a name recurs, its first definition wins."""
    return {function["name"]: function["parameters"] for function in reversed(list(functions))}


def invoke(backends: Iterable[object], call: Call) -> Any:
    """Run the public method that `call` names. Backends keep their arguments, so they get copies."""
    for backend in backends:
        if not call.tool_id.startswith("_") and callable(getattr(type(backend), call.tool_id, None)):
            positional, keywords = deepcopy((call.metadata.get("positional", []), call.arguments or {}))
            return getattr(backend, call.tool_id)(*positional, **keywords)
    raise LookupError(f"there is no tool called {call.tool_id}")


def result_text(result: Any) -> str:
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=repr)


def error_text(error: Exception) -> str:
    return f"The call failed: {error}"
