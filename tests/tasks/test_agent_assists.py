import pytest
from inspect_ai.solver import generate

from sage_bench.errors import UserError
from sage_bench.tasks.agent import agent
from support import pottery
from support.models import run, scripted, turns_taken

PLAN = [step["tool_id"] for step in pottery.PLAN["ground_truth"]["plan_steps"]]


def shown(source, assist, solver=None):
    """By sample: the notes after the request, and the tools on offer before and after a search."""
    seen = {}

    def reply(messages, tools):
        seen.setdefault(messages[1].text, []).append({tool.name for tool in tools} - {"search_tools"})
        return "Done." if turns_taken(messages) else [("search_tools", {"query": "parcel"})]

    log = run(agent(source, assist=assist), scripted(reply), solver=solver)
    texts = {sample.id: sample.messages[1].text for sample in log.samples}
    return log, {name: (text.split("\n\n")[1:], *seen[text]) for name, text in texts.items()}


@pytest.mark.parametrize("own", [False, True])
def test_all_assists_reach_our_agent_and_a_users_own(source, own):
    log, seen = shown(source, "all", generate() if own else None)
    notes = ["[Hint: this message needs tool calls.]", f"[Plan: {', then '.join(PLAN)}.]"]
    assert seen["plan"] == (notes, set(PLAN), set(PLAN))
    assert seen["selection"][1:] == ({"parcel_track"}, {"parcel_track"})
    assert seen["needs_none"][1:] == (set(), set()) and "no tool call" in "".join(seen["needs_none"][0])
    assert log.eval.metadata["assist"] == log.samples[0].metadata["assist"] == ["timing", "tools", "plan"]


@pytest.mark.parametrize(("assist", "notes"), [(None, []), ("timing", ["[Hint"]), ("plan", ["[Plan"])])
def test_an_assist_gives_nothing_but_its_own_part_of_the_gold(source, assist, notes):
    log, seen = shown(source, assist)
    told, before, after = seen["plan"]
    assert [note[:5] for note in told] == notes and not before and "parcel_cancel" in after
    assert ("assist" in log.eval.metadata) == bool(assist)


def test_an_unknown_assist_is_refused(source):
    with pytest.raises(UserError, match="tools"):
        agent(source, assist="tool")
