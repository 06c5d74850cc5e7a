"""The one tool loop: a model and an environment take turns until one of them is done."""

from collections.abc import Sequence
from typing import Any

from inspect_ai.model import ChatMessage, ModelOutput
from inspect_ai.solver import TaskState

from sage_bench.datasets.external.transcript import Reply
from sage_bench.datasets.readers.formats.call_syntax import MAX_DEPTH
from sage_bench.datasets.records import Call
from sage_bench.datasets.worlds.environment import Environment
from sage_bench.solvers.agents.budget import Budget
from sage_bench.solvers.agents.execution import execute, store_snapshot
from sage_bench.solvers.agents.toolbox import ModelTurn, Toolbox
from sage_bench.solvers.models.conversation import as_messages
from sage_bench.solvers.models.workarounds.failures import ContextOverflow
from sage_bench.solvers.parsing.tool_calls import AttemptedCall
from sage_bench.solvers.trace import trace

UNREADABLE_CALL = "The call could not be read."
UNNAMED = "(unnamed)"


class Conversation:
    """`messages` grows in place. With a `budget`, a context that the model has filled ends the sample too."""

    def __init__(
        self,
        environment: Environment,
        toolbox: Toolbox,
        messages: list[ChatMessage],
        budget: Budget | None = None,
    ) -> None:
        self.environment, self.toolbox, self.messages, self.budget = environment, toolbox, messages, budget
        self.last: ModelTurn | None = None
        self.calls = 0
        self._tokens_before = trace().tokens

    async def run(self) -> None:
        environment = self.environment
        while not environment.finished:
            try:
                reply = await self.ask()
            except ContextOverflow:
                if self.budget is None or self.last is None:
                    raise
                trace().note("context_full")
                return trace().note("budget_reached")
            if self._out_of_budget() or not environment.hear(reply):
                return
            if reply.calls or (reply.broken and environment.runs_beside_broken_calls):
                if not await self._run_calls(reply):
                    return
            elif turns := await environment.user_turn(reply.text):
                self.messages.extend(as_messages(turns))
            else:
                return

    async def ask(self) -> Reply:
        self.toolbox.offer(self.environment.tools())
        self.last = await self.toolbox.turn(self.messages, self.environment.outcomes)
        self.messages.append(self.last.message)
        reply = as_reply(self.last.text, self.last.calls)
        if reply.broken and self.last.message.tool_calls and not self.environment.runs_beside_broken_calls:
            # Providers want a result for every structured call, even a broken one.
            self.hand_back([UNREADABLE_CALL] * len(self.last.calls))
        return reply

    def hand_back(self, results: Sequence[str]) -> None:
        """The results of the last reply's calls."""
        assert self.last
        self.messages.extend(self.last.results(results))

    async def _run_calls(self, reply: Reply) -> bool:
        """False if the budget ran out."""
        assert self.last
        results = []
        calls = list(reply.calls or map(_as_call, self.last.calls))
        for attempted, call in zip(self.last.calls, calls, strict=True):
            if self._out_of_budget(further_calls=1):
                return False
            self.calls += 1
            results.append(
                await execute(self.environment, call, self.messages, attempted.id, _fault(attempted))
            )
        self.hand_back(results)
        return not self._out_of_budget()

    def _out_of_budget(self, further_calls: int = 0) -> bool:
        spent = (self.calls + further_calls, trace().tokens - self._tokens_before)
        if over := bool(self.budget and self.budget.exceeded(*spent, self.environment.latency_ms)):
            trace().note("budget_reached")
        return over


async def play(
    state: TaskState,
    environment: Environment,
    toolbox: Toolbox,
    opening: list[ChatMessage],
    budget: Budget | None = None,
) -> None:
    """Hold a sample's conversation. It is scored as it stands if one of Inspect's own limits ends it."""
    state.messages = opening
    conversation = Conversation(environment, toolbox, state.messages, budget)
    try:
        await conversation.run()
    finally:
        store_snapshot(state, environment)
        if conversation.last:
            state.output = ModelOutput.from_message(conversation.last.message)


def as_reply(text: str, attempted: Sequence[AttemptedCall]) -> Reply:
    if any(map(_fault, attempted)):
        return Reply(text=text, broken=True)
    return Reply(text=text, calls=list(map(_as_call, attempted)))


def _as_call(call: AttemptedCall) -> Call:
    return Call(
        tool_id=call.name or UNNAMED,
        arguments={} if _too_deep(call.arguments) else call.arguments,
        metadata={"positional": call.positional} if call.positional else {},
    )


def _fault(call: AttemptedCall) -> str | None:
    return call.error or (UNREADABLE_CALL if not call.name or _too_deep(call.arguments) else None)


def _too_deep(value: Any, depth: int = 0) -> bool:
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth > MAX_DEPTH + 1 or any(_too_deep(member, depth + 1) for member in members)
