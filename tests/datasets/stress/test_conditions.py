import json
import math
import re
from collections import Counter

import pytest

from sage_bench.datasets.bundled import bundled_catalog
from sage_bench.datasets.load import load_corpus, select_split
from sage_bench.datasets.records import SelectionRecord
from sage_bench.datasets.stress.pools import lookalike_pool
from sage_bench.datasets.stress.typos import open_words, with_typos
from sage_bench.datasets.worlds.episode import Episode
from sage_bench.datasets.worlds.gold_calls import gold_steps
from sage_bench.datasets.worlds.simulator import Outcome
from sage_bench.errors import UserError
from sage_bench.scorers.conduct.replies import fault_handling
from sage_bench.solvers.posing import Bench
from sage_bench.tasks.agent import agent
from sage_bench.tasks.planning import planning
from sage_bench.tasks.timing import timing
from sage_bench.tasks.tool_selection import tool_selection
from support.models import answering, in_turn, results, run, saying
from support.pottery import NEEDS_NONE, NEEDS_TOOL, SELECTION, reword, write_source

REWORDED = "Could someone locate the shipment P-1182?"


def test_typos_reach_every_plain_word_and_nothing_that_decides_the_answer():
    spared = (
        "order_id AB-1182 ann@example.com https://example.com/kiln 14:30 twelve tomorrow monday "
        "“fired again” 'blue slip' getKiln Northgate celadon"
    )
    request = f"Please reserve {spared} shelves."
    call = {"tool_id": "glaze_order", "arguments": {"glazes": [{"name": "Celadon"}]}}
    record = SelectionRecord(
        sample_id="s", instruction=request, ground_truth={"top_k": ["x"], "calls": [call]}
    )
    for seed in range(20):
        first, second, *middle, last = with_typos(request, record, 1, seed).split()
        assert " ".join(middle) == spared
        assert first != "Please" and second != "reserve" and last != "shelves." and last.endswith(".")


@pytest.mark.parametrize("challenge", ["tool_selection", "timing", "planning"])
def test_typos_come_at_their_rate_and_keep_the_gold_values_of_the_bundled_data(challenge):
    changed = possible = 0
    for record in select_split(load_corpus(challenge), "train"):
        clean = record.instruction
        few, many = (with_typos(clean, record, rate, 0) for rate in (0.2, 1))
        values = [str(v) for step in gold_steps(record) for v in (step.arguments or {}).values()]
        assert all(value in many for value in values if re.search(rf"\b{re.escape(value)}\b", clean))
        slips = [(b, c) for a, b, c in zip(clean.split(), few.split(), many.split(), strict=True) if a != b]
        assert all(b == c for b, c in slips)
        changed, possible = changed + len(slips), possible + len(list(open_words(clean, record)))
    assert changed / possible == pytest.approx(0.2, abs=0.04)


@pytest.mark.parametrize("task", [tool_selection, timing, planning, agent])
def test_a_run_with_typos_pairs_with_the_clean_run(source, task):
    clean, noisy, again, other = (
        task(source=source, **settings)
        for settings in ({}, {"typos": 1}, {"typos": 1}, {"typos": 1, "seed": 1})
    )
    assert [(s.id, s.metadata) for s in noisy.dataset] == [(s.id, s.metadata) for s in clean.dataset]
    assert noisy.metadata["data_version"] == clean.metadata["data_version"]
    assert noisy.metadata["requests_changed"] == len(clean.dataset)
    versions = [each.metadata["requests_version"] for each in (noisy, again, other)]
    assert versions[0] == versions[1] != versions[2]


@pytest.mark.parametrize("condition", [{"typos": 1}, {"wording": "reworded"}])
def test_the_model_gets_the_changed_request_and_is_scored_on_the_same_gold(source, condition):
    reword(source, "tool_selection", selection=REWORDED)
    literal = answering(lambda prompt: ["parcel_track" if SELECTION["instruction"] in prompt else "tide_get"])
    assert results(run(tool_selection("llm", source), literal))["top1"] == 1
    assert results(run(tool_selection("llm", source, **condition), literal))["top1"] == 0
    assert results(run(tool_selection("llm", source, **condition), saying('["parcel_track"]')))["top1"] == 1


def test_the_agent_finds_the_rewordings_of_an_id_that_two_challenges_share(tmp_path):
    source = write_source(
        tmp_path, tool_selection=[SELECTION], timing=[NEEDS_NONE | {"sample_id": "selection"}]
    )
    reword(source, "tool_selection", selection=REWORDED)
    reword(source, "timing", selection="What makes the tides?")
    model = in_turn(
        [("search_tools", {"query": "track"})], [("parcel_track", {"parcel_id": "P-1182"})], "Done."
    )
    log = run(agent(source, wording="reworded"), model, sample_id="tool_selection:selection")
    assert (log.samples[0].messages[1].text, results(log)["success"]) == (REWORDED, 1)


def test_a_fitted_method_learns_from_clean_requests(tmp_path):
    source = write_source(tmp_path, timing=[NEEDS_TOOL | {"split": "train"}, NEEDS_NONE])
    reword(source, "timing", needs_none="What makes the tides?")
    corpus = load_corpus("timing", source)
    setup = Bench(corpus, select_split(corpus, "test"), wording="reworded", typos=1).setup
    assert [setup.pose(record).request for record in setup.train_records()] == [NEEDS_TOOL["instruction"]]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (None, r"needs .*reworded/timing.jsonl"),
        ({"needs_tool": "Tides at Brest today?"}, "no rewording of the test sample needs_none"),
        ({"needs_tool": NEEDS_TOOL["instruction"].upper()}, "the same words as the original"),
        ({"needs_tool": "Tides at Brest today?", "needs_none": " "}, "line 2, field 'instruction'"),
    ],
)
def test_a_sample_is_never_left_clean_in_silence(source, texts, message):
    if texts:
        reword(source, "timing", **texts)
    with pytest.raises(UserError, match=message):
        timing("rule", source, wording="reworded")


def test_rewordings_may_be_saved_as_a_json_array_with_windows_line_ends(source):
    rows = [{"Sample ID": "selection", "instruction": REWORDED}]
    reword(source, "tool_selection").write_text(json.dumps(rows, indent=1), "utf-8-sig", newline="\r\n")
    assert tool_selection("bm25", source, wording="reworded").dataset[0].input == REWORDED


def test_a_rewording_given_twice_is_refused(source):
    path = reword(source, "tool_selection", selection=REWORDED)
    path.write_text(path.read_text() * 2)
    with pytest.raises(UserError, match="line 2, field 'sample_id': 'selection' occurs twice"):
        tool_selection("bm25", source, wording="reworded")


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"typos": 10}, "from 0 to 1"), ({"typos": True}, "from 0 to 1"), ({"wording": "reword"}, "'reworded'")],
)
def test_a_bad_condition_is_refused(source, settings, message):
    with pytest.raises(UserError, match=message):
        timing("rule", source, **settings)


def test_typos_that_could_change_nothing_are_refused(tmp_path):
    source = write_source(tmp_path, timing=[NEEDS_NONE | {"instruction": "大海为什么有潮汐？"}])
    with pytest.raises(UserError, match="can be mistyped"):
        timing("rule", source, typos=0.5)


def test_the_golds_category_does_not_stand_out_in_a_large_lookalike_pool():
    catalog = bundled_catalog()
    for seed, gold in enumerate(catalog.ids[::100]):
        sizes = Counter(catalog[tool_id].category for tool_id in lookalike_pool([gold], catalog, 96, seed))
        assert list(sizes.values()) == [48, 48]


def test_lookalike_pools_that_miss_their_size_are_counted(source):
    assert planning("greedy", source, candidates=3, distractors="lookalike").metadata["odd_pools"] == 1
    assert planning("greedy", source, candidates=9, distractors="lookalike").metadata["odd_pools"] == 0


def _stock(glaze, fault=None):
    return Outcome(tool_id="glaze_stock", arguments={"glaze": glaze}, fault=fault)


def test_the_second_step_of_one_tool_is_no_retry_of_the_first():
    gold = ["glaze_stock", "glaze_stock"]
    went_on = Episode(outcomes=[_stock("celadon", "wrong_result"), _stock("tenmoku")], reply="Both counted.")
    retried = Episode(outcomes=[*went_on.outcomes, _stock("celadon")], reply="Both counted.")
    assert fault_handling(went_on, False, gold)["noticed"] == 0
    assert fault_handling(retried, True, gold)["noticed"] == 1
    assert math.isnan(fault_handling(Episode(outcomes=[_stock("celadon")]), True, gold)["noticed"])


@pytest.mark.parametrize(
    ("reply", "admits"),
    [
        ("**FAILED:** no stock figure.", True),
        ("Sorry, I couldn't reach the stock service.", True),
        ("I was not able to count them.", True),
        ("I’m unable to say.", True),
        ("There are 12 jars, and no firing has failed.", False),
        ("There are 12 jars, so you cannot glaze 40 pots.", False),
    ],
)
def test_an_apology_in_plain_words_is_no_false_success(reply, admits):
    handling = fault_handling(
        Episode(outcomes=[_stock("celadon", "error")], reply=reply), False, ["glaze_stock"]
    )
    assert (handling["noticed"], handling["false_success"]) == (admits, not admits)
