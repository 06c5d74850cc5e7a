import pytest

from sage_bench.datasets.catalog import load_catalog
from sage_bench.datasets.schemas.parameters import input_schema
from sage_bench.errors import UserError

API = """\
openapi: 3.0.3
info: {title: Drive, version: 2024-01-05}
paths:
  x-note: not a path
  /folders/{id}:
    parameters:
      - {name: id, in: path, schema: {type: string}}
      - {name: depth, in: query, schema: {type: string}}
    get:
      summary: Read a folder
      tags: [storage]
      parameters:
        - $ref: '#/components/parameters/Depth'
        - {name: Authorization, in: header, schema: {type: string}}
        - {name: since, in: query, schema: {type: string, default: 2024-01-05}}
        - {name: on, in: query, schema: {type: string, enum: [yes, no, 12:30, 007]}}
      responses:
        404: {description: None}
        200: &folder
          content: {application/json: {schema: {$ref: '#/components/schemas/Folder'}}}
    put:
      operationId: replaceFolder
      requestBody:
        <<: *folder
        required: true
  /labels:
    post:
      operationId: addLabels
      requestBody:
        content: {application/json: {schema: {type: array, items: {type: string}}}}
components:
  parameters:
    Depth: {name: depth, in: query, required: true, description: Levels, schema: {type: integer}}
  schemas:
    Folder:
      required: [id]
      properties:
        id: {type: string}
        no: {type: integer, readOnly: true}
        children: {type: array, items: {$ref: '#/components/schemas/Folder'}}
"""


@pytest.fixture
def tools(write):
    return load_catalog(write("api.yaml", API))


def test_operations_become_tools(tools):
    assert tools.ids == ["addLabels", "get_folders_id", "replaceFolder"]
    read = tools["get_folders_id"]
    assert (read.description, read.category, read.metadata["method"]) == ("Read a folder", "storage", "GET")
    assert [output.name for output in read.outputs] == ["id", "no", "children"]


def test_parameters_of_path_and_operation_with_yaml_words_left_as_text(tools):
    assert input_schema(tools["get_folders_id"]) == {
        "type": "object",
        "properties": {
            "id": {"type": "string"},
            "depth": {"type": "integer", "description": "Levels"},
            "since": {"type": "string", "default": "2024-01-05"},
            "on": {"type": "string", "enum": ["yes", "no", "12:30", "007"]},
        },
        "required": ["id", "depth"],
    }


def test_a_body_joins_the_inputs_and_its_cycle_is_cut(tools):
    schema = input_schema(tools["replaceFolder"])
    assert list(schema["properties"]) == ["id", "depth", "body_id", "children"]
    assert schema["required"] == ["id", "body_id"]
    assert schema["properties"]["children"] == {"type": "array", "items": {"type": "object"}}


def test_a_body_that_is_no_object_is_one_input(tools):
    assert input_schema(tools["addLabels"])["properties"] == {
        "body": {"type": "array", "items": {"type": "string"}}
    }


def test_made_up_ids_avoid_those_taken(write):
    paths = {"/a": {"get": {}}, "/{a}": {"get": {}}, "/b": {"get": {"operationId": "get_a"}}}
    tools = load_catalog(write("api.json", {"openapi": "3.1.0", "paths": paths}))
    assert {tool.metadata["path"]: tool.tool_id for tool in tools} == {
        "/b": "get_a",
        "/a": "get_a_2",
        "/{a}": "get_a_3",
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "#/components/parameters/Depth",
            "other.yaml#/Depth",
            "line 9, tool 'get_folders_id'.*never fetched",
        ),
        ("parameters/Depth'", "parameters/Deep'", "line 9, .*points at nothing"),
        ("Depth: {", "Depth: {$ref: '#/components/parameters/Depth', ", "leads in a circle"),
        ("addLabels", "replaceFolder", "line 27, field 'operationId'.*first is at .*line 21"),
        ("id: {type: string}", "id: {type: Point}", "tool 'replaceFolder', field 'requestBody.id'"),
        ("openapi: 3.0.3", "swagger: '1.2'", "Convert it to OpenAPI 3"),
    ],
)
def test_a_fault_is_named(write, old, new, message):
    write("other.yaml", "Depth: {name: depth, in: query}")
    with pytest.raises(UserError, match=message):
        load_catalog(write("api.yaml", API.replace(old, new)))
