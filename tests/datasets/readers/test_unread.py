"""What a catalogue loads without is named in a warning."""

import pytest

from sage_bench.datasets.catalog import load_catalog
from sage_bench.errors import UserError

PORT = {"port": {"type": "string"}}


@pytest.mark.parametrize(
    ("schema", "fault"),
    [
        ({"type": "object", "properties": {"times": {"$ref": "#/$defs/gone"}}}, "points at nothing"),
        ({"type": "object", "properties": {"": {"type": "string"}}}, "empty name"),
        ([{"name": "times", "required": "sometimes"}], "required"),
    ],
)
def test_a_fault_in_an_output_is_a_warning(write, caplog, schema, fault):
    tool = {"name": "ferry_times", "inputSchema": {"properties": PORT}, "outputSchema": schema}
    catalog = load_catalog(write("tools.json", {"tools": [tool, {"name": "tides"}]}))
    assert catalog.ids == ["ferry_times", "tides"] and catalog["ferry_times"].inputs[0].name == "port"
    assert "'ferry_times' is loaded without its outputs" in caplog.text and fault in caplog.text


def test_a_schema_that_spoilt_an_output_still_stops_an_input(write):
    body = {"content": {"application/json": {"schema": {"$ref": "#/components/Boat"}}}}
    paths = {"/boats": {"get": {"responses": {"200": body}}, "post": {"requestBody": body}}}
    document = {"openapi": "3.0.0", "paths": paths, "components": {"Boat": {"$ref": "#/gone"}}}
    with pytest.raises(UserError, match=r"post_boats.*points at nothing"):
        load_catalog(write("api.json", document))


@pytest.mark.parametrize(
    ("field", "value", "part"),
    [
        ("desc", "When the ferries leave.", "description"),
        ("query_parameters", PORT, "inputs"),
        ("schema", {"type": "object", "properties": PORT}, "inputs"),
        ("args", [{"name": "port"}], "inputs"),
        ("returns", PORT, "outputs"),
    ],
)
def test_an_ignored_field_that_holds_what_a_tool_lacks_is_named_once(write, caplog, field, value, part):
    load_catalog(write("tools.json", [{"name": name, field: value} for name in ("ferry_times", "tides")]))
    (warning,) = caplog.messages
    assert f"tools.json: the field {field!r} is ignored in 2 of its tools, which have no {part}" in warning


def test_other_unknown_fields_pass_in_silence(write, caplog):
    described = {"name": "tides", "description": "Tides.", "note": "Ask the harbour first."}
    load_catalog(write("tools.json", [described, {"name": "ping", "annotations": {"readOnlyHint": True}}]))
    assert not caplog.messages


def test_real_catalogues_with_such_faults_load(public_data, caplog):
    assert len(load_catalog(public_data / "restbench/specs/tmdb_oas.json")) == 54
    assert "empty name" in caplog.text
    assert len(load_catalog(public_data / "nestful/data/executable/executable-spec.json")) == 39
    assert all(f"'{side}_parameters' is ignored" in caplog.text for side in ("query", "path", "output"))
