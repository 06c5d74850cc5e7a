"""Gold answers, given as a model's replies, must pass. Where they cannot, the entry is listed."""

import json

import pytest

from sage_bench.datasets.external.acebench import dataset as ace_data
from sage_bench.datasets.external.bfcl import dataset as bfcl_data
from sage_bench.datasets.external.functions import schemas_of
from sage_bench.datasets.external.transcript import Reply, Transcript
from sage_bench.datasets.readers.formats.call_syntax import parse_call_list, write_call_list
from sage_bench.scorers.external.acebench.verdicts import judge as judge_acebench
from sage_bench.scorers.external.averages import LIVE_ENTRIES
from sage_bench.scorers.external.bfcl.verdicts import judge as judge_bfcl
from sage_bench.solvers.agents.loop import as_reply
from sage_bench.solvers.parsing.tool_calls import calls_in_text
from sage_bench.tasks.acebench import acebench
from sage_bench.tasks.bfcl import bfcl
from support.gold_replies import (
    ACE_BAD_GOLD,
    ACE_CHECKER_FAULTS,
    BFCL_BAD_GOLD,
    BFCL_CHECKER_FAULTS,
    acebench_entry,
    acebench_replies,
    bfcl_replies,
    bfcl_tools,
    replay,
)
from support.models import results, saying

both_modes = pytest.mark.parametrize("mode", ["native", "prompt"])
both_languages = pytest.mark.parametrize("language", ["en", "zh"])


def as_written(reply, entry):
    text = reply if isinstance(reply, str) else write_call_list(reply)
    return Transcript(turns=[[as_reply(text, calls_in_text(text, schemas_of(entry.function)))]])


def failing(verdicts, rules):
    return {name for name, verdict in verdicts.items() if getattr(verdict, rules)}


def assert_only_these_fail(log, bad_gold, checker_faults):
    found = {score.sample_id: score.value for score in log.reductions[0].samples}
    assert len(found) == log.results.total_samples
    for rules, expected in (("strict", bad_gold), ("official", bad_gold | checker_faults)):
        assert {name for name in found if not found[name][rules]} == expected & found.keys()
    assert results(log)["unparsed"] == 0


def test_every_bfcl_gold_answer_survives_being_written_and_read(public_data):
    verdicts = {
        name: judge_bfcl(
            entry, bfcl_data.gold_answers(category)[name], as_written(*bfcl_replies(name), entry)
        )
        for category in bfcl_data.SINGLE_TURN
        for name, entry in bfcl_data.entries(category).items()
    }
    assert len(verdicts) == 3641
    assert failing(verdicts, "strict") == BFCL_BAD_GOLD
    assert failing(verdicts, "official") == BFCL_BAD_GOLD | BFCL_CHECKER_FAULTS
    assert {category: len(bfcl_data.entries(category)) for category in bfcl_data.LIVE} == LIVE_ENTRIES


def test_every_bfcl_multi_turn_gold_answer_passes(bfcl_backends):
    verdicts = {}
    for category in bfcl_data.MULTI_TURN:
        for name, gold in bfcl_data.gold_answers(category).items():
            turns = [[Reply(calls=parse_call_list(f"[{', '.join(turn)}]"))] for turn in gold]
            verdicts[name] = judge_bfcl(bfcl_data.entries(category)[name], gold, Transcript(turns=turns))
    assert len(verdicts) == 800
    assert not failing(verdicts, "official") | failing(verdicts, "strict")


@both_languages
def test_every_acebench_gold_answer_survives_being_written_and_read(public_data, language):
    verdicts = {
        name: judge_acebench(
            entry,
            ace_data.gold_answers(category, language)[name],
            as_written(*acebench_replies(name, language), entry),
        )
        for category in (*ace_data.NORMAL, *ace_data.SPECIAL)
        for name, entry in ace_data.entries(category, language).items()
    }
    assert len(verdicts) == {"en": 973, "zh": 967}[language]
    assert failing(verdicts, "strict") == ACE_BAD_GOLD[language]
    assert failing(verdicts, "official") == ACE_BAD_GOLD[language] | ACE_CHECKER_FAULTS[language]


@both_modes
def test_bfcl_through_inspect(public_data, mode, limit):
    log = replay(bfcl(mode=mode), bfcl_replies, bfcl_tools, log_samples=False, limit=limit)
    assert_only_these_fail(log, BFCL_BAD_GOLD, BFCL_CHECKER_FAULTS)


@both_modes
def test_bfcl_multi_turn_through_inspect(bfcl_backends, mode, limit):
    log = replay(bfcl("multi_turn", mode), bfcl_replies, log_samples=False, limit=limit and 8)
    assert results(log)["official_multi_turn"] == results(log)["strict_multi_turn"] == 1


@both_modes
@both_languages
def test_acebench_through_inspect(public_data, language, mode, limit):
    log = replay(
        acebench(language=language, mode=mode),
        lambda name: acebench_replies(name, language),
        lambda name: schemas_of(acebench_entry(name, language).function),
        log_samples=False,
        limit=limit,
    )
    assert_only_these_fail(log, ACE_BAD_GOLD[language], ACE_CHECKER_FAULTS[language])


@both_modes
@both_languages
def test_acebench_agents_through_inspect(ace_state, conformance, language, mode, limit):
    """Some milestones do not reach the gold state, so the recorded solutions are replayed."""
    rows = map(json.loads, (conformance / "acebench_agent.jsonl").read_text("utf-8").splitlines())
    solutions = {
        row["id"]: [*map(parse_call_list, row["steps"]), "finish conversation"]
        for row in rows
        if row["language"] == language and row["valid"] and row["mutation"] in ("milestones", "solution")
    }
    assert len(solutions) == 50
    task = acebench("agent", language, mode)
    log = replay(
        task,
        solutions.get,
        log_samples=False,
        limit=limit and 6,
        model_roles={"user": saying("Please help.")},
    )
    found = results(log)
    assert found["official_agent"] == found["strict_agent"] == found["strict_agent_multi_turn_process"] == 1
