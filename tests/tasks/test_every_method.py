"""Every method, on every source, through real Inspect runs."""

import json

import pytest

from sage_bench.datasets.agent_requests import load_mixed
from sage_bench.datasets.load import challenges_of, load_corpus, select_split
from sage_bench.datasets.readers.files import write_jsonl
from sage_bench.datasets.sources.registry import SOURCES
from sage_bench.scorers.correctness import is_right
from sage_bench.solvers.registry import METHODS, choose_method
from sage_bench.tasks.agent import agent
from sage_bench.tasks.declared import MODEL_HEADLINES
from sage_bench.tasks.planning import planning
from sage_bench.tasks.timing import timing
from sage_bench.tasks.tool_selection import tool_selection
from support.models import answering, results, run, saying, scores, scripted
from support.oracle import oracle, shown_tools
from support.toolace import write_toolace

TASKS = {"tool_selection": tool_selection, "timing": timing, "planning": planning}


def last_shown_tool():
    return answering(lambda prompt: shown_tools(prompt)[-1:])


@pytest.fixture
def sliced(request, tmp_path, monkeypatch):
    """Writes a few samples of a source, with the tools that they name, so that little has to be encoded."""

    def write(challenge, source):
        if source == "toolace":
            write_toolace(tmp_path)
            monkeypatch.setenv("SAGE_BENCH_DATA", str(tmp_path))
        elif source != "sage":
            request.getfixturevalue("public_data")
        corpus = load_corpus(challenge, source)
        records = corpus.records[:4]
        if challenge == "timing":
            # Too few to fit a classifier on, which then learns from the bundled train split.
            records = [record.model_copy(update={"split": "test"}) for record in records]
        named = {i for record in records for i in (*record.accepted_tools, *(record.candidate_tools or ()))}
        tools = [corpus.catalog[i] for i in named | set(corpus.catalog.ids[:12])]
        write_jsonl(tmp_path / "slice" / "tools.jsonl", tools)
        write_jsonl(tmp_path / "slice" / f"{challenge}.jsonl", records)
        return str(tmp_path / "slice")

    (tmp_path / "slice").mkdir()
    return write


@pytest.mark.parametrize(
    ("challenge", "name"),
    [(challenge, name) for name in ("sage", *SOURCES) for challenge in challenges_of(name)],
)
def test_every_method_runs_on_every_source(sliced, challenge, name):
    source = sliced(challenge, name)
    corpus = load_corpus(challenge, source)
    records = {record.sample_id: record for record in corpus.records}
    for method in METHODS[challenge]:
        model = last_shown_tool() if choose_method(challenge, method).max_model_calls(30) else "none"
        log = run(TASKS[challenge](method=method, source=source, split="all"), model, limit=2)
        assert log.results.completed_samples == 2, method
        right = [is_right(records[i], json.loads(score.answer)) for i, score in scores(log).items()]
        assert results(log)[MODEL_HEADLINES[challenge]] == sum(right) / 2, method
        for sample_id, score in scores(log).items():
            answer = json.loads(score.answer)
            if challenge == "timing":
                assert type(answer) is bool or score.value["unparsed"], (method, sample_id)
            else:
                assert set(answer) <= set(corpus.catalog.ids), (method, sample_id)
                assert answer or choose_method(challenge, method).max_model_calls(30), (method, sample_id)


@pytest.mark.parametrize("candidates", ["sample", 7])
def test_every_selection_method_ranks_all_of_a_small_pool_and_nothing_else(sliced, candidates):
    source = sliced("tool_selection", "sage")
    records = load_corpus("tool_selection", source).records
    everything_shown = scripted(
        lambda messages, tools: (
            [(tools[0].name, {})] if tools else json.dumps(["not_offered", *shown_tools(messages[-1].text)])
        )
    )
    pools = {record.sample_id: set() for record in records}
    for method in METHODS["tool_selection"]:
        task = tool_selection(method=method, source=source, split="all", candidates=candidates, top_k=20)
        for sample_id, score in scores(run(task, everything_shown, limit=2)).items():
            pools[sample_id].add(frozenset(json.loads(score.answer)))
            assert score.value["complete_at_k"] == 1, method
    for record in records[:2]:
        (pool,) = pools[record.sample_id]
        assert pool == set(record.candidate_tools) if candidates == "sample" else len(pool) == 7


@pytest.mark.parametrize(
    ("challenge", "method", "arguments"),
    [
        ("tool_selection", "llm", {}),
        ("tool_selection", "gorilla", {"candidates": "sample"}),
        ("tool_selection", "dfsdt", {"candidates": "sample"}),
        ("tool_selection", "two_stage", {"candidates": "sample", "options": {"rerank": "llm"}}),
        ("timing", "llm", {}),
        ("timing", "native", {}),
        ("timing", "hybrid", {"options": {"threshold": 1}}),
        ("planning", "llm", {}),
        ("planning", "hierarchical", {"options": {"use_model": True}}),
        ("planning", "react", {}),
        ("planning", "react", {"candidates": "catalog"}),
        ("planning", "tot", {}),
    ],
)
def test_a_model_that_knows_the_answers_scores_everything(challenge, method, arguments):
    corpus = load_corpus(challenge)
    model = oracle(select_split(corpus, "dev"), corpus.catalog)
    found = results(run(TASKS[challenge](method=method, split="dev", **arguments), model, limit=4))
    assert (found[MODEL_HEADLINES[challenge]], found["unparsed"]) == (1, 0)


def test_an_agent_that_knows_the_answers_succeeds():
    corpus = load_mixed("sage")
    log = run(agent(split="dev"), oracle(select_split(corpus, "dev"), corpus.catalog), limit=24)
    assert results(log)["success"] == 1
    assert {score.metadata["challenge"] for score in scores(log).values()} == set(TASKS)


@pytest.mark.parametrize("challenge", TASKS)
def test_a_model_that_babbles_scores_nothing(challenge):
    log = run(TASKS[challenge](method="llm", split="dev"), saying("Well, no matter; the moon hums."), limit=4)
    assert (results(log)[MODEL_HEADLINES[challenge]], results(log)["unparsed"]) == (0, 1)
    assert {score.metadata["cause"] for score in scores(log).values()} == {"unparsed"}
