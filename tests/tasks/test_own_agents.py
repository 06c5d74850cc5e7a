"""Agents with their own loop, and Inspect's tool events and approvals under ours."""

import json

import pytest
from inspect_ai import eval
from inspect_ai.agent import as_solver, react
from inspect_ai.approval import Approval, ApprovalPolicy, approver, auto_approver
from inspect_ai.model import ModelOutput, ModelUsage
from inspect_ai.solver import chain, generate, use_tools
from inspect_ai.tool import ToolCall, think

from sage_bench.datasets.text import request_hash
from sage_bench.solvers import task_tools
from sage_bench.tasks.agent import agent
from support import pottery
from support.models import in_turn, only_score, run, scripted, turns_taken

SEARCH = [("search_tools", {"query": "parcel"})]
TRACK = [("parcel_track", {"parcel_id": "P-1182"})]
CANCEL = [("parcel_cancel", {"parcel_id": "P-1182"})]
SUBMIT = [("submit", {"answer": "It is on its way."})]
LOOPS = {
    "ours": (lambda: None, "It is on its way."),
    "generate": (generate, "It is on its way."),
    "use_tools": (lambda: chain(use_tools(task_tools(), think()), generate()), "It is on its way."),
    "react": (lambda: as_solver(react(tools=[task_tools(), think()])), SUBMIT),
}


def played(source, loop, turns, sample="selection", budget=None, **settings):
    solver, last = LOOPS[loop]
    task = agent(source, budget=budget)
    return run(task, in_turn(*turns, last), solver=solver(), sample_id=sample, **settings)


def tool_events(log):
    return [e for e in log.samples[0].events if e.event == "tool" and e.function != "submit"]


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.parametrize(
    ("sample", "turns", "cause"),
    [
        ("selection", [SEARCH, TRACK], None),
        ("selection", [SEARCH, [("parcel_track", {})], TRACK], None),
        ("selection", [SEARCH, [("parcel_track", {})]], "arguments"),
        ("selection", [SEARCH, CANCEL], "selection"),
        ("needs_none", [], None),
        ("needs_none", [[("invented", {})]], "timing"),
    ],
)
def test_every_loop_gets_the_same_verdict_and_logs_each_call(source, loop, sample, turns, cause):
    log = played(source, loop, turns, sample)
    score = only_score(log)
    assert (score.metadata.get("cause"), score.value["calls"]) == (cause, len(turns))
    assert score.value["tokens"] == 100 * (len(turns) + 1)
    assert [(e.function, e.arguments) for e in tool_events(log)] == [turn[0] for turn in turns]


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.parametrize("call", [SEARCH, [("search_tools", {})]])
def test_the_budget_stops_any_loop(source, loop, call):
    log = run(agent(source, budget=2), in_turn(call), solver=LOOPS[loop][0](), sample_id="selection")
    assert (only_score(log).value["success"], only_score(log).value["budget_reached"]) == (0, 1)


@pytest.mark.parametrize("loop", LOOPS)
def test_a_rejected_call_has_no_effect(source, loop):
    policy = [ApprovalPolicy(auto_approver("reject"), "parcel_*"), ApprovalPolicy(auto_approver(), "*")]
    log = played(source, loop, [SEARCH, TRACK], approval=policy)
    assert (only_score(log).value["success"], only_score(log).value["calls"]) == (0, 2)
    assert [event.error and event.error.type for event in tool_events(log)] == [None, "approval"]


@approver
def correcting():
    async def approve(message, call, view, history):
        if call.function != "parcel_track":
            return Approval(decision="approve")
        return Approval(decision="modify", modified=ToolCall(call.id, *TRACK[0]))

    return approve


@pytest.mark.parametrize("loop", ["ours", "react"])
def test_a_call_is_judged_as_an_approver_changed_it(source, loop):
    wrong = [("parcel_track", {"parcel_id": "P-9"})]
    log = played(source, loop, [SEARCH, wrong], approval=[ApprovalPolicy(correcting(), "*")])
    assert only_score(log).value["success"] == 1


def test_calls_written_in_the_prompt_are_tool_events_too(source):
    written = [f"<tool_call>{json.dumps({'name': n, 'arguments': a})}</tool_call>" for n, a in SEARCH + TRACK]
    log = run(agent(source, mode="prompt"), in_turn(*written, "Found."), sample_id="selection")
    search, track = tool_events(log)
    assert (track.function, only_score(log).value["success"]) == ("parcel_track", 1)
    assert "parameters" in json.loads(search.result)[0]


def test_a_native_search_result_names_the_tools_that_are_then_on_offer(source):
    offered = []

    def reply(messages, tools):
        offered.append({tool.name for tool in tools})
        return SEARCH if turns_taken(messages) == 0 else "Done."

    (search,) = tool_events(run(agent(source, top_k=2), scripted(reply), sample_id="selection"))
    assert set(json.loads(search.result)["now_on_offer"]) == {"parcel_track", "parcel_cancel"}
    assert offered == [{"search_tools"}, {"search_tools", "parcel_track", "parcel_cancel"}]


def test_an_agent_that_was_not_given_the_tools_is_an_error_and_not_a_score(source):
    (log,) = eval(agent(source), model=in_turn(SUBMIT), solver=as_solver(react()), sample_id="needs_none")
    assert log.status == "error" and "task_tools()" in log.error.message


def test_the_example_runs(source):
    from inspect_ai.solver import SolverSpec

    model = in_turn([("think", {"thought": "Search first."})], SEARCH, TRACK, SUBMIT)
    log = run(agent(source), model, solver=SolverSpec("examples/own_agent.py"), sample_id="selection")
    assert (only_score(log).value["success"], only_score(log).value["calls"]) == (1, 2)


def stopped(reason, text="", **fields):
    return ModelOutput.from_content("scripted", text, stop_reason=reason).model_copy(update=fields)


OVERFLOW = stopped("model_length", "The prompt is too long.", usage=ModelUsage())


@pytest.mark.parametrize("loop", ["ours", "generate"])
@pytest.mark.parametrize(
    "refusal",
    [
        OVERFLOW,
        stopped("content_filter", "Blocked.", usage=ModelUsage()),
        stopped("unknown", "400", error="400"),
    ],
)
def test_a_providers_refusal_is_an_error_and_not_a_direct_answer(source, loop, refusal):
    (log,) = eval(agent(source), model=in_turn(refusal), solver=LOOPS[loop][0](), sample_id="needs_none")
    assert log.status == "error"


@pytest.mark.parametrize("loop", ["ours", "generate", "react"])
def test_a_full_context_is_no_closing_reply(source, loop):
    score = only_score(played(source, loop, [SEARCH, TRACK, OVERFLOW]))
    assert (score.metadata.get("cause"), score.metadata["notes"]) == (
        "budget",
        ["context_full", "budget_reached"],
    )


@pytest.mark.parametrize("loop", ["ours", "generate"])
def test_every_loop_gets_the_same_flags(source, loop, monkeypatch):
    trained_on = {request_hash(pottery.SELECTION["instruction"])}
    monkeypatch.setattr("sage_bench.solvers.as_inspect.training_requests", lambda: trained_on)
    broken = stopped("tool_calls")
    broken.message.tool_calls = [ToolCall("broken", "parcel_track", {}, parse_error="Not JSON.")]
    score = only_score(played(source, loop, [SEARCH, broken, TRACK, stopped("max_tokens", "It is")]))
    assert [score.value[name] for name in ("success", "unparsed", "truncated", "train_overlap")] == [1] * 4
    assert score.metadata["model_calls"] == 4


def test_an_agents_own_tools_do_not_use_up_its_budget(source):
    thought = [("think", {"thought": "Once more."})]
    log = played(source, "react", [thought, SEARCH] * 23 + [thought, TRACK], budget=24)
    assert only_score(log).value["success"] == 1
