import pytest

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.readers.samples import load_samples
from sage_bench.datasets.tool import Tool
from sage_bench.errors import UserError

CATALOG = Catalog(Tool(tool_id=name) for name in ("a", "b", "c", "tide_get"))
CLEAN = 'instruction,tools\nMarée à Brest ?,a\n"Pack, then ship",b;c\n'


def plan(*steps):
    return {"instruction": "Go", "ground_truth": {"plan_steps": [{"tool_id": "a", **step} for step in steps]}}


def dependencies(record):
    return [(step.step_id, step.depends_on) for step in record.ground_truth.plan_steps]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("r.csv", CLEAN),
        ("r.txt", CLEAN),
        ("r.csv", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("r.csv", "\n" + CLEAN.replace("\n", "\n\n,\n")),
        ("r.csv", "Requests,\nExported in May\n\n" + CLEAN),
        ("r.csv", 'sep=;\ninstruction;tools\nMarée à Brest ?;a\nPack, then ship;"b;c"'),
        ("r.tsv", "Instruction \t TOOLS\t\nMarée à Brest ?\ta\t\nPack, then ship\tb, c\t"),
        ("r.csv", "tools, query\na, Marée à Brest ?\n\"['b', 'c']\", \"Pack, then ship\""),
        (
            "r.json",
            [
                {"instruction": "Marée à Brest ?", "tools": "a"},
                {"query": "Pack, then ship", "tools": ["b", "c"]},
            ],
        ),
        (
            "r.json",
            {
                "samples": [
                    {"message": "Marée à Brest ?", "tool": "a"},
                    {"prompt": "Pack, then ship", "top_k": "b|c"},
                ]
            },
        ),
    ],
)
def test_a_file_as_people_save_it(write, name, content):
    records = load_samples(write(name, content), "tool_selection", CATALOG)
    assert [(r.sample_id, r.split, r.instruction, r.gold_tools, r.metadata) for r in records] == [
        ("r_000001", "test", "Marée à Brest ?", ["a"], {}),
        ("r_000002", "test", "Pack, then ship", ["b", "c"], {}),
    ]


def test_words_for_true_and_false(write):
    rows = "".join(f"Hi,{word}\n" for word in ["TRUE", "Yes", " 1 ", "y", "FALSE", "No", "0", "n"])
    records = load_samples(write("r.csv", "Instruction,Should call tool\n" + rows), "timing")
    assert [record.ground_truth.should_call_tool for record in records] == [True] * 4 + [False] * 4


def test_optional_and_unknown_columns(write):
    text = "id,instruction,tools,Split,tags,candidates,owner\n7,Go,a,Validation,x;y,a;b,ops"
    (record,) = load_samples(write("r.csv", text), "tool_selection", CATALOG)
    assert (record.sample_id, record.split, record.tags) == ("7", "dev", ["x", "y"])
    assert (record.candidate_tools, record.metadata) == (["a", "b"], {"owner": "ops"})


def test_a_sample_may_define_its_tools(write):
    entry = {
        "instruction": "Go",
        "tools": [{"type": "function", "function": {"name": "z"}}],
        "ground_truth": ["z"],
    }
    (record,) = load_samples(write("r.jsonl", [entry]), "tool_selection", CATALOG)
    assert (record.tools[0].tool_id, record.candidate_tools, record.gold_tools) == ("z", ["z"], ["z"])


def test_the_originals_nested_plan_is_a_chain_and_its_context_is_set_aside(write):
    entry = plan({"step_id": 1}, {"step_id": 2, "tool_id": "b"})
    entry["ground_truth"] |= {"tool_sequence": ["a", "b"], "success_criteria": "done"}
    entry |= {"task_type": "task_planning", "context": "2 steps", "split": "dev", "metadata": {"tags": ["t"]}}
    (record,) = load_samples(write("task_planning.jsonl", [entry]), "planning", CATALOG)
    assert dependencies(record) == [(1, []), (2, [1])]
    assert (record.instruction, record.history, record.metadata["context"]) == ("Go", [], "2 steps")
    assert (record.split, record.tags, record.ground_truth.metadata) == (
        "dev",
        ["t"],
        {"success_criteria": "done"},
    )


def test_the_originals_flat_plan(write):
    steps = [{"step_id": n, "tool_id": tool, "depends_on": [0] if n else []} for n, tool in enumerate("abc")]
    entry = {"instruction": "Go", "available_tools": list("cba"), "tool_sequence": list("abc")}
    converted = {"ground_truth": {"plan_steps": list("abc"), "tool_sequence": list("abc")}}
    entry["ground_truth_steps"] = steps
    for record in load_samples(write("train.jsonl", [entry, entry | converted]), "planning", CATALOG):
        assert (record.split, record.candidate_tools) == ("train", list("cba"))
        assert dependencies(record) == [(1, []), (2, [1]), (3, [1])]


def test_the_originals_timing_layouts(write):
    truth = {"should_call_tool": False, "direct_answer": "4"}
    nested = {"instruction": "2+2?", "ground_truth": truth | {"reasoning_chain": "Easy.\nNo tool."}}
    flat = {"message": "2+2?", **truth, "context": {}, "reasoning_chain": ["Easy.", "No tool."]}
    converted = {**nested, "message": "2+2?", **truth, "reasoning": "Easy.\nNo tool."}
    for record in load_samples(write("dev.jsonl", [nested, flat, converted]), "timing"):
        assert (record.instruction, record.split) == ("2+2?", "dev")
        assert record.ground_truth.model_dump(exclude_defaults=True) == truth | {
            "reasoning": "Easy.\nNo tool."
        }


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (plan({}, {}, {}), [(1, []), (2, [1]), (3, [2])]),
        (plan({"depends_on": []}, {"depends_on": []}), [(1, []), (2, [])]),
        (plan({}, {}, {"depends_on": [1, 2]}), [(1, []), (2, []), (3, [1, 2])]),
        (plan({"depends_on": [2]}, {}, {}), [(2, []), (1, [2]), (3, [])]),
        (plan({}, {"depends_on": [], "arguments": {"x": "$1.y"}}), [(1, []), (2, [1])]),
    ],
)
def test_dependencies_are_spelled_out(write, entry, expected):
    (record,) = load_samples(write("r.jsonl", [entry]), "planning")
    assert dependencies(record) == expected


@pytest.mark.parametrize(
    ("challenge", "entry", "message"),
    [
        ("planning", plan({"depends_on": [2]}, {"depends_on": [1]}), "depends_on': the steps form a cycle"),
        ("planning", plan({}, {"depends_on": [5]}), r"plan_steps\[1\].depends_on': the plan has no step 5"),
        ("planning", plan({"arguments": {"x": "$3.y"}}), "arguments': the plan has no step 3"),
        ("planning", plan({"step_id": 1}, {"step_id": 1}), "step 1 occurs twice"),
        ("planning", plan({"step_id": 2}, {"step_id": 1}), "not listed by `step_id`"),
        ("planning", plan(), "this one has 0"),
        ("planning", plan({}) | {"tool_sequence": ["b"]}, "tool_sequence': its tools disagree"),
        ("planning", plan({"tool_id": "z"}), "plan_steps': the gold tool 'z' is not in the catalogue"),
        ("timing", {"should_call_tool": True, "action": "ask"}, "'action': 'ask' disagrees"),
        ("timing", {"should_call_tool": "maybe"}, "'should_call_tool'.*'maybe'"),
        ("timing", {"should_call_tool": True, "ground_truth": {"should_call_tool": False}}, "disagrees"),
        ("timing", {"should_call_tool": False, "tools": ["a"]}, "belong in `candidate_tools`"),
        ("timing", {"metadata": {"should_call_tool": True}}, "'should_call_tool': it is missing"),
        ("timing", {"task_type": "tool_selection"}, "a sample for tool_selection"),
        ("tool_selection", {"tools": ["a"], "candidate_tools": ["b"]}, "'a' is not among them"),
        (
            "tool_selection",
            {"tools": ["a"], "candidate_tools": ["a", "z"]},
            "'candidate_tools': the tool 'z'",
        ),
        ("tool_selection", {"ground_truth": {"top_k": []}}, "'ground_truth.top_k': no gold tool"),
        ("tool_selection", {"tools": ["a"], "instruction": " "}, "'instruction'"),
        ("tool_selection", {"tools": ["a"], "split": "holdout"}, "'split'.*'holdout'"),
    ],
)
def test_a_faulty_sample_is_named(write, challenge, entry, message):
    with pytest.raises(UserError, match=rf"r\.jsonl, line 1, field .*{message}"):
        load_samples(write("r.jsonl", [{"instruction": "Go"} | entry]), challenge, CATALOG)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('Title\ninstruction,tools\n"two\nlines",a\n\nGo,Tide_Get', "line 6, field 'tools'.*mean 'tide_get'"),
        ("id,instruction,tools\n1,Go,a\n1,Stop,b", "line 3, field 'sample_id'.*first is at .*line 2"),
        ("instruction,tools\nPack, then ship,a", "line 2: 'a' stands under no column"),
        ("instruction;tools;\nGo;a;b", "line 2: 'b' stands under no column"),
        ('instruction,tools\n"Go,a\nStop,b', "line 2: this is not valid CSV"),
        ("instruction,tools,tools\nGo,a,b", "line 1: the column 'tools' occurs twice"),
        ("instruction,tools\nGo,", "line 2, field 'tools': no gold tool"),
        ("instruction,tools\n", "line 1: the file holds no samples"),
        ("Go,a\n", "line 1: no header .*`instruction` and `tools`"),
        (CLEAN.encode("utf-16"), "line 1: this is not UTF-8"),
    ],
)
def test_a_faulty_table_is_named(write, text, message):
    with pytest.raises(UserError, match=rf"r\.csv, {message}"):
        load_samples(write("r.csv", text), "tool_selection", CATALOG)
