import json

import pytest
from inspect_ai.tool import ToolParams
from jsonschema import Draft202012Validator

from sage_bench.datasets.schemas.parameters import input_schema, json_type, parameters_from_schema
from sage_bench.datasets.tool import FREE_TEXT, Parameter, Tool
from sage_bench.errors import UserError


def sent(schema):
    plain = input_schema(Tool(tool_id="t", inputs=parameters_from_schema(schema)))
    Draft202012Validator.check_schema(plain)
    ToolParams.model_validate(plain)
    return plain


def test_a_schema_that_providers_reject_is_converted():
    note = {"anyOf": [{"type": "string"}, {"type": "null"}]}
    schema = {
        "type": "dict",
        "properties": {"litres": {"type": "float"}, "note": note},
        "required": ["litres"],
    }
    assert sent(schema) == {
        "type": "object",
        "properties": {"litres": {"type": "number"}, "note": {"type": "string"}},
        "required": ["litres"],
    }
    assert [parameter.nullable for parameter in parameters_from_schema(schema)] == [False, True]


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("string", ["STRING", "str", "char", "datetime", "url", "DATE (YYYY-MM-DD)", "str, optional"]),
        ("integer", ["int", "long", "Optional[int]"]),
        ("number", ["float", "double", "NUMBER"]),
        ("boolean", ["bool", "Boolean"]),
        ("array", ["tuple", "list(str)", "ArrayList", "string[]"]),
        ("object", ["dict", "json", "HashMap", "Dict[str, int]"]),
        ("any", ["any"]),
    ],
)
def test_type_words(kind, words):
    assert {json_type(word) for word in words} == {kind}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"type": "tuple"}, {"type": "array", "items": {}}),
        ({"type": "List[float]"}, {"type": "array", "items": {"type": "number"}}),
        (
            {"type": "array", "items": [{"type": "int"}, "float"]},
            {"type": "array", "items": {"type": "number"}},
        ),
        ({"type": "array", "enum": ["a"]}, {"type": "array", "items": {"enum": ["a"]}}),
        ({"type": "any", "description": "x"}, {"description": "x"}),
        ({"type": ["string", "null"], "enum": ["a"]}, {"type": ["string", "null"], "enum": ["a", None]}),
        ({"type": ["str", "int"]}, {"anyOf": [{"type": "string"}, {"type": "integer"}]}),
        ({"oneOf": [{"const": "a"}, {"const": "b"}]}, {"type": "string", "enum": ["a", "b"]}),
        ({"type": "int", "default": 0, "optional": True, "x-unit": "m"}, {"type": "integer", "default": 0}),
        ({"type": "datetime"}, {"type": "string", "format": "date-time"}),
        (
            {"allOf": [{"properties": {"a": "int"}, "required": ["a"]}, {"properties": {"type": "bool"}}]},
            {
                "type": "object",
                "properties": {"a": {"type": "integer"}, "type": {"type": "boolean"}},
                "required": ["a"],
            },
        ),
    ],
)
def test_a_property_reaches_the_provider_as_plain_schema(given, expected):
    assert sent({"properties": {"p": given}, "required": ["p"]})["properties"]["p"] == expected


def test_our_own_format_word_is_not_sent():
    tool = Tool(tool_id="t", inputs=[Parameter(name="body", format=FREE_TEXT)])
    assert input_schema(tool)["properties"] == {"body": {"type": "string"}}


def test_keywords_without_a_field_are_kept():
    (parameter,) = parameters_from_schema({"properties": {"n": {"type": "int", "minimum": 1}}})
    assert parameter.metadata == {"minimum": 1}


def test_a_bare_mapping_with_flags_for_required():
    parameters = parameters_from_schema({"type": {"type": "str", "required": True}, "n": {"type": "int"}})
    assert [(p.name, p.type, p.required) for p in parameters] == [
        ("type", "string", True),
        ("n", "integer", False),
    ]


def test_an_unknown_word_names_its_field_unless_lenient():
    schema = {"properties": {"route": {"type": "list", "items": {"properties": {"at": {"type": "Point"}}}}}}
    with pytest.raises(UserError, match=r"'route\[\]\.at': 'Point' is not a type"):
        parameters_from_schema(schema)
    assert parameters_from_schema(schema, lenient=True)[0].items["properties"] == {"at": {}}


def test_a_schema_used_twice_is_written_out_twice():
    place = {"$ref": "#/$defs/Place"}
    schema = {"properties": {"a": place, "b": place}, "$defs": {"Place": {"properties": {"city": "str"}}}}
    assert [p.properties for p in parameters_from_schema(schema)] == [{"city": {"type": "string"}}] * 2


@pytest.mark.parametrize("keyword", ["allOf", "anyOf", "properties"])
def test_references_that_double_at_each_level_stay_small(keyword):
    definitions = {"d0": {"properties": {"leaf": {"type": "string"}}}}
    for level in range(1, 28):
        pair = {name: {"$ref": f"#/$defs/d{level - 1}"} for name in "ab"}
        definitions[f"d{level}"] = {keyword: pair if keyword == "properties" else list(pair.values())}
    plain = sent({"properties": {"top": {"$ref": "#/$defs/d27"}}, "$defs": definitions})
    assert plain["properties"]["top"]["properties"]
    assert len(json.dumps(plain)) < 50_000


def test_a_large_schema_without_references_is_never_cut():
    inner = {f"p{n}": {"properties": {"leaf": "int"}} for n in range(600)}
    parameters = parameters_from_schema({"properties": inner})
    assert [p.properties for p in parameters] == [{"leaf": {"type": "integer"}}] * 600


def test_deep_nesting_is_refused():
    schema = {"type": "string"}
    for _ in range(40):
        schema = {"properties": {"p": schema}}
    with pytest.raises(UserError, match="nested more than 32"):
        parameters_from_schema(schema)
