import json

import pytest
import yaml

from sage_bench.datasets.catalog import load_catalog
from sage_bench.datasets.readers import files
from sage_bench.errors import UserError

SCHEMA = {"type": "object", "properties": {"port": {"type": "string"}}, "required": ["port"]}
BASE = {"name": "tide.get", "description": "Marées d'un port"}
CHAT = {"type": "function", "function": {**BASE, "parameters": SCHEMA}}
MCP = {**BASE, "inputSchema": SCHEMA}
OURS = {"tool_id": "tide.get", **BASE, "inputs": [{"name": "port"}]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ours.jsonl", [OURS]),
        ("chat.json", [CHAT]),
        ("request.json", {"model": "m", "messages": [], "tools": [CHAT]}),
        ("legacy.json", {"functions": [CHAT["function"]]}),
        ("responses.json", [{"type": "function", **BASE, "parameters": SCHEMA, "strict": True}]),
        ("anthropic.json", [{**BASE, "input_schema": SCHEMA}]),
        ("mcp.json", {"tools": [MCP]}),
        ("envelope.json", {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}}),
        ("keyed.json", {"tide.get": {**BASE, "category": "sea", "input_schema": SCHEMA}}),
        ("server.json", {"name": "server", "tools": {"tide.get": MCP}}),
        ("single.json", CHAT),
        ("no_suffix", [MCP]),
        ("lines.json", json.dumps(MCP) + "\n"),
        ("mcp.yaml", yaml.safe_dump({"tools": [MCP]})),
        ("windows.jsonl", "\ufeff\r\n" + json.dumps(OURS, ensure_ascii=False) + "\r\n\r\n"),
        ("capitals.json", [{"Name": "tide.get", "Description": BASE["description"], "InputSchema": SCHEMA}]),
    ],
)
def test_every_form_gives_the_same_tool(write, name, content):
    (tool,) = load_catalog(write(name, content))
    assert (tool.tool_id, tool.description) == ("tide.get", "Marées d'un port")
    assert [(p.name, p.type, p.required) for p in tool.inputs] == [("port", "string", True)]


def test_the_originals_tool(write):
    entry = {
        "tool_id": "environment_weather_001",
        "name": "Weather Query",
        "inputs": [
            {"name": "when", "type": "datetime"},
            {"name": "options", "type": "json", "required": False},
            {"name": "radius", "type": "float", "default": 2.5, "description": None},
        ],
        "invoke_examples": [{"instruction": "Rain?", "arguments": {}, "expected_output": "yes"}],
        "latency_ms_p50": 120,
        "owner": "ops",
        "metadata": {"version": "1"},
    }
    (tool,) = load_catalog(write("tool_catalog.jsonl", [entry]))
    assert [(p.type, p.format, p.required, p.default) for p in tool.inputs] == [
        ("string", "date-time", True, None),
        ("object", None, False, None),
        ("number", None, True, 2.5),
    ]
    assert (tool.latency_ms, tool.metadata) == (120, {"version": "1", "owner": "ops"})
    assert tool.invoke_examples[0].metadata == {"expected_output": "yes"}


def test_an_mcp_output_schema_and_a_further_page(write, caplog):
    page = {"tools": [{**MCP, "outputSchema": {"properties": {"height": "float"}}}], "nextCursor": "2"}
    (tool,) = load_catalog(write("tools.json", page))
    assert [(p.name, p.type) for p in tool.outputs] == [("height", "number")]
    assert "more tools than this file" in caplog.text


def test_tools_may_be_named_like_our_keys(write):
    names = ["name", "result", "tools"]
    assert load_catalog(write("t.json", {name: {"description": "d"} for name in names})).ids == names


def test_a_folder_and_a_duplicate_across_its_files(write, tmp_path):
    write("a.jsonl", [{"name": "a"}])
    write("b.jsonl", [{"name": "b"}])
    assert load_catalog(tmp_path).ids == ["a", "b"]
    write("c.jsonl", [{"name": "c"}, {"name": "a"}])
    with pytest.raises(UserError, match=r"c\.jsonl, line 2, field 'name': .* first is at .*a\.jsonl, line 1"):
        load_catalog(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.json", '[\n{"name": "a"},\n{"name": "a"}]', "line 3, field 'name': the id 'a' occurs twice"),
        ("t.json", '{\n"a": {},\n"a": {}}', "line 3, field 'a': the key occurs twice"),
        ("t.yaml", "a: {}\na: {}", "line 2: .*'a' occurs twice"),
        ("t.yaml", "- name: a\n- name: a", "line 2, field 'name'"),
        ("t.json", '{"tools": []}', "line 1: the file holds no tools"),
        ("t.json", "\n", "line 1: the file is empty"),
        ("t.jsonl", '{"name": "a"}\n{"description": "d"}', "line 2, field 'name'"),
        ("t.jsonl", '{"name": "a"}\n{"name": "b"\n{"name": "c"}', "line 2: this is not valid JSON"),
        ("t.jsonl", [{"name": "a", "reliability_score": 97}], "tool 'a', field 'reliability_score'"),
        (
            "t.jsonl",
            [{"name": "a", "inputs": [{"name": "p", "type": "Point"}]}],
            r"'a', field 'inputs\[0\].type",
        ),
        ("t.jsonl", [{"name": "a", "inputs": [{"name": "p"}] * 2}], "'p' occurs twice"),
        (
            "t.json",
            [{"name": "a", "parameters": {"properties": {"p": "Point"}}}],
            "line 2, tool 'a', field '.*p'",
        ),
        ("t.jsonl", '{"name": "a", "note": "\\ud83d"}', "field 'note': .*surrogate"),
        ("t.jsonl", '{"name": "a"}\n{"name": "é"}'.encode("cp1252"), "line 2: this is not UTF-8"),
        ("t.txt", "just some words", "expected tools"),
        ("t.json", "[" * 100_000, "nested more than 100"),
        ("t.json", '{"name": "a", "x": ' + "[" * 150 + "]" * 150 + "}", "nested more than 100"),
        ("t.yaml", "a: " + "[" * 100_000, "nest"),
        ("t.yaml", "- " * 150 + "a", "nested more than 100"),
        ("t.json", {"mcpServers": {"tides": {"command": "tides"}}}, "is a config.*tools import"),
        ("t.yaml", "a: &a [*a]", "no finished anchor"),
        ("t.yaml", "name: !!python/name:os.getcwd ''", "tag .* is not supported"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named(write, name, content, message):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        load_catalog(write(name, content))


def test_an_alias_bomb_is_refused(write):
    levels = ["l0: &l0 [x]"] + [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 30)]
    with pytest.raises(UserError, match="aliases expand"):
        load_catalog(write("t.yaml", "\n".join(levels)))


def test_a_missing_file_and_one_past_the_limit(write, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="absent.json: No such file"):
        load_catalog(tmp_path / "absent.json")
    monkeypatch.setattr(files, "MAX_BYTES", 5)
    with pytest.raises(UserError, match="MiB at most"):
        load_catalog(write("t.json", [MCP]))
