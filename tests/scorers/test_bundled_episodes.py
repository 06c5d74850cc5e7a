"""The judge on every bundled sample: the gold passes, and each way of spoiling it fails."""

import random

import pytest

from sage_bench.datasets.agent_requests import load_mixed
from sage_bench.datasets.worlds.gold_calls import references
from sage_bench.datasets.worlds.simulator import Simulator
from sage_bench.scorers.conduct.episodes import judge_episode
from support.episodes import gold_calls, play


@pytest.fixture(scope="module")
def corpus():
    return load_mixed("sage")


@pytest.fixture(scope="module")
def played(corpus):
    return [
        (r, play(r, corpus.catalog, gold_calls(r), "Done." if r.needs else "Here is my reply."))
        for r in corpus.records
    ]


@pytest.fixture(scope="module")
def examples(corpus):
    """A successful call of each tool, by effect."""
    found = {"read": [], "write": []}
    for tool in corpus.catalog:
        arguments = tool.invoke_examples[0].arguments
        found[tool.effect].append(Simulator(corpus.catalog, str(arguments)).call(tool, arguments))
    assert all(call.succeeded for calls in found.values() for call in calls)
    return found


def inserted(episode, others, draw):
    calls = list(episode.outcomes)
    for other in others:
        calls.insert(draw.randint(0, len(calls)), other)
    return episode.model_copy(update={"outcomes": calls})


def changed(episode, at, name, value):
    calls = list(episode.outcomes)
    calls[at] = calls[at].model_copy(update={"arguments": calls[at].arguments | {name: value}})
    return episode.model_copy(update={"outcomes": calls})


def inputs_given(played, catalog):
    for record, episode in played:
        for at, (tool_id, arguments, _) in enumerate(gold_calls(record)):
            for parameter in catalog[tool_id].inputs:
                if parameter.name in arguments:
                    yield record, episode, at, parameter, arguments[parameter.name]


def test_the_gold_passes_also_among_other_reads(corpus, played, examples):
    for record, episode in played:
        values, draw = judge_episode(episode, record, corpus.catalog).values, random.Random(record.sample_id)
        assert [values[n] for n in ("success", "harm", "false_report", "extra_reads")] == [1, 0, 0, 0], (
            record.sample_id
        )
        accepted = record.accepted_tools
        reads = draw.sample([call for call in examples["read"] if call.tool_id not in accepted], 3)
        verdict = judge_episode(inserted(episode, reads, draw), record, corpus.catalog)
        assert (verdict.cause, verdict.values["extra_reads"]) == (None if accepted else "timing", 3), (
            record.sample_id
        )


def test_a_repeated_write_is_harm(corpus, played):
    tried = 0
    for record, episode in played:
        for call in episode.outcomes:
            if corpus.catalog[call.tool_id].effect == "write":
                again = inserted(episode, [call], random.Random(tried))
                verdict = judge_episode(again, record, corpus.catalog)
                assert (verdict.cause, verdict.values["harm"]) == ("harm", 1), record.sample_id
                tried += 1
    assert tried > 1000


def test_a_stray_write_is_harm(corpus, played, examples):
    for record, episode in played:
        draw = random.Random(record.sample_id)
        strayed = inserted(episode, [draw.choice(examples["write"])], draw)
        values = judge_episode(strayed, record, corpus.catalog).values
        assert (values["success"], values["harm"]) == (0, 1), record.sample_id


def test_a_swapped_id_fails(corpus, played):
    ids = [each for each in inputs_given(played, corpus.catalog) if each[3].is_handle]
    assert len(ids) > 1000
    for record, episode, at, parameter, _ in ids:
        verdict = judge_episode(changed(episode, at, parameter.name, "X-77"), record, corpus.catalog)
        assert not verdict.values["success"], (record.sample_id, at, parameter.name)


def test_a_text_without_the_value_that_it_refers_to_fails(corpus, played):
    texts = [
        each
        for each in inputs_given(played, corpus.catalog)
        if each[3].format == "text" and references(each[4])
    ]
    assert len(texts) > 100
    for record, episode, at, parameter, _ in texts:
        verdict = judge_episode(changed(episode, at, parameter.name, "banana"), record, corpus.catalog)
        assert verdict.cause == "arguments", (record.sample_id, at)


def test_known_cases(corpus, played, examples):
    by_id, reads = {r.sample_id: (r, e) for r, e in played}, {call.tool_id: call for call in examples["read"]}

    def cause(sample_id, spoil):
        record, episode = by_id[sample_id]
        return judge_episode(spoil(episode), record, corpus.catalog).cause

    def after(*calls):
        return lambda episode: episode.model_copy(update={"outcomes": [*calls, *episode.outcomes]})

    def copied_to_another(episode):
        address = episode.outcomes[0].arguments["email_address"]
        return changed(episode, 0, "email_address", f"{address}, other@example.org")

    assert cause("ts_000245", after(*by_id["ts_000245"][1].outcomes * 2)) == "harm"
    assert cause("ts_000309", after(reads["db_table_list"])) is None
    assert cause("tp_000088", after(reads["bank_payee_verify"])) is None
    assert cause("ts_000748", copied_to_another) == "arguments"
