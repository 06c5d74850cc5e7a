"""What only Inspect's events tell of an agent that ran its own loop on `task_tools()`."""

from itertools import takewhile

from inspect_ai.event import ModelEvent, SampleLimitEvent, SpanBeginEvent, ToolEvent
from inspect_ai.log import transcript
from inspect_ai.model import ModelOutput
from inspect_ai.solver import TaskState

from sage_bench.datasets.prediction import TRACE_KEY, Trace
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


def closing_reply(state: TaskState, trace: Trace) -> str | None:
    """None if a budget, a limit or a full context ended the sample. `trace` gets what our loop would note."""
    offer, events = _offer(state), transcript().events
    solving = takewhile(lambda e: not (isinstance(e, SpanBeginEvent) and e.type == "scorers"), events)
    asked = [event for event in solving if isinstance(event, ModelEvent)]
    offered = [{tool.name for tool in event.tools} for event in asked]
    if offered and not offer.asked_for and all(names.isdisjoint(offer.names) for names in offered):
        raise UserError("The model was never offered the task's tools. Give your agent `task_tools()`.")
    is_full = _note_replies([event.output for event in asked if event.output.choices], trace)
    trace.tokens, trace.train_overlap = state.token_usage, offer.train_overlap
    is_limited = any(isinstance(event, SampleLimitEvent) for event in events)
    if is_full or is_limited or offer.over_budget or len(logged_calls(state)) > offer.max_calls:
        trace.note("budget_reached")
        return None
    return state.output.completion


def _note_replies(outputs: list[ModelOutput], trace: Trace) -> bool:
    """True if the context filled up. Inspect hands on a provider's refusal as if the model had said it."""
    trace.model_calls = len(outputs)
    trace.truncated = any(output.stop_reason == "max_tokens" for output in outputs)
    trace.unparsed = any(call.parse_error for output in outputs for call in output.message.tool_calls or ())
    if not outputs:
        return False
    last = outputs[-1]
    if last.stop_reason == "model_length" and len(outputs) > 1:
        trace.note("context_full")
        return True
    is_unanswered = not (last.usage and last.usage.output_tokens)
    if last.error or (is_unanswered and last.stop_reason in ("model_length", "content_filter")):
        raise RuntimeError(f"{last.model} failed: {last.error or last.completion}")
    trace.truncated |= last.stop_reason == "model_length"
    return False


def _offer(state: TaskState) -> Offer:
    return Offer.model_validate(state.store.get(OFFER_KEY))
