import sys

import pytest

from sage_bench.datasets.sources.loaders import toolace
from sage_bench.datasets.sources.registry import load_source
from sage_bench.errors import UserError
from support.toolace import write_toolace


@pytest.fixture
def supplied(tmp_path, monkeypatch):
    monkeypatch.setenv("SAGE_BENCH_DATA", str(tmp_path))
    return write_toolace(tmp_path)


def test_selection_reads_the_longest_name_and_counts_what_it_cannot_read(supplied):
    corpus = load_source("toolace", "tool_selection")
    assert {record.sample_id: record.gold_tools for record in corpus.records} == {
        "toolace_0": ["Tide Table (UK)", "moon/phase"],
        "toolace_1": ["Tide Table"],
    }
    assert [(p.type, p.required) for p in corpus.catalog["Tide Table"].inputs] == [
        ("string", True),
        ("integer", False),
    ]
    assert corpus.left_out == {
        "the first reply is no call": 2,
        "the reply is missing, or is a call that cannot be read": 2,
        "its tools are not a JSON array of functions": 2,
        "not a dialogue that a user opens": 1,
    }


def test_timing_has_a_record_for_each_user_turn(supplied):
    records = sorted(load_source("toolace", "timing").records, key=lambda record: record.sample_id)
    first, second, _, _, without_tools = records
    assert [record.ground_truth.action for record in records] == ["call", None, "call", None, None]
    assert first.ground_truth.calls[0].arguments == {"port": "Whitby (N. Yorks)", "days": 2}
    assert [turn.content for turn in first.history] == ["The current time is 2024-03-09 08:00:00."]
    assert [turn.role for turn in second.history] == ["system", "user", "assistant", "tool", "assistant"]
    assert second.group == first.group and not second.ground_truth.should_call_tool
    assert without_tools.candidate_tools == []


def test_hugging_face_datasets_gives_the_same_corpus(supplied, tmp_path, monkeypatch):
    config = pytest.importorskip("datasets.config")
    expected = load_source("toolace", "timing")
    monkeypatch.delenv("SAGE_BENCH_DATA")
    monkeypatch.setattr(config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(config, "HF_DATASETS_CACHE", tmp_path / "hub")
    monkeypatch.setattr(toolace, "REPOSITORY", str(supplied.parent))
    assert load_source("toolace", "timing").fingerprint == expected.fingerprint


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.delenv("SAGE_BENCH_DATA", raising=False)
    monkeypatch.setitem(sys.modules, "datasets", None)
    with pytest.raises(UserError, match=r"sage-bench\[local\]"):
        load_source("toolace", "timing")


def test_a_byte_order_mark_changes_nothing(supplied):
    expected = load_source("toolace", "timing").fingerprint
    supplied.write_bytes(b"\xef\xbb\xbf" + supplied.read_bytes() + b"\r\n")
    assert load_source("toolace", "timing").fingerprint == expected


@pytest.mark.parametrize(
    ("text", "fault"), [('[{"system": ', "line 1"), ("{}", "array of dialogues"), ("[1]", "gives a sample")]
)
def test_a_wrong_file_is_named(supplied, text, fault):
    supplied.write_text(text)
    with pytest.raises(UserError, match=rf"data\.json.*{fault}"):
        load_source("toolace", "timing")
