from pathlib import Path

import pytest

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.readers.folder import challenges_in, load_files
from sage_bench.datasets.tool import Tool
from sage_bench.errors import UserError

TOOLS = [{"name": "a"}, {"name": "b"}]
SAMPLE = {"instruction": "Go", "tools": ["a"]}


def bundled():
    return Catalog([Tool(tool_id="bundled")])


@pytest.mark.parametrize(
    ("samples", "catalog", "source"),
    [
        ("planning.jsonl", "tools.jsonl", "."),
        ("planning/travel.jsonl", "tools/travel.jsonl", "."),
        ("planning/travel.jsonl", "tools/travel.jsonl", "planning/travel.jsonl"),
        ("splits/task_planning.jsonl", "tool_catalog.jsonl", "."),
        ("splits/task_planning.jsonl", "tool_catalog.jsonl", "splits"),
        ("task_planning/test.jsonl", "task_planning/tools.json", "."),
        ("task_planning/test.jsonl", "task_planning/tools.jsonl", "task_planning"),
        ("mine/test.jsonl", "mine/tools.json", "mine"),
        ("mine.json", "tools.json", "mine.json"),
    ],
)
def test_layouts(write, tmp_path, samples, catalog, source):
    write(samples, [SAMPLE])
    write(catalog, TOOLS)
    corpus = load_files("planning", tmp_path / source, fallback=bundled)
    assert (corpus.catalog.ids, [record.gold_tools for record in corpus.records]) == (["a", "b"], [["a"]])


def test_file_names_give_splits_and_challenges(write, tmp_path):
    for split in ("train", "dev", "test"):
        write(f"timing_judgment/{split}.jsonl", [{"message": "Hi", "should_call_tool": False}])
    corpus = load_files("timing", tmp_path, fallback=bundled)
    assert sorted(record.split for record in corpus.records) == ["dev", "test", "train"]
    assert corpus.catalog.ids == ["bundled"]
    assert challenges_in(tmp_path) == challenges_in(tmp_path / "timing_judgment") == ["timing"]
    with pytest.raises(UserError, match="no planning.jsonl .* samples for timing"):
        load_files("planning", tmp_path)


def test_a_named_catalogue_wins(write):
    write("tools.json", TOOLS)
    corpus = load_files("tool_selection", write("r.jsonl", [SAMPLE]), write("other.json", TOOLS[:1]))
    assert corpus.catalog.ids == ["a"]


def test_without_a_catalogue_the_error_names_the_option(write):
    with pytest.raises(UserError, match="line 1, field 'tools'.*-T catalog="):
        load_files("tool_selection", write("r.jsonl", [SAMPLE]), fallback=bundled)


def test_samples_that_define_their_tools_get_no_others(write):
    path = write("r.jsonl", [{"instruction": "Go", "tools": TOOLS, "ground_truth": ["a"]}])
    assert load_files("tool_selection", path, fallback=bundled).catalog.ids == ["a", "b"]


@pytest.mark.parametrize(
    ("rival", "message"), [("tools.jsonl", "two catalogues"), ("planning/x.jsonl", "Both")]
)
def test_an_ambiguous_folder_is_refused(write, tmp_path, rival, message):
    write("planning.jsonl", [SAMPLE])
    write("tools.json", TOOLS)
    write(rival, TOOLS)
    with pytest.raises(UserError, match=message):
        load_files("planning", tmp_path)


def test_the_examples_load():
    corpus = load_files("tool_selection", Path(__file__).parents[3] / "examples" / "requests.csv")
    assert {tool for record in corpus.records for tool in record.gold_tools} == set(corpus.catalog.ids)
