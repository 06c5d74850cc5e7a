"""LiveMCPBench, ETOM, RestBench and NESTFUL, on the real files."""

import re
from collections import Counter
from functools import cache

import bm25s
import numpy as np
import pytest
import Stemmer

from sage_bench.datasets.export import export
from sage_bench.datasets.records import reference
from sage_bench.datasets.sources.download import licence_text
from sage_bench.datasets.sources.loaders import etom
from sage_bench.datasets.sources.registry import load_source
from sage_bench.datasets.worlds.episode import Episode
from sage_bench.datasets.worlds.gold_calls import resolved
from sage_bench.datasets.worlds.simulator import Simulator
from sage_bench.errors import UserError
from sage_bench.scorers.conduct.episodes import first_failure
from sage_bench.solvers import retriever

# Rows, then any, recall and nDCG@10 in per cent, from a reading of the files that shares no code with ours.
REFERENCE = {
    ("etom", "level_1"): (781, 98.7, 98.7, 94.0),
    ("etom", "level_2"): (772, 91.5, 91.5, 86.3),
    ("etom", "level_3"): (327, 99.4, 88.5, 90.8),
    ("etom", "level_4"): (103, 88.3, 49.4, 57.6),
    ("livemcpbench", ""): (90, 61.1, 38.1, 36.8),
    ("restbench", ""): (155, 81.3, 51.6, 54.4),
}


def tokens(texts):
    return bm25s.tokenize(texts, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)


def text_of(tool):
    name = re.sub(r"_|(?<=[a-z0-9])(?=[A-Z])", " ", tool.name)
    # Spotify describes its inputs only inside their schemas. Those texts cost bm25s one to two points of
    # nDCG, in a direct reading of the files too, and only a reading without them comes near the reference.
    described = tool.family != "spotify"
    inputs = (f"{p.name.replace('_', ' ')} {p.description if described else ''}" for p in tool.inputs)
    return " ".join([name, tool.description, *inputs])


@cache
def index_of(catalog):
    texts = list(map(text_of, catalog))
    index = bm25s.BM25()
    index.index(tokens(texts), show_progress=False)
    return index


def scores(ranking, needs):
    """A need earns its gain once, at its best tool."""
    ranks = [next((at for at, tool in enumerate(ranking) if tool in need), np.inf) for need in needs]
    gain, ideal = (sum(1 / np.log2(at + 2) for at in each) for each in (set(ranks), range(len(needs))))
    return min(ranks) < 5, np.mean(np.array(ranks) < 5), gain / ideal


def by_id(corpus):
    return {record.sample_id: record for record in corpus.records}


@pytest.mark.parametrize(("name", "category"), REFERENCE)
def test_bm25s_gives_the_reference_scores(corpus_of, name, category):
    corpus = corpus_of(name, "tool_selection")
    records = [record for record in corpus.records if category in ("", record.category)]
    rankings, _ = index_of(corpus.catalog).retrieve(
        tokens([record.instruction for record in records]), corpus.catalog.ids, k=10, show_progress=False
    )
    found = np.mean([scores(ranking, r.needs) for ranking, r in zip(rankings, records, strict=True)], axis=0)
    rows, *expected = REFERENCE[name, category]
    assert len(records) == rows
    assert list(100 * found) == pytest.approx(expected, abs=1)


@pytest.mark.parametrize(
    ("name", "challenge", "reads"),
    [("livemcpbench", "tool_selection", 44), ("restbench", "planning", 77), ("nestful", "planning", 39)],
)
def test_a_tool_only_reads_where_its_source_says_so(corpus_of, name, challenge, reads):
    assert sum(tool.effect == "read" for tool in corpus_of(name, challenge).catalog) == reads


def test_livemcpbench_accepts_a_name_on_any_server_and_keeps_no_launch_command(corpus_of):
    corpus = corpus_of("livemcpbench", "tool_selection")
    for need in (need for record in corpus.records for need in record.needs):
        bare = need[0].partition("::")[2]
        assert need == [tool_id for tool_id in corpus.catalog.ids if tool_id.endswith(f"::{bare}")]
    assert "bing-cn-mcp::bing_search" in corpus.catalog
    assert not any(each.metadata for each in (*corpus.catalog, *corpus.records))


def test_etom_keeps_equivalent_tools_and_every_edge(corpus_of):
    one_call = [r for r in corpus_of("etom", "tool_selection").records if r.category == "level_2"]
    assert {len(record.needs) for record in one_call} == {1}
    assert sum(len(record.accepted_tools) > 1 for record in one_call) == 166
    steps = [
        (r.category, s) for r in corpus_of("etom", "planning").records for s in r.ground_truth.plan_steps
    ]
    assert Counter(level for level, s in steps for _ in s.depends_on) == {"level_3": 208, "level_4": 275}
    assert Counter(level for level, s in steps if s.alternatives) == {"level_4": 47}


def test_an_etom_step_follows_the_later_one_that_it_depends_on():
    gold = [("book", [2]), ("pay", [0]), ("search", [])]
    plan = etom._plan([[{"tool_id": tool_id, "dependencies": after}] for tool_id, after in gold])
    assert [(s.tool_id, s.depends_on) for s in plan] == [("search", []), ("book", [1]), ("pay", [2])]


def test_a_question_mark_does_not_give_etoms_timing_away(corpus_of):
    records = corpus_of("etom", "timing").records
    forms = Counter((r.instruction.endswith("?"), r.ground_truth.should_call_tool) for r in records)
    assert forms == {(True, True): 188, (True, False): 88, (False, False): 3}


def test_etoms_licence_comes_from_its_readme(corpus_of):
    corpus_of("etom", "planning")
    assert "licensed under the MIT License" in licence_text("etom")


def test_a_restbench_solution_is_a_chain_of_operation_ids(corpus_of, caplog):
    corpus_of("restbench", "planning")
    record = by_id(load_source("restbench", "planning"))["restbench_tmdb_0"]
    assert [(step.tool_id, step.depends_on) for step in record.ground_truth.plan_steps] == [
        ("GET_search-person", []),
        ("GET_person-person_id-movie_credits", [1]),
    ]
    assert len(record.candidate_tools) == 54 and not caplog.messages


def test_nestful_references_become_ours_and_give_the_dependencies(corpus_of):
    corpus = corpus_of("nestful", "planning")
    steps = by_id(corpus)["nestful_executable_0"].ground_truth.plan_steps
    assert [step.depends_on for step in steps] == [[], [], [1, 2], [], [4]]
    assert steps[2].arguments["destinationSkyId"] == "$2.skyId" and steps[2].arguments["date"] == "2024-08-15"
    for steps in (record.ground_truth.plan_steps for record in corpus.records):
        assert any(step.depends_on for step in steps)
        for step in (step for step in steps if step.arguments is not None):
            links = [link for value in step.arguments.values() if (link := reference(value))]
            assert {earlier for earlier, _ in links} == set(step.depends_on)
            assert step.arguments.keys() <= {p.name for p in corpus.catalog[step.tool_id].inputs}


def test_nestful_says_why_a_step_has_no_arguments(corpus_of):
    steps = [step for r in corpus_of("nestful", "planning").records for step in r.ground_truth.plan_steps]
    assert Counter(step.metadata["arguments_left_out"] for step in steps if step.arguments is None) == {
        "they do not fit the tool's schema": 81,
        "a reference is not to one whole output": 36,
        "a reference is to an undeclared output": 29,
        "an output does not fit the input that it feeds": 52,
    }


@pytest.mark.parametrize(
    ("name", "challenge"), [("nestful", "planning"), ("etom", "planning"), ("etom", "tool_selection")]
)
def test_requests_for_the_same_several_tools_share_a_split(corpus_of, name, challenge):
    records = [record for record in corpus_of(name, challenge).records if len(record.needs) > 1]
    splits = {(frozenset(record.gold_tools), record.split) for record in records}
    assert len(splits) == len(dict(splits)) < len(records)


@pytest.mark.parametrize("name", ["livemcpbench", "restbench"])
def test_the_router_is_not_fitted_on_an_export_of_a_test_only_source(corpus_of, name, tmp_path):
    corpus = corpus_of(name, "tool_selection")
    export([corpus], tmp_path, "")
    with pytest.raises(UserError, match=f"Nothing is fitted on {name}"):
        retriever("router", corpus.catalog, train=tmp_path / "tool_selection.jsonl")


@pytest.mark.parametrize("seed", range(5))
def test_the_simulator_accepts_every_nestful_call_that_has_arguments(corpus_of, seed):
    corpus = corpus_of("nestful", "planning")
    for record in corpus.records:
        simulator, done = Simulator(corpus.catalog, record.instruction, seed), {}
        for step in record.ground_truth.plan_steps:
            tool = corpus.catalog[step.tool_id]
            if step.arguments is None:
                tool = tool.model_copy(update={"inputs": []})
            done[step.step_id] = simulator.call(tool, resolved(step.arguments or {}, done))
        episode = Episode(outcomes=simulator.outcomes, reply="Done.")
        assert first_failure(episode, record, corpus.catalog) is None, record.sample_id
