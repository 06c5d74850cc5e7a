"""The calls that BFCL, ACEBench and WildToolBench run are Inspect's tool events, and approvals apply."""

import json
from dataclasses import replace

import pytest
from inspect_ai.approval import Approval, ApprovalPolicy, approver

from sage_bench.datasets.external.wildtool.dialogues import EXAMPLES_FILE, read_dialogues
from sage_bench.datasets.readers.formats.call_syntax import parse_call_list
from sage_bench.tasks.acebench import acebench
from sage_bench.tasks.bfcl import bfcl
from sage_bench.tasks.wildtool import wildtool
from support.gold_replies import bfcl_replies, replay, wildtool_replies
from support.models import only_score

DECISIONS = ["approve", "reject", "modify", "terminate"]


@approver
def in_order(decisions, change):
    waiting = iter(decisions)

    async def approve(message, call, view, history):
        decision = next(waiting)
        changed = replace(call, arguments=change(call.arguments)) if decision == "modify" else None
        return Approval(decision=decision, modified=changed)

    return approve


def tool_events(sample):
    return [event for event in sample.events if event.event == "tool"]


def assert_decisions_count(task, name, replies):
    """Gold is played once for each decision, which falls on its last call. Returns the scores."""
    calls = [call for reply in replies if isinstance(reply, list) for call in reply]
    decisions = [each for last in DECISIONS for each in [*["approve"] * (len(calls) - 1), last]]
    policy = ApprovalPolicy(in_order(decisions, lambda given: dict.fromkeys(given, "banana")), "*")
    log = replay(task, lambda _: replies, sample_id=name, approval=[policy], epochs=4, max_samples=1)
    found = [next(iter(sample.scores.values())) for sample in log.samples]
    for rules in ("official", "strict"):
        assert [score.value[rules] for score in found] == [1, 0, 0, 0]
    assert not any(score.value["unparsed"] for score in found)
    approved, rejected, modified, _ = map(tool_events, log.samples)
    assert [event.function for event in approved] == [call.tool_id for call in calls]
    assert all(event.result and not event.error for event in approved)
    assert rejected[-1].error.type == "approval"
    assert "call_rejected" in found[1].metadata["notes"]
    assert not modified[-1].error and "banana" in found[2].answer
    return found


@pytest.mark.parametrize("mode", ["native", "prompt"])
def test_bfcl(bfcl_backends, mode):
    name = "multi_turn_miss_param_41"
    assert_decisions_count(bfcl("multi_turn_miss_param", mode), name, bfcl_replies(name))


@pytest.mark.parametrize("mode", ["native", "prompt"])
def test_acebench(ace_state, conformance, mode):
    name = "agent_multi_step_2"
    rows = map(json.loads, (conformance / "acebench_agent.jsonl").read_text("utf-8").splitlines())
    steps = next(
        r["steps"] for r in rows if (r["id"], r["language"], r["mutation"]) == (name, "en", "milestones")
    )
    replies = [*map(parse_call_list, steps), "finish conversation"]
    found = assert_decisions_count(acebench("agent_multi_step", mode=mode), name, replies)
    for measure in ("official_process", "strict_process"):
        assert {score.value[measure] for score in found[1:]} == {round(1 - 1 / len(steps), 3)}


@pytest.mark.parametrize("mode", ["native", "prompt"])
def test_wildtool(mode):
    tasks = (task for dialogue in read_dialogues(EXAMPLES_FILE) for task in dialogue)
    task = next(task for task in tasks if task.type == "Mixed Multi-Tool")
    name = f"{task.dialogue}_{len(task.earlier)}"
    assert_decisions_count(wildtool(mode=mode), name, wildtool_replies(task))


def test_an_approver_sees_a_positional_argument_and_can_mend_it(bfcl_backends):
    name = "multi_turn_miss_param_41"
    replies = [*bfcl_replies(name)[:-2], "[delete_message('USR00')]", "Done."]
    mend = in_order([*["approve"] * 5, "modify"], lambda given: {"receiver_id": given["receiver_id"] + "2"})
    task = bfcl("multi_turn_miss_param", "prompt")
    log = replay(task, lambda _: replies, sample_id=name, approval=[ApprovalPolicy(mend, "*")])
    assert only_score(log).value["strict"] == 1
