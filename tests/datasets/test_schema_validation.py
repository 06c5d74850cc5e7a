import json

import pytest

from sage_bench.datasets.catalog import load_catalog
from sage_bench.datasets.readers.files import write_jsonl
from sage_bench.datasets.schemas.arguments import argument_error

AMOUNT = {"type": "number", "minimum": 1}
CODE = {"type": "string", "pattern": "^[A-Z]{3}$"}
TREE = {"type": "object", "properties": {"n": AMOUNT, "next": {"$ref": "#/$defs/tree"}}}
PAIR = {"properties": {"x": AMOUNT, "y": CODE}}


def reloaded(tmp_path, document):
    (tmp_path / "given.json").write_text(json.dumps(document))
    given = list(load_catalog(str(tmp_path / "given.json")))
    write_jsonl(tmp_path / "exported.jsonl", given)
    assert list(load_catalog(str(tmp_path / "exported.jsonl"))) == given
    return given


def one(value, **more):
    return {"type": "object", "properties": {"x": value}, **more}


@pytest.mark.parametrize(
    ("schema", "valid", "invalid"),
    [
        (one(AMOUNT), {"x": 1}, {"x": -5}),
        (one(CODE), {"x": "EUR"}, {"x": "euro"}),
        (one(CODE), {}, {"other": "EUR"}),
        (one(CODE, additionalProperties={"type": "string"}), {"other": "a"}, {"other": 1}),
        (one(CODE, additionalProperties=False, patternProperties={"^h_": {}}), {"h_a": 1}, {"a": 1}),
        (one({"type": "array", "items": one(AMOUNT)}), {"x": [{"x": 2}]}, {"x": [{"x": 0}]}),
        (one({"type": "array", "minItems": 1, "uniqueItems": True}), {"x": [1, 2]}, {"x": [1, 1]}),
        (one({"type": "array", "items": [CODE, AMOUNT]}), {"x": ["EUR", 2]}, {"x": [2, "EUR"]}),
        (one(AMOUNT | {"exclusiveMinimum": True}), {"x": 1.5}, {"x": 1}),
        (one({"type": "number", "multipleOf": 0.01}), {"x": 19.99}, {"x": 19.995}),
        (one({"anyOf": [CODE, {"type": "string", "maxLength": 1}]}), {"x": "e"}, {"x": "eur"}),
        (one({"type": "float", "not": {"const": 3}}), {"x": 2.5}, {"x": 3}),
        (one({"type": "dict", "additionalProperties": AMOUNT}), {"x": {"a": 1}}, {"x": {"a": 0}}),
        (one(CODE | {"nullable": True, "not": {"const": "XXX"}}, required=["x"]), {"x": None}, {}),
        (one({"type": "string", "pattern": r"^\p{L}+$", "minLength": "2"}), {"x": "é"}, {"x": 1}),
        (one(CODE, allOf=[{"$ref": "#"}]), {"x": "EUR"}, {"x": "euro"}),
        (one(CODE, propertyNames={"$ref": "elsewhere.json"}), {"x": "EUR"}, {"x": "euro"}),
        (
            one({"$ref": "#/$defs/tree"}, **{"$defs": {"tree": TREE}}),
            {"x": {"next": {"next": {"n": 1}}}},
            {"x": {"next": {"next": {"n": 0}}}},
        ),
        (PAIR | {"dependentRequired": {"x": ["y"]}}, {"x": 1, "y": "EUR"}, {"x": 1}),
        (PAIR | {"oneOf": [{"required": ["x"]}, {"required": ["y"]}]}, {"x": 1}, {"x": 1, "y": "EUR"}),
    ],
)
def test_arguments_meet_the_whole_schema_also_after_an_export(tmp_path, schema, valid, invalid):
    (tool,) = reloaded(tmp_path, [{"name": "pay", "inputSchema": schema}])
    assert argument_error(tool, valid) is None
    assert argument_error(tool, invalid)


def test_limits_on_a_listed_input_hold(tmp_path):
    (tool,) = reloaded(tmp_path, [{"tool_id": "pay", "inputs": [{"name": "amount", **AMOUNT}]}])
    assert argument_error(tool, {"amount": -5}) == "amount: -5 is less than the minimum of 1."


def test_an_api_gives_effects_by_method_and_keeps_nested_limits(tmp_path):
    body = {"content": {"application/json": {"schema": one({"$ref": "#/components/schemas/Sum"})}}}
    paths = {"/payments": {"get": {}, "post": {"requestBody": body}, "delete": {}}}
    tools = reloaded(
        tmp_path, {"openapi": "3.0.0", "paths": paths, "components": {"schemas": {"Sum": one(AMOUNT)}}}
    )
    assert [(t.metadata["method"], t.effect) for t in tools] == [
        ("DELETE", "write"),
        ("GET", "read"),
        ("POST", "write"),
    ]
    assert [bool(argument_error(tools[2], {"x": {"x": n}})) for n in (1, 0)] == [False, True]


def test_only_a_read_only_hint_makes_an_mcp_tool_a_read(tmp_path):
    hints = [{"readOnlyHint": True}, {"readOnlyHint": False}, {"destructiveHint": False}, None]
    listing = [{"name": f"t{n}", "inputSchema": one(CODE), "annotations": h} for n, h in enumerate(hints)]
    assert [tool.effect for tool in reloaded(tmp_path, {"tools": listing})] == ["read", *["write"] * 3]
