"""Playing the ladder: with a model, with a user's own agent, or as the reference."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import uuid4

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    ModelOutput,
)
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolCall

from sage_bench.datasets.worlds.ladder.assists import AssistedGame
from sage_bench.datasets.worlds.ladder.game import default_calls, reference_moves
from sage_bench.datasets.worlds.ladder.instances import Instance
from sage_bench.datasets.worlds.ladder.world import LadderWorld, Move
from sage_bench.solvers import prompts
from sage_bench.solvers.agents.budget import Budget
from sage_bench.solvers.agents.execution import execute, store_snapshot
from sage_bench.solvers.agents.loop import play
from sage_bench.solvers.agents.own_agents import offer_tools
from sage_bench.solvers.agents.toolbox import Mode, Toolbox
from sage_bench.solvers.as_inspect import recording


def ladder_budget(given: int | Mapping[str, Any] | None, world: LadderWorld) -> Budget:
    """Unless calls are given, their number grows with the instance."""
    budget = Budget.of(given)
    if "calls" in budget.model_fields_set:
        return budget
    return budget.model_copy(update={"calls": default_calls(world)})


@solver
def offer_ladder_tools() -> Solver:
    """The setup step that lets a user's own agent play the `ladder` task."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        game, budget = _game_of(state)
        opening = _opening(game, budget, *[prompts.LADDER_OWN_AGENT] * game.user_has_more)
        offer_tools(state, game, Toolbox(mode="native"), budget, opening, game.world.turns)
        return state

    return solve


@solver
def ladder_agent(mode: Mode = "auto") -> Solver:
    """The solver of the `ladder` task."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        game, budget = _game_of(state)
        with recording(state):
            await play(state, game, Toolbox(mode=mode), _opening(game, budget), budget)
        return state

    return solve


@solver
def reference() -> Solver:
    """Plays a ladder instance's reference, through the tools and under the budget that a model has."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        game, budget = _game_of(state)
        state.messages = _opening(game, budget)
        with recording(state) as trace:
            try:
                for move in reference_moves(Instance.of(state.metadata)):
                    if not isinstance(move, str) and game.calls == budget.calls:
                        trace.note("budget_reached")
                        break
                    state.messages.append(message := _as_message(move))
                    state.output = ModelOutput.from_message(message)
                    if isinstance(move, str):
                        state.messages.extend(_answer(game.say(move)))
                    else:
                        made = (message.tool_calls or [])[0]
                        result = await execute(game, move.model_copy(), state.messages, made.id)
                        state.messages.append(_result(made, result))
            finally:
                store_snapshot(state, game)
        return state

    return solve


def reference_trajectory(instance: Instance, assists: Sequence[str] = ()) -> list[ChatMessage]:
    """The reference's whole conversation, with no Inspect run. Its tools are `instance.world().tools`."""
    game = AssistedGame(instance, assists)
    messages = _opening(game, ladder_budget(None, game.world))
    for move in reference_moves(instance):
        messages.append(message := _as_message(move))
        if isinstance(move, str):
            messages += _answer(game.say(move))
        else:
            messages += [_result(made, game.call(move)) for made in message.tool_calls or ()]
    return messages


def _game_of(state: TaskState) -> tuple[AssistedGame, Budget]:
    game = AssistedGame(Instance.of(state.metadata), state.metadata.get("assist", ()))
    return game, Budget.of(state.metadata["budget"])


def _opening(game: AssistedGame, budget: Budget, *more: str) -> list[ChatMessage]:
    ending = [prompts.LADDER_ONE_TURN] * (game.world.turns == 1)
    system = "\n".join([game.world.policy, *ending, *more, budget.told()])
    return [ChatMessageSystem(content=system), ChatMessageUser(content=game.request)]


def _as_message(move: Move) -> ChatMessageAssistant:
    if isinstance(move, str):
        return ChatMessageAssistant(content=move)
    call = ToolCall(uuid4().hex, move.tool_id, dict(move.arguments or {}))
    return ChatMessageAssistant(content="", tool_calls=[call])


def _answer(text: str | None) -> list[ChatMessage]:
    return [ChatMessageUser(content=text)] if text else []


def _result(call: ToolCall, text: str) -> ChatMessage:
    return ChatMessageTool(content=text, tool_call_id=call.id, function=call.function)
