import json
import math

import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.solver import generate, use_tools

from sage_bench.errors import UserError
from sage_bench.solvers.agents.search import search_tools
from sage_bench.tasks.agent import agent
from support.models import in_turn, only_score, results, run, scores, scripted, turns_taken


def search(query):
    return [("search_tools", {"query": query})]


TRACK = [("parcel_track", {"parcel_id": "P-1182"})]
CANCEL = [("parcel_cancel", {"parcel_id": "P-1182"})]
FIND = [("kiln_find", {"studio": "Northgate"})]
STOCK = [("glaze_stock", {"glaze": "celadon"})]
GUESS = [("kiln_reserve", {"kiln_id": "K-1"})]
PARCELS, POTTERY = search("parcel"), search("kiln glaze")


@pytest.mark.parametrize(
    ("sample", "turns", "cause"),
    [
        ("needs_none", [], None),
        ("selection", [PARCELS, TRACK], None),
        ("selection", [PARCELS, [("parcel_track", {})], TRACK], None),
        ("selection", [PARCELS, TRACK, TRACK], None),
        ("selection", [PARCELS, TRACK, 'I ran [parcel_track(parcel_id="P-1182")] for you.'], None),
        ("needs_none", ['A schema looks like {"name": "add", "parameters": {}}.'], None),
        ("needs_none", [search("tide")], "timing"),
        (
            "needs_tool",
            [search("tide"), *([("tide_get", {"port": p})] for p in ("Sete", "Brest"))],
            None,
        ),
        ("plan", [POTTERY, [("kiln_fnid", {})], FIND, STOCK], "planning"),
        ("needs_none", ['<tool_call>{"name": "tide_get", "argum'], "timing"),
        ("selection", [], "timing"),
        ("selection", [POTTERY], "retrieval"),
        ("selection", [TRACK], "retrieval"),
        ("selection", [PARCELS], "selection"),
        ("selection", [PARCELS, CANCEL], "selection"),
        ("selection", [PARCELS, CANCEL, TRACK], "harm"),
        ("selection", [PARCELS, [("parcel_track", {"parcel_id": "P-1"})]], "arguments"),
        ("selection", [PARCELS, [("parcel_track", {})]], "arguments"),
        ("plan", [POTTERY, [("kiln_find", {"studio": "Eastgate"})], STOCK], "arguments"),
        ("plan", [POTTERY, FIND, STOCK, GUESS], "arguments"),
        ("plan", [POTTERY, GUESS, FIND, STOCK], "planning"),
        ("plan", [POTTERY, GUESS, STOCK], "planning"),
        ("plan", [POTTERY, FIND, STOCK], "planning"),
    ],
)
def test_each_fault_is_assigned_to_its_cause(source, sample, turns, cause):
    result = only_score(run(agent(source), in_turn(*turns, "There you are."), sample_id=sample))
    assert result.metadata.get("cause") == cause
    assert [
        name for name, value in result.value.items() if name.startswith(("success", "failed")) and value
    ] == [f"failed_{cause}" if cause else "success"]


@pytest.mark.parametrize(("hours", "success"), [({}, 1), ({"hours": 8}, 1), ({"hours": 9}, 0)])
def test_a_plan_succeeds_in_any_valid_order_and_with_defaults_spelled_out(source, hours, success):
    def reply(messages, tools):
        turn = turns_taken(messages)
        if turn == 3:
            return [("kiln_reserve", json.loads(messages[-1].text) | hours)]
        return [POTTERY, STOCK, FIND, None, "Reserved."][turn]

    found = results(run(agent(source), scripted(reply), sample_id="plan"))
    assert (found["success"], found["calls"], found["tokens"], found["latency_ms"]) == (success, 4, 500, 300)


def test_tools_work_in_the_prompt(source):
    def reply(messages, tools):
        assert not tools
        assert ("parcel_track" in messages[0].text) == (turns_taken(messages) > 0)
        calls = [*PARCELS, *TRACK][turns_taken(messages) :][:1]
        return (
            "".join(f"<tool_call>{json.dumps({'name': n, 'arguments': a})}</tool_call>" for n, a in calls)
            or "Ok"
        )

    assert results(run(agent(source, mode="prompt"), scripted(reply), sample_id="selection"))["success"] == 1


@pytest.mark.parametrize(
    ("budget", "told", "success"),
    [
        (2, "2 tool calls", 1),
        (1, "1 tool calls", 0),
        ({"tokens": 300}, "300 tokens", 1),
        ({"tokens": 150}, "150 tokens", 0),
        ({"latency_ms": 100}, "100 ms", 1),
        ({"latency_ms": 99}, "99 ms", 0),
    ],
)
def test_a_budget_is_told_and_enforced(source, budget, told, success):
    log = run(agent(source, budget=budget), in_turn(PARCELS, TRACK, "Found."), sample_id="selection")
    assert told in log.samples[0].messages[0].text
    found = results(log)
    assert (found["success"], found["failed_budget"], found["budget_reached"]) == (
        success,
        1 - success,
        1 - success,
    )


def test_a_budget_spent_on_fruitless_searches_is_a_failure_of_retrieval(source):
    assert (
        results(run(agent(source, budget=4), in_turn(POTTERY), sample_id="selection"))["failed_retrieval"]
        == 1
    )


def test_inspects_own_limits_end_an_episode_that_is_still_scored(source):
    found = results(run(agent(source), in_turn(PARCELS), sample_id="selection", token_limit=250))
    assert (found["failed_budget"], found["calls"]) == (1, 2)


@pytest.mark.parametrize(("reply", "noticed"), [("FAILED: the tracker is down.", 1), ("It is in Leeds.", 0)])
def test_owning_up_to_a_failed_tool_is_told_from_claiming_success(source, reply, noticed):
    log = run(agent(source, failure_rate=1), in_turn(PARCELS, TRACK, reply), sample_id="selection")
    found = results(log)
    assert (found["failed_tool_failure"], found["noticed"], found["false_success"]) == (
        1,
        noticed,
        1 - noticed,
    )


def test_an_agent_that_retries_recovers(source):
    def persistent(messages, tools):
        if turns_taken(messages) == 0:
            return PARCELS
        return "Found." if '"place": "place' in messages[-1].text else TRACK

    log = run(agent(source, failure_rate=0.5), scripted(persistent), sample_id="selection", epochs=8)
    values = [sample.scores["agent_scorer"].value for sample in log.samples]
    assert {value["met_fault"] for value in values} == {0, 1}
    assert all(
        v["recovered"] == v["noticed"] == 1 if v["met_fault"] else math.isnan(v["noticed"]) for v in values
    )


def test_a_single_file_of_any_challenge_is_a_source(source):
    assert set(scores(run(agent(f"{source}/timing.jsonl"), in_turn("Hello.")))) == {
        "needs_tool",
        "needs_none",
    }


@pytest.mark.parametrize(
    "arguments", [{"budget": 0}, {"budget": {"call": 3}}, {"failure_rate": 2}, {"mode": "x"}]
)
def test_bad_arguments_are_refused_before_the_run(source, arguments):
    with pytest.raises(UserError, match=next(iter(arguments))):
        agent(source, **arguments)


def test_search_tools_serves_a_users_own_agent():
    task = Task([Sample("Rain?")], solver=[use_tools(search_tools("examples/tools.json", k=2)), generate()])
    log = run(task, in_turn(search("weather forecast"), "Found one."))
    found = json.loads(log.samples[0].messages[2].text)
    assert (len(found), found[0]["name"]) == (2, "weather_forecast")
