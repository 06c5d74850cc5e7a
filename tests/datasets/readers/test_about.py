"""`about`, the tool whose input is missing where the right action is to ask."""

import pytest

from sage_bench.datasets.load import load_corpus

TOOLS = [{"name": "book_table", "description": "Books a table."}]


def load(write, *samples):
    rows = [{"instruction": "Book it", **sample} for sample in samples]
    return load_corpus("timing", str(write("asks.jsonl", rows)), str(write("tools.json", TOOLS))).records


def test_it_is_read_beside_the_request_or_in_the_gold(write, caplog):
    truth = {"action": "Ask", "about": "book_table"}
    records = load(write, truth, {"ground_truth": truth})
    assert [record.ground_truth.about for record in records] == ["book_table"] * 2
    assert not caplog.text


def test_a_tool_that_does_not_exist_is_named_once(write, caplog):
    records = load(write, *({"action": "ask", "about": about} for about in ("book_tabel", "the date")))
    assert [record.ground_truth.about for record in records] == [None, None]
    assert records[1].ground_truth.metadata == {"about": "the date"}
    (warning,) = caplog.messages
    assert all(part in warning for part in ("asks.jsonl", "line 1", "about", "1 more", "mean 'book_table'"))


@pytest.mark.parametrize(("action", "about"), [("answer", "dining"), ("call", "food"), ("ask", ["date"])])
def test_another_use_of_the_field_stays_metadata(write, caplog, action, about):
    truth = {"action": action, "about": about}
    flat, nested = load(write, truth, {"ground_truth": truth})
    assert flat.metadata == nested.ground_truth.metadata == {"about": about}
    assert flat.ground_truth.about is nested.ground_truth.about is None
    assert not caplog.text
