"""What only Inspect's events tell of an agent that ran its own loop on `task_tools()`."""

from inspect_ai.event import ModelEvent, SampleLimitEvent, ToolEvent
from inspect_ai.log import transcript
from inspect_ai.solver import TaskState

from sage_bench.datasets.prediction import TRACE_KEY
from sage_bench.datasets.worlds.episode import OFFER_KEY, Offer
from sage_bench.datasets.worlds.simulator import Outcome
from sage_bench.errors import UserError


def is_own_agent(state: TaskState) -> bool:
    return OFFER_KEY in state.store and TRACE_KEY not in state.store


def logged_calls(state: TaskState) -> list[Outcome]:
    """The agent's calls in order, without outputs. Only those that Inspect kept from us have a `refusal`."""
    names = _offer(state).names
    calls = []
    for event in transcript().events:
        if not isinstance(event, ToolEvent) or event.pending:
            continue
        refused = event.error is not None and event.error.type in ("parsing", "approval")
        reason = event.error.message if event.error else None
        is_invented = refused and reason == f"Tool {event.function} not found"
        if is_invented or (event.function in names and (refused or reason is None)):
            tool_id = names.get(event.function, event.function) or "(unnamed)"
            calls.append(Outcome(tool_id=tool_id, arguments=event.arguments, refusal=reason))
    return calls


def closing_reply(state: TaskState) -> str | None:
    """None if a budget or a limit ended the sample."""
    offer, events = _offer(state), transcript().events
    offered = [{tool.name for tool in event.tools} for event in events if isinstance(event, ModelEvent)]
    if offered and not offer.asked_for and all(names.isdisjoint(offer.names) for names in offered):
        raise UserError("The model was never offered the task's tools. Give your agent `task_tools()`.")
    limits = {event.type for event in events if isinstance(event, SampleLimitEvent)}
    if limits & {"time", "working", "operator"}:
        # The time may have gone on a provider's outage.
        raise RuntimeError(
            f"Sample {state.sample_id} was stopped before it had an answer, and is not scored."
        )
    stopped = limits or offer.over_budget or len(logged_calls(state)) > offer.max_calls
    return None if stopped else state.output.completion


def _offer(state: TaskState) -> Offer:
    return Offer.model_validate(state.store.get(OFFER_KEY))
