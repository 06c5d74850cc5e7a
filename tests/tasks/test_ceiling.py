"""A tool that a retriever hid is never the model's failure."""

import math

import numpy as np
import pytest
from inspect_ai.model import ModelOutput, ModelUsage
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score

from sage_bench.datasets.families import families
from sage_bench.datasets.load import load_corpus
from sage_bench.datasets.tool import Tool
from sage_bench.errors import UserError
from sage_bench.solvers.posing import Bench
from sage_bench.tasks.planning import planning
from sage_bench.tasks.timing import timing
from sage_bench.tasks.tool_selection import tool_selection
from support import pottery
from support.models import answering, in_turn, only_score, results, run, saying, scores, scripted
from support.oracle import shown_tools

OBLIQUE = {
    "sample_id": "oblique",
    "instruction": "Can I launch the dinghy from Brest, or count on mud?",
    "ground_truth": pottery.NEEDS_TOOL["ground_truth"],
}
TWO_NEEDS = {
    "sample_id": "two",
    "instruction": "Track my parcel, and mind the mud.",
    "tools": ["parcel_track", "tide_get"],
}
WRITES = ("kiln_reserve", "kiln_release", "glaze_order", "parcel_cancel", "notice_post")


@pytest.fixture
def source(tmp_path):
    tools = [
        t.model_copy(update={"effect": "write" if t.tool_id in WRITES else "read"}) for t in pottery.CATALOG
    ]
    return pottery.write_source(
        tmp_path,
        tools,
        timing=[OBLIQUE, pottery.NEEDS_TOOL, pottery.NEEDS_NONE],
        tool_selection=[pottery.SELECTION, TWO_NEEDS],
        planning=[pottery.PLAN],
    )


def tide_caller():
    def reply(messages, tools):
        fits = "Brest" in messages[-1].text and "tide_get" in [tool.name for tool in tools]
        return [("tide_get", {"port": "Brest"})] if fits else "I have no tool for that."

    return scripted(reply)


def test_native_timing_offers_the_needed_tool(source):
    found = results(run(timing("native", source, options={"shortlist": 2}), tide_caller()))
    assert (found["accuracy"], found["ceiling"], found["harm"]) == (1, 1, 0)


def test_an_explicit_retriever_may_hide_it_and_is_blamed(source):
    log = run(timing("native", source, options={"shortlist": 1, "retriever": "bm25"}), tide_caller())
    found = results(log)
    assert [found[name] for name in ("accuracy", "ceiling", "accuracy_under_ceiling")] == [1 / 3, 1 / 3, 1]
    assert scores(log)["oblique"].metadata["cause"] == "not_shortlisted"


@pytest.mark.parametrize(("tool", "harm"), [("parcel_cancel", 1), ("parcel_track", 0), ("tide_get", 0)])
def test_a_right_decision_to_call_can_still_do_harm(source, tool, harm):
    score = only_score(run(timing("native", source), in_turn([(tool, {})]), sample_id="needs_tool"))
    assert (score.value["accuracy"], score.value["harm"]) == (1, harm)


def test_the_timing_pools_are_whole_families_that_do_not_tell_the_class():
    corpus = load_corpus("timing")
    bench = Bench(corpus, corpus.records, pool_size=10)
    pools = [bench.pose(record).tools for record in corpus.records]
    family_of = {tool_id: family for family in families(corpus.catalog) for tool_id in family}
    for record, pool in zip(corpus.records, pools, strict=True):
        ids = {tool.tool_id for tool in pool}
        assert len(ids) == 12 and ids >= {*record.gold_tools, *filter(None, [record.ground_truth.about])}
        assert ids == {member for tool_id in ids for member in family_of[tool_id]}
    words = TfidfVectorizer().fit_transform([" ".join(tool.text for tool in pool) for pool in pools])
    shapes = np.array([[len({t.category for t in p}), sum(t.effect == "read" for t in p)] for p in pools])
    labels = [record.ground_truth.should_call_tool for record in corpus.records]
    groups = [record.group or record.sample_id for record in corpus.records]
    for features in (words, shapes):
        probe = LogisticRegression(C=10)
        found = cross_val_score(
            probe, features, labels, groups=groups, cv=GroupKFold(5), scoring="balanced_accuracy"
        )
        print(f"Balanced accuracy from the pool alone: {found.mean():.3f} of {len(labels)}")
        assert found.mean() < 0.55


@pytest.mark.parametrize(
    ("method", "options"), [("gorilla", {}), ("two_stage", {"rerank": "llm"}), ("dfsdt", {}), ("native", {})]
)
def test_the_ceiling_shows_a_second_tool_that_was_not_shortlisted(source, method, options):
    task = tool_selection(method, source, options={"retriever": "overlap", "shortlist": 2, **options})
    found = scores(run(task, saying("Hm.")))
    assert [(s.value["shortlist_recall"], s.value["ceiling"]) for s in found.values()] == [(1, 1), (1, 0)]
    assert math.isnan(found["two"].value["top1_under_ceiling"])
    assert found["two"].metadata.get("cause") != "not_shortlisted"


def test_a_step_that_was_not_shortlisted_is_not_a_missing_step(source):
    model = answering(lambda prompt: shown_tools(prompt)[:1])
    narrow, whole = (
        only_score(run(planning("llm", source, options={"max_tools": n}), model)) for n in (2, 9)
    )
    assert (narrow.value["ceiling"], narrow.metadata["cause"]) == (0, "not_shortlisted")
    assert whole.value["ceiling"] == 1 and whole.metadata["cause"] != "not_shortlisted"


@pytest.mark.parametrize(("searches", "ceiling"), [(0, 1), (3, 0)])
def test_a_planner_that_searches_is_excused_only_if_it_tried(source, searches, ceiling):
    model = in_turn(*[[("search_tools", {"query": "parcel tide notice"})]] * searches, "I give up.")
    assert (
        only_score(run(planning("react", source, options={"max_tools": 2}), model)).value["ceiling"]
        == ceiling
    )


def test_a_method_with_no_model_has_no_ceiling(source):
    assert "ceiling" not in results(run(tool_selection("bm25", source)))


@pytest.mark.parametrize(
    ("reply", "top1", "cause"),
    [
        ([("parcel_track", {"parcel_id": "P-1182"})], 1, None),
        ([("parcel_cancel", {"parcel_id": "P-1182"})], 0, "lookalike_tool"),
        ("It is probably in Leeds.", 0, "no_answer"),
    ],
)
def test_native_selection_offers_real_tools_and_credits_only_a_call(source, reply, top1, cause):
    def respond(messages, tools):
        assert {tool.name: tool.parameters.required for tool in tools}["parcel_track"] == ["parcel_id"]
        return reply

    score = only_score(run(tool_selection("native", source), scripted(respond), sample_id="selection"))
    assert (score.value["top1"], score.value["ceiling"], score.metadata.get("cause")) == (
        top1,
        1,
        cause,
    )


@pytest.mark.parametrize(
    ("method", "options"),
    [("gorilla", {"retriever": "bm25", "model": "x"}), ("two_stage", {"retriever": "bm25"})],
)
def test_a_retriever_that_conflicts_with_another_option_is_refused(source, method, options):
    with pytest.raises(UserError, match="`retriever`"):
        tool_selection(method, source, options=options)


def test_a_tool_past_the_limit_of_native_tools_is_hidden_too(tmp_path):
    fillers = [Tool(tool_id=f"filler_{number}", description="Fills.") for number in range(128)]
    asked = pottery.NEEDS_TOOL | {"instruction": "Tide times for the port of Brest?"}
    source = pottery.write_source(tmp_path, [*pottery.CATALOG, *fillers], timing=[asked])
    task = timing("native", source, options={"shortlist": 130, "retriever": "bm25"})
    score = only_score(run(task, tide_caller(), sample_id="needs_tool"))
    assert (score.value["accuracy"], score.value["ceiling"], score.metadata["cause"]) == (
        0,
        0,
        "not_shortlisted",
    )


@pytest.mark.parametrize(
    "task",
    [
        lambda source: timing("native", source, options={"shortlist": 1, "retriever": "bm25"}),
        lambda source: timing("hybrid", source, wrapper="self_refine"),
        lambda source: tool_selection("native", source, options={"retriever": "overlap", "shortlist": 2}),
        lambda source: tool_selection("adaptive", source, options={"arms": ["native", "bm25"]}),
        lambda source: planning("react", source, options={"max_tools": 2}),
    ],
)
def test_a_limit_and_epochs_leave_the_metrics_as_they_are(source, task):
    replies = iter([50, 500] * 100)

    def reply(messages, tools):
        output = ModelOutput.from_content("scripted", "false")
        output.usage = ModelUsage(total_tokens=next(replies))
        return output

    log = run(task(source), scripted(reply), epochs=2, token_limit=200)
    assert {sample.limit is None for sample in log.samples} == {True, False}
    assert len({frozenset(score.value) for sample in log.samples for score in sample.scores.values()}) == 1
    assert 0 <= results(log)["ceiling"] <= 1


def test_a_retry_that_cannot_be_read_does_not_hide_the_harm_of_the_answer_that_stands(source):
    native = iter([[("parcel_cancel", {})]])

    def reply(messages, tools):
        return next(native, "") if tools else '{"sound": false, "critique": "Think again."}'

    score = only_score(
        run(timing("native", source, wrapper="self_refine"), scripted(reply), sample_id="needs_tool")
    )
    assert ("retry_unparsed" in score.metadata["notes"], score.answer, score.value["harm"]) == (
        True,
        "true",
        1,
    )
