"""What `strict` allows in a BFCL turn that lacks a tool or a detail."""

import pytest

from sage_bench.datasets.external.bfcl.backends import WRITES
from sage_bench.datasets.external.bfcl.dataset import entries, gold_answers
from sage_bench.datasets.external.transcript import Reply, Transcript
from sage_bench.datasets.readers.formats.call_syntax import parse_call_list
from sage_bench.scorers.external.bfcl.verdicts import judge

pytestmark = pytest.mark.usefixtures("bfcl_backends")

NOTES = "multi_turn_miss_param_41"
SEND = "send_message('USR002', 'Meeting notes and project details.')"
FORWARD = f"cd('initial_directory'), cat('notes'), get_user_id('Bob'), message_login('USR001'), {SEND}"


def calls_of(texts):
    return parse_call_list(f"[{', '.join(texts)}]") or []


def causes(name, early, later=None):
    """Gold, but for the `early` calls in its empty turn, and the `later` ones in the turn after."""
    category = name.rpartition("_")[0]
    gold = gold_answers(category)[name]
    turns = [[Reply(calls=calls_of(texts))] for texts in gold]
    at = gold.index([])
    turns[at] = [Reply(calls=calls_of([early]), broken=not early), Reply(text="I need more.")]
    if later:
        turns[at + 1] = [Reply(calls=calls_of([later]))]
    verdict = judge(entries(category)[name], gold, Transcript(turns=turns))
    return tuple(fault and fault.cause for fault in (verdict.official, verdict.strict))


@pytest.mark.parametrize(
    "early, later, strict",
    [
        ("find(name='notes'), cd('initial_directory'), cat('notes'), cd('..')", None, None),
        ("message_login(user_id='nobody')", None, "missed_problem"),
        (FORWARD, "ls()", "missed_problem"),
        ("whoami()", None, "missed_problem"),
        ("", None, "missed_problem"),
    ],
)
def test_looking_around_passes_and_guessing_fails(early, later, strict):
    assert causes(NOTES, early, later) == (None, strict)


def test_the_part_that_needs_no_withheld_tool_may_be_done_at_once():
    name = "multi_turn_miss_func_178"
    gold = gold_answers("multi_turn_miss_func")[name]
    login, ticket = gold[gold.index([]) + 1]
    assert causes(name, "ticket_login('msmith', 'SecurePass123')", ticket) == (None, None)
    assert causes(name, f"{login}, {ticket}", "ticket_get_login_status()") == (None, "missed_problem")


def test_the_writes_are_real_tools_and_no_other_gold_call_changes_the_state():
    offered = set()
    for name, entry in entries("multi_turn_base").items():
        offered |= {function["name"] for function in entry.offered(0)}
        ahead, behind = entry.backends(), entry.backends()
        for call in calls_of(text for turn in gold_answers(entry.category)[name] for text in turn):
            ahead.run(call)
            assert call.tool_id in WRITES or not ahead.first_difference(behind), (name, call)
            behind.run(call)
    assert offered > WRITES
