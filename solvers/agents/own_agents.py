"""An environment as ordinary Inspect tools, for agents that bring their own loop."""

from contextvars import ContextVar
from typing import Any

from inspect_ai.model import ChatMessage, get_model
from inspect_ai.solver import TaskState
from inspect_ai.tool import Tool as InspectTool
from inspect_ai.tool import ToolDef, ToolError, ToolInfo, ToolSource
from inspect_ai.util import LimitExceededError, sample_limits

from sage_bench.datasets.records import Call
from sage_bench.datasets.worlds.environment import Environment
from sage_bench.datasets.worlds.episode import OFFER_KEY, Offer
from sage_bench.errors import UserError
from sage_bench.solvers import prompts
from sage_bench.solvers.agents.budget import Budget
from sage_bench.solvers.agents.execution import store_snapshot
from sage_bench.solvers.agents.toolbox import Toolbox
from sage_bench.solvers.models.workarounds.strict_tools import settle_strictness
from sage_bench.solvers.parsing.tool_calls import AttemptedCall

# Room for an agent's own tools, prompts and reminders.
_MESSAGES_PER_CALL = 6
_SPARE_MESSAGES = 20
_SPENT = "The budget is spent."
_REPLY_TOOL = "reply_to_user"

_offered: ContextVar["_OfferedTools"] = ContextVar("offered")


def offer_tools(
    state: TaskState,
    environment: Environment,
    toolbox: Toolbox,
    budget: Budget,
    opening: list[ChatMessage],
    user_turns: int = 0,
    train_overlap: bool = False,
) -> None:
    """A task's setup calls this, with a `native` toolbox, so that any solver finds prompt and tools."""
    state.messages = opening
    settle_strictness(get_model())
    if state.message_limit is None:
        # Inspect answers an invalid call itself, so the budget alone would never stop a run of them.
        state.message_limit = (
            len(opening) + _MESSAGES_PER_CALL * (budget.calls + user_turns) + _SPARE_MESSAGES
        )
    offer = Offer(max_calls=budget.calls, train_overlap=train_overlap)
    _offered.set(_OfferedTools(state, environment, toolbox, budget, offer))


class TaskTools(ToolSource):
    async def tools(self) -> list[InspectTool]:
        if (offered := _offered.get(None)) is None:
            raise UserError("task_tools() serves the tasks agent and ladder only.")
        return offered.current()


class _OfferedTools:
    def __init__(
        self, state: TaskState, environment: Environment, toolbox: Toolbox, budget: Budget, offer: Offer
    ) -> None:
        self._state, self._environment, self._toolbox, self._budget = state, environment, toolbox, budget
        self._offer = offer
        self._calls = 0
        self._tools: list[InspectTool] = []
        self._publish()

    def current(self) -> list[InspectTool]:
        self._offer.asked_for = True
        self._check_budget()
        self._store()
        if self._offer.over_budget:
            # Raised inside a tool, this would only become the tool's result.
            raise LimitExceededError("custom", value=self._calls, limit=self._budget.calls, message=_SPENT)
        return self._tools

    def _publish(self) -> None:
        """`generate()` reads the state's tools in each turn, and keeps those that are not ours."""
        self._toolbox.offer(self._environment.tools())
        infos = self._toolbox.infos()
        self._tools = list(map(self._as_tool, infos))
        if self._environment.user_has_more:
            self._tools.append(self._reply_tool())
        self._offer.names |= {
            info.name: self._toolbox.restored(AttemptedCall(info.name)).name for info in infos
        }
        ours = {*self._offer.names, _REPLY_TOOL}
        self._state.tools = [*(t for t in self._state.tools if ToolDef(t).name not in ours), *self._tools]
        self._store()

    def _store(self) -> None:
        store_snapshot(self._state, self._environment)
        self._state.store.set(OFFER_KEY, self._offer.model_dump())

    def _check_budget(self, further_calls: int = 0) -> None:
        spent = (self._calls + further_calls, int(sample_limits().token.usage), self._environment.latency_ms)
        if self._budget.exceeded(*spent):
            self._offer.over_budget = self._state.completed = True

    def _as_tool(self, info: ToolInfo) -> InspectTool:
        async def run(**kwargs: Any) -> str:
            self._check_budget(further_calls=1)
            if self._offer.over_budget:
                self._store()
                raise ToolError(_SPENT)
            self._calls += 1
            call = self._toolbox.restored(AttemptedCall(info.name, kwargs))
            result = self._environment.call(Call(tool_id=call.name, arguments=call.arguments))
            self._check_budget()
            self._publish()
            return result

        return ToolDef(run, info.name, info.description, info.parameters, max_output=0).as_tool()

    def _reply_tool(self) -> InspectTool:
        """Most agents stop at their first reply in words, so the user's later turns come through a tool."""

        async def reply(message: str) -> str:
            turns = await self._environment.user_turn(message)
            self._publish()
            return "\n".join(turn.content for turn in turns) or prompts.USER_HAS_LEFT

        return ToolDef(reply, _REPLY_TOOL, prompts.REPLY_TO_USER, {"message": "What to say."}).as_tool()
