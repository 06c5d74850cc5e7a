"""Gold that lists several tools for one need."""

import pytest

from sage_bench.datasets.load import load_corpus
from sage_bench.datasets.readers.files import write_jsonl
from sage_bench.datasets.worlds.gold_calls import gold_steps
from sage_bench.errors import UserError

NEEDS = [["read_file", "read_text_file"], ["git_log"]]
TOOLS = [
    {"name": name, "description": "A tool."} for name in ("read_file", "read_text_file", "git_log", "a or b")
]
STEPS = [{"tool_id": "read_file", "alternatives": ["read_text_file"]}, "git_log"]


def only_record(write, challenge, name, content):
    (record,) = load_corpus(challenge, str(write(name, content)), str(write("tools.json", TOOLS))).records
    return record


@pytest.mark.parametrize(
    ("challenge", "name", "content"),
    [
        (
            "tool_selection",
            "a.jsonl",
            [{"instruction": "Go", "ground_truth": {"top_k": [NEEDS[0], "git_log"]}}],
        ),
        ("tool_selection", "a.jsonl", [{"instruction": "Go", "tools": [*NEEDS, NEEDS[0][::-1]]}]),
        ("tool_selection", "a.jsonl", [{"instruction": "Go", "calls": STEPS}]),
        ("tool_selection", "a.csv", "instruction,tools\nGo,read_file OR read_text_file; git_log\n"),
        (
            "timing",
            "a.csv",
            "instruction,should_call_tool,tools\nGo,true,read_file or read_text_file; git_log\n",
        ),
        ("planning", "a.jsonl", [{"instruction": "Go", "plan_steps": STEPS}]),
        ("planning", "a.csv", "instruction,tools\nGo,read_file or read_text_file; git_log\n"),
    ],
)
def test_every_layout_gives_the_same_needs_and_is_written_back_whole(
    write, tmp_path, challenge, name, content
):
    record = only_record(write, challenge, name, content)
    assert record.needs == [step.need for step in gold_steps(record)] == NEEDS
    assert record.gold_tools == ["read_file", "git_log"]
    write_jsonl(tmp_path / "out.jsonl", [record])
    assert only_record(write, challenge, "again.jsonl", (tmp_path / "out.jsonl").read_text()) == record


def test_a_name_in_a_list_is_never_split(write):
    record = only_record(write, "tool_selection", "a.jsonl", [{"instruction": "Go", "tools": ["a or b"]}])
    assert record.needs == [["a or b"]]


def test_an_unknown_alternative_is_named(write):
    with pytest.raises(UserError, match="line 2.*gold tool 'read_txt_file'"):
        only_record(write, "tool_selection", "a.csv", "instruction,tools\nGo,read_file or read_txt_file\n")


@pytest.mark.parametrize(
    ("challenge", "gold"),
    [
        ("tool_selection", {"tools": NEEDS}),
        ("timing", {"should_call_tool": True, "calls": STEPS}),
        ("planning", {"plan_steps": STEPS}),
    ],
)
def test_one_tool_of_each_need_among_the_candidates_is_enough(write, challenge, gold):
    def offering(*tools):
        return only_record(
            write, challenge, "a.jsonl", [{"instruction": "Go", "candidate_tools": tools, **gold}]
        )

    record = offering("git_log", "read_text_file")
    assert (record.needs, record.gold_tools) == (NEEDS, ["read_text_file", "git_log"])
    with pytest.raises(UserError, match="'read_file' is not among them"):
        offering("git_log")
