"""ACEBench's agent scores: the final state against gold, and the milestones passed on the way."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from sage_bench.datasets.external.acebench.dataset import AceEntry
from sage_bench.datasets.external.acebench.world import World
from sage_bench.datasets.external.functions import schemas_of
from sage_bench.datasets.external.transcript import Reply, keyword_arguments
from sage_bench.datasets.readers.formats.call_syntax import parse_call_list, write_call_list
from sage_bench.datasets.records import Call
from sage_bench.scorers.external.matching.values import part
from sage_bench.scorers.external.verdict import UNREADABLE, DualVerdict, Fault


def judge_agent(entry: AceEntry, gold: dict[str, Any], replies: list[Reply]) -> DualVerdict:
    steps = [reply for reply in replies if reply.calls]
    world = World(entry)
    for step in steps:
        world.run(step.calls)
    if steps:
        official, strict = (_state_fault(world, gold["ground_truth"], each) for each in (False, True))
    elif any(reply.unreadable for reply in replies):
        official = strict = UNREADABLE
    else:
        official = strict = Fault("wrong_count", "the agent makes no call")

    schemas = schemas_of(entry.function)

    def parsed(calls: list[Call]) -> list[Any]:
        return [
            (call.tool_id, keyword_arguments(call, list(part(schemas.get(call.tool_id, {}), "properties"))))
            for call in calls
        ]

    # Calls that came in another form are written as the milestones are.
    messages = [
        step.text.strip() if parse_call_list(step.text) else write_call_list(step.calls) for step in steps
    ]
    made = parsed([call for step in steps for call in step.calls])
    routes = gold["mile_stone"] if isinstance(gold["mile_stone"][0], list) else [gold["mile_stone"]]
    as_text = max(_share_found([text.strip() for text in route], messages) for route in routes)
    as_calls = max(
        _share_found(parsed([call for text in route for call in parse_call_list(text) or []]), made)
        for route in routes
    )
    measures = {
        "official_process": as_text if official else 1.0,
        "strict_process": as_calls if strict else 1.0,
    }
    return DualVerdict(official, strict, measures)


def _state_fault(world: World, gold: list[dict[str, Any]], strict: bool) -> Fault | None:
    """Officially, a class whose name gold misspells is skipped, and so are an object's surplus keys."""
    state = world.state()
    for written, attributes in (pair for each in gold for pair in each.items()):
        if written not in state and not strict:
            continue
        [name] = get_close_matches(written, state, n=1)
        for attribute, wanted in attributes.items():
            value = state[name][attribute]
            if isinstance(wanted, dict) and not strict:
                value = {key: each for key, each in value.items() if key in wanted}
            elif written != name and attribute == "reminder_list":
                value, wanted = _added_reminders(value, world), _added_reminders(wanted, world)
            if value != wanted:
                return Fault("wrong_state", f"{name}.{attribute} differs from gold")
    return None


def _added_reminders(reminders: dict[str, Any], world: World) -> list[str]:
    """Gold that was never compared has drifted: its ids, and its letter case, disagree with the task."""

    def contents(listed: dict[str, Any]) -> list[str]:
        return [f"{each['title']}|{each['description']}|{each['time']}".lower() for each in listed.values()]

    at_first = contents(world.start["ReminderApi"]["reminder_list"])
    return [each for each in contents(reminders) if each not in at_first]


def _share_found(milestones: Sequence[Any], made: Sequence[Any]) -> float:
    """The share of milestones that occur in order, up to the first that does not."""
    remaining = iter(made)
    return round(sum(milestone in remaining for milestone in milestones) / len(milestones), 3)
