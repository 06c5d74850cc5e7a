import json

from sage_bench.analysis.own_tools.confusable import NEAREST, Likeness
from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.tool import Tool


def tool(name, description, **properties):
    return {
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties},
    }


PORT = {"type": "string"}
HARBOUR = [
    tool("ferry_book", "Book a seat on a ferry crossing.", port=PORT),
    tool("ferry_cancel", "Cancel a seat on a ferry crossing.", port=PORT),
    tool("tide_height", "How high the water stands."),
    tool("invoice_send", "Mail a bill to the customer."),
]


def test_look_alikes_stand_side_by_side_with_what_they_share(tools, save):
    said = tools("check", save("t.json", HARBOUR), "--strict")
    assert "Pairs that are easily confused: 1\n" in said and "No fault" in said
    assert any("Book a seat" in line and "Cancel a seat" in line for line in said.splitlines())
    found = json.loads(tools("check", save("t.json", HARBOUR[::-1]), "--json"))
    (pair,) = found["pairs"]
    assert 0.3 < pair.pop("similarity") < 1
    assert pair == {
        "first": "ferry_book",
        "second": "ferry_cancel",
        "shared_words": ["crossing", "ferry", "on", "seat"],
        "shared_inputs": ["port"],
        "only_first": ["book"],
        "only_second": ["cancel"],
    }


def test_every_fault_is_found_and_outlasts_the_snapshot(tools, save):
    faulty = [
        tool("blank", ""),
        tool("getTide", "Get tide."),
        {"name": "titled", "title": "Harbour dues"},
        tool("twin", "how high the  water stands"),
        tool("wordy", "Words. " * 150),
        tool("a.b", "Dotted"),
        tool("n" * 65, "Lengthy"),
        tool("filter", "Bracketed", **{"page[size]": PORT}),
        tool(
            "loose",
            "Untyped",
            rows={"type": "array"},
            cells={"type": "dict"},
            fine={"type": "array", "items": {}},
        ),
        {"name": "choice", "description": "Either", "inputSchema": {"oneOf": [{"type": "object"}]}},
    ]
    tools("import", save("t.json", HARBOUR + faulty), "--out", "tools.jsonl")
    found = json.loads(tools("check", "tools.jsonl", "--json", "--strict", status=1))
    assert [(fault["kind"], *fault["tools"], fault["detail"]) for fault in found["faults"]] == [
        ("no_description", "blank", "it has none"),
        ("no_description", "getTide", "it only repeats the name"),
        ("no_description", "titled", "it has only a title"),
        ("same_description", "tide_height", "twin", "How high the water stands."),
        ("long_description", "wordy", "1,050 characters"),
        ("name", "a.b", "it holds '.'"),
        ("name", "n" * 65, "65 characters"),
        ("input_name", "filter", "'page[size]'"),
        ("schema", "choice", "`oneOf` stands at the top; the top lacks `type: object`"),
        ("schema", "loose", "rows is an array without `items`; cells has the type 'dict'"),
    ]
    assert "Missing descriptions: 3 (the first 2;" in tools("check", "tools.jsonl", "--show", 2)


def test_the_cost_is_a_quarter_of_the_bytes_and_adds_up_by_server(tools, save):
    found = json.loads(tools("check", save("a.json", HARBOUR[:2]), save("b.json", HARBOUR[2:]), "--json"))
    tokens = found["estimated_tokens"]
    assert tokens["by_tool"]["tide_height"] == 34  # 134 bytes
    assert list(tokens["by_server"]) == ["a", "b"] and sum(tokens["by_server"].values()) == tokens["total"]


def test_a_servers_text_stays_text(tools, save):
    said = tools("check", save("t.json", [tool(name, "[red]Hi[/x] \x1b]0;title\x07") for name in "bc"]))
    assert "[red]Hi[/x]" in said and "\x1b" not in said


def test_one_tool_and_tools_without_words(tools, save):
    for names in (["a"], ["_", "__"]):
        assert "confused: 0" in tools("check", save("t.json", [{"name": name} for name in names]))


def test_copies_make_few_pairs():
    copies = (Tool(tool_id=f"s{n}__sail", name="sail", metadata={"original_id": "sail"}) for n in range(300))
    pairs = Likeness(Catalog(copies)).pairs()
    assert 300 <= len(pairs) <= NEAREST * 300 and {pair.similarity for pair in pairs} == {1}


def test_known_twins_in_real_lists(tools, catalogs):
    found = json.loads(tools("check", catalogs / "filesystem.json", catalogs / "git.json", "--json"))
    pairs = {(pair["first"], pair["second"]) for pair in found["pairs"]}
    assert {("read_file", "read_text_file"), ("list_directory", "list_directory_with_sizes")} <= pairs
    assert ("git_commit", "read_file") not in pairs and len(pairs) < 2 * found["tools"]
