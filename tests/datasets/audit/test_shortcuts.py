"""Each probe finds a shortcut that is planted in the bundled samples."""

from dataclasses import replace

import pytest

from sage_bench.datasets.audit.findings import wild_apart
from sage_bench.datasets.audit.probes.planning import planning_shortcuts
from sage_bench.datasets.audit.probes.selection import keyword_search, selection_shortcuts
from sage_bench.datasets.audit.probes.timing import timing_shortcuts
from sage_bench.datasets.records import Turn
from sage_bench.solvers import retriever


def planted(corpus, field, value_for):
    records = [record for record in corpus.records if record.split == "train"][:120]
    return replace(corpus, records=[r.model_copy(update={field: value_for(r)}) for r in records])


def statuses(findings):
    return {finding.check: finding.status for finding in findings}


def bm25(catalog):
    index = retriever("bm25", catalog)
    return lambda request, k: [hit.tool_id for hit in index.search(request, k)]


@pytest.mark.parametrize(("ending", "expected"), [("?", ["fail", "fail"]), ("7", ["pass", "fail"])])
def test_a_mark_on_one_timing_class(bundled, ending, expected):
    def request(record):
        return "do so " + (ending if record.ground_truth.should_call_tool else {"?": ".", "7": "x"}[ending])

    corpus = planted(bundled["timing"], "instruction", request)
    assert list(statuses(timing_shortcuts(corpus)).values()) == expected


def test_a_mark_in_the_earlier_turns_of_one_class_is_not_hidden_by_the_other_splits(bundled):
    def marked(record):
        turn = Turn(
            role="assistant", content="Shall I?" if record.ground_truth.should_call_tool else "I see."
        )
        return record.model_copy(update={"instruction": "Go on", "history": [turn]})

    records = bundled["timing"].records
    wild = [marked(record) for record in records if record.split == "wild_dev"]
    corpus = replace(bundled["timing"], records=[*wild, *(r for r in records if r.split == "train")])
    found = statuses(wild_apart(timing_shortcuts, corpus))
    assert {check for check, status in found.items() if status == "fail"} == {
        "wild timing from the style of earlier turns",
        "wild timing from the style of request and turns",
    }


def test_the_gold_in_last_place(bundled):
    def pool(record):
        return sorted(record.candidate_tools, key=record.gold_tools.__contains__)

    found = statuses(selection_shortcuts(planted(bundled["tool_selection"], "candidate_tools", pool)))
    assert found == {
        "selection from position": "fail",
        "selection from centrality": "pass",
        "selection from a model of the pool": "fail",
    }


def test_a_pool_of_the_golds_nearest_neighbours(bundled):
    catalog = bundled["tool_selection"].catalog
    search = bm25(catalog)
    corpus = planted(
        bundled["tool_selection"],
        "candidate_tools",
        lambda r: sorted(search(catalog[r.gold_tools[0]].text, 20)),
    )
    assert statuses(selection_shortcuts(corpus))["selection from centrality"] == "fail"


@pytest.mark.parametrize("echo", [True, False])
def test_requests_that_echo_their_tool_or_say_nothing(bundled, echo):
    catalog = bundled["tool_selection"].catalog
    corpus = planted(
        bundled["tool_selection"],
        "instruction",
        lambda record: catalog[record.gold_tools[0]].description if echo else "Help me.",
    )
    assert keyword_search(corpus, bm25).status == "fail"


def test_a_plan_among_random_tools(bundled):
    strangers = bundled["planning"].catalog.ids[::120]
    corpus = planted(bundled["planning"], "candidate_tools", lambda r: sorted({*r.gold_tools, *strangers}))
    [finding] = planning_shortcuts(corpus)
    assert finding.status == "fail"
