"""Catalogues and samples as people and their programs really write them."""

import gzip
import json

import pytest

from sage_bench.datasets.catalog import Catalog, load_catalog
from sage_bench.datasets.load import load_corpus
from sage_bench.datasets.readers.samples import load_samples
from sage_bench.datasets.schemas.validation import schema_error
from sage_bench.datasets.tool import Tool
from sage_bench.errors import UserError

TRAINS = Catalog([Tool(tool_id=name) for name in ("train_book", "train_search")])
TEXT = {"type": "string"}


@pytest.mark.parametrize(
    ("name", "content", "field"),
    [
        ("s.jsonl", [{"query": "Go", "tools": TRAINS.ids, "answer": "train_book"}], "answer"),
        ("s.jsonl", [{"query": "Go", "tool": "train_search", "then": [{"name": "train_book"}]}], "then"),
        (
            "s.jsonl",
            [{"query": "Go", "ground_truth": {"top_k": ["train_search"], "also": "train_book"}}],
            "ground_truth.also",
        ),
        ("s.csv", "query,tool,tool 2\nGo,train_search,train_book", "tool 2"),
        ("s.csv", "query,tools,notes\nGo,train_search,train_book", "notes"),
    ],
)
def test_an_ignored_field_that_holds_a_tool_is_named(write, caplog, name, content, field):
    load_samples(write(name, content), "tool_selection", TRAINS)
    assert f"the field {field!r} is ignored, but holds the tool 'train_book'" in caplog.text


def test_notes_and_metadata_give_no_warning(write, caplog):
    sample = {
        "query": "Go",
        "tool": "train_search",
        "note": "not train_book",
        "metadata": {"a": "train_book"},
    }
    load_samples(write("s.jsonl", [sample]), "tool_selection", TRAINS)
    assert not caplog.text


CALL = {"name": "train_search", "arguments": '{"to": "Turin"}'}
USE = {"type": "tool_use", "id": "c", "name": "train_search", "input": {"to": "Turin"}}
RESULT = {"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "9:05"}]}


@pytest.mark.parametrize(
    "turns",
    [
        [
            {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "function": CALL}]},
            {"role": "tool", "tool_call_id": "c", "content": "9:05"},
        ],
        [{"role": "assistant", "function_call": CALL}, {"role": "function", "name": "f", "content": "9:05"}],
        [
            {"type": "reasoning", "summary": []},
            {"type": "function_call", **CALL},
            {"type": "function_call_output", "output": "9:05"},
        ],
        [
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm"}, USE]},
            {"role": "user", "content": [RESULT]},
        ],
    ],
)
def test_a_history_with_calls(write, turns):
    history = [{"role": "user", "content": [{"type": "text", "text": "To Turin"}]}, *turns]
    path = write("s.jsonl", [{"query": "Book it", "tool": "train_book", "history": history}])
    (record,) = load_samples(path, "tool_selection")
    assert [(turn.role, turn.content) for turn in record.history] == [
        ("user", "To Turin"),
        ("assistant", "[train_search(to='Turin')]"),
        ("tool", "9:05"),
    ]


def test_several_lists_merge_with_the_server_where_names_clash(write, tmp_path):
    a = write("lists/rail.json", [{"name": "search"}, {"name": "train_book"}])
    b = write("lists/sea.json", {"tools": [{"name": "search"}]})
    for given in ([a, b], [str(b), str(a), str(a)], f"{a},{b}", a.parent):
        catalog = load_catalog(given)
        assert catalog.ids == ["rail__search", "sea__search", "train_book"]
        assert catalog["train_book"].metadata == {"server": "rail"}
    samples = write("s.csv", "query,tools\nGo,sea__search")
    assert load_corpus("tool_selection", str(samples), [str(a), str(b)]).catalog.ids == catalog.ids
    assert load_catalog(str(write("a,b.json", [{"name": "x"}]))).ids == ["x"]
    twins = [write(f"{folder}/tools.json", [{"name": "x"}]) for folder in "ab"]
    assert load_catalog(twins).ids == ["a_tools__x", "b_tools__x"]


def test_a_task_takes_the_list_that_inspect_makes_of_a_comma(write):
    from sage_bench.tasks.tool_selection import tool_selection
    from support.models import results, run

    lists = [
        str(write(f"{name}.json", [{"name": "search", "description": name}])) for name in ("rail", "sea")
    ]
    source = str(write("s.csv", "query,tools\nBy sea,sea__search"))
    assert results(run(tool_selection(method="bm25", source=source, catalog=lists)))["top1"] == 1


def test_a_file_that_a_folders_catalogue_passes_over_is_named(write, tmp_path, caplog):
    write("a.jsonl", [{"name": "a"}])
    write("b.json", [{"name": "b"}])
    assert load_catalog(tmp_path).ids == ["a"] and "not b.json" in caplog.text


def test_swagger_reads_as_its_conversion_to_openapi_does(catalogs):
    swagger, converted = (load_catalog(catalogs / f"slack.{form}.json") for form in ("swagger2", "openapi3"))
    assert len(swagger) == 174

    def shape(tool):
        sides = [{(p.name, p.type, p.required) for p in side} for side in (tool.inputs, tool.outputs)]
        return tool.description, tool.effect, sides

    assert [shape(swagger[tool.tool_id]) for tool in converted] == list(map(shape, converted))


def test_swaggers_parameters(write):
    body = {"name": "boat", "in": "body", "schema": {"$ref": "#/definitions/Boat"}}
    tags = {"name": "tags", "in": "query", "type": "array", "items": {"type": "integer"}, "required": True}
    photo = {"name": "photo", "in": "formData", "type": "file"}
    operations = {
        "post": {"parameters": [body, tags], "responses": {"200": {"schema": body["schema"]}}},
        "put": {"parameters": [photo], "responses": {"200": {"schema": {"type": "file"}}}},
    }
    document = {
        "swagger": "2.0",
        "paths": {"/b": operations},
        "definitions": {"Boat": {"properties": {"hull": TEXT}}},
    }
    post, put = load_catalog(write("api.json", document))
    assert [(p.name, p.required, p.items) for p in post.inputs] == [
        ("tags", True, {"type": "integer"}),
        ("hull", False, None),
    ]
    assert [p.name for p in post.outputs] == ["hull"]
    assert [(p.type, p.format) for p in (*put.inputs, *put.outputs)] == [("string", "binary")] * 2


def test_a_providers_own_tool_is_skipped(write, caplog):
    entries = [{"type": "web_search"}, {"type": "custom", "custom": {"name": "sql"}}, {"name": "x"}]
    assert load_catalog(write("t.json", entries)).ids == ["sql", "x"]
    assert "'web_search' is skipped" in caplog.text
    path = write("s.jsonl", [{"query": "Go", "tools": entries, "ground_truth": ["x"]}])
    assert load_samples(path, "tool_selection")[0].candidate_tools == ["sql", "x"]


@pytest.mark.parametrize(("last", "warns"), [({"nextCursor": ""}, True), ({"nextCursor": None}, False)])
def test_only_the_last_pages_cursor_warns(write, caplog, last, warns):
    pages = [{"tools": [{"name": "a"}], "nextCursor": "2"}, {"tools": [{"name": "b"}], **last}]
    for name in ("array.json", "lines.jsonl"):
        caplog.clear()
        assert load_catalog(write(name, pages)).ids == ["a", "b"]
        assert ("more tools than this file" in caplog.text) == warns


@pytest.mark.parametrize("titled", [{"title": "Tide tables"}, {"annotations": {"title": "Tide tables"}}])
def test_a_title_stands_in_for_a_description(write, titled):
    assert load_catalog(write("t.json", [{"name": "t1", **titled}]))["t1"].text == "t1 Tide tables"


@pytest.mark.parametrize(
    ("reference", "name"),
    [("#days", {"$anchor": "days"}), ("#days", {"$id": "#days"}), ("urn:days", {"$id": "urn:days"})],
)
def test_a_reference_by_name(write, reference, name):
    schema = {"properties": {"n": {"$ref": reference}}, "$defs": {"d": {"type": "integer", **name}}}
    (tool,) = load_catalog(write("t.json", [{"name": "t", "inputSchema": schema}]))
    assert tool.inputs[0].type == "integer" and schema_error(tool, {"n": "two"})


def test_a_schema_that_only_rules_its_keys(write):
    schema = {"type": "object", "propertyNames": TEXT | {"maxLength": 3}, "additionalProperties": TEXT}
    (tool,) = load_catalog(write("t.json", [{"name": "t", "inputSchema": schema}]))
    assert not tool.inputs and not schema_error(tool, {"abc": "x"}) and schema_error(tool, {"abcd": "x"})


def test_openapi_at_depth_beside_a_reference_and_by_other_methods(write):
    owner = {"required": ["id", "name"], "properties": {"id": TEXT | {"readOnly": True}, "name": TEXT}}
    content = {"content": {"application/json": {"schema": {"properties": {"owners": {"items": owner}}}}}}
    item = {
        "$ref": "#/components/pathItems/boats",
        "post": {"operationId": "add", "requestBody": content, "responses": {"200": content}},
        "additionalOperations": {"COPY": {"operationId": "copy"}},
    }
    shared = {"get": {"operationId": "list"}, "parameters": [{"name": "port", "schema": TEXT}]}
    document = {"openapi": "3.2.0", "paths": {"/b": item}, "components": {"pathItems": {"boats": shared}}}
    add, copy, _ = load_catalog(write("api.json", document))
    assert schema_error(add, {"owners": [{"name": "Ann"}]}) is None and schema_error(add, {"owners": [{}]})
    assert "id" in add.outputs[0].items["properties"]
    assert (copy.metadata["method"], copy.effect, copy.inputs[0].name) == ("COPY", "write", "port")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.xlsx", b"PK\x03\x04\xff", "this is a workbook. Save its sheet as CSV"),
        ("s.csv.gz", gzip.compress(b"query,tools", mtime=0), "compressed file. Unpack it"),
        (
            "s.csv",
            "My set\nquery;label\nGo;a",
            "line 2: a column is missing.*`tools`, and has 'query', 'label'",
        ),
        ("s.csv", "query\nGo", "a column is missing"),
        (
            "s.csv",
            f"query,tools\n{'x' * 140_000},a",
            r"line 2: a cell has more than 131,072 characters\. [^Q]*$",
        ),
        ("s.csv", "query,tools,history\nGo,a,hello", "line 2, field 'history': expected JSON"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_message_names_the_cause(write, name, content, message):
    with pytest.raises(UserError, match=message):
        load_samples(write(name, content), "tool_selection")


def test_flags_written_as_decimals(write):
    records = load_samples(write("s.csv", "query,should_call_tool\nGo,1.0\nHi,0.0"), "timing")
    assert [record.ground_truth.should_call_tool for record in records] == [True, False]


def test_a_catalogue_in_a_spreadsheet(write):
    schema = json.dumps({"type": "object", "properties": {"days": {"type": "integer"}}}).replace('"', '""')
    rows = ["Our tools", "Tool;Description;Parameters;Owner", f'a;Tides;"{schema}";ops', "", "b;;port, day"]
    text = "\ufeff" + "\r\n".join(rows)
    a, b = load_catalog(write("t.csv", text))
    assert (a.description, a.inputs[0].type, a.metadata) == ("Tides", "integer", {"Owner": "ops"})
    assert [p.name for p in b.inputs] == ["port", "day"]
