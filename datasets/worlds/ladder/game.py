"""A world of the ladder as an environment, and the record of moves from which it is scored."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

from sage_bench.datasets.records import Call, Turn
from sage_bench.datasets.schemas.arguments import argument_error, stated
from sage_bench.datasets.tool import Tool
from sage_bench.datasets.worlds.environment import Environment
from sage_bench.datasets.worlds.ladder.instances import Instance, family_named
from sage_bench.datasets.worlds.ladder.world import LadderWorld, Move, Seat

GAME_KEY = "sage_bench:ladder"


class Game(Environment):
    """`moves` are the replies and the valid calls. `calls` counts the refused ones too."""

    def __init__(self, instance: Instance) -> None:
        self.world = instance.world()
        self.offered = {tool.tool_id: tool for tool in self.world.tools}
        self.moves: list[Move] = []
        self.calls = self.turn = 0
        self._written: list[str] = []

    def tools(self) -> Sequence[Tool]:
        return list(self.offered.values())

    def call(self, call: Call) -> str:
        if (tool := self.offered.get(call.tool_id)) is None:
            return self.refuse(call, f"No tool named {call.tool_id!r} is on offer.")
        arguments = stated(call.arguments or {}, tool)
        if error := argument_error(tool, arguments):
            return self.refuse(call, error)
        # JSON Schema takes 2.0 for an integer.
        arguments = {k: int(v) if isinstance(v, float) else v for k, v in arguments.items()}
        valid = Call(tool_id=tool.tool_id, arguments=arguments)
        self.calls += 1
        self._keep(valid, [tool.tool_id, arguments])
        return self.world.run(valid)

    def refuse(self, call: Call, reason: str) -> str:
        self.calls += 1
        return f"Error: {reason}"

    def say(self, said: str) -> str | None:
        self._keep(said, said)
        self.turn += 1
        return self.world.hear(said)

    async def user_turn(self, said: str) -> Sequence[Turn]:
        answer = self.say(said)
        return [Turn(role="user", content=answer)] if answer else []

    @property
    def user_has_more(self) -> bool:
        return self.turn + 1 < self.world.turns

    def snapshot(self) -> dict[str, Any]:
        return {GAME_KEY: {"calls": self.calls, "moves": list(self._written)}}

    def _keep(self, move: Move, plain: object) -> None:
        """Inspect copies and compares the store around each call, which is quickest on flat strings."""
        self.moves.append(move)
        self._written.append(json.dumps(plain))


def stored_moves(snapshot: dict[str, Any]) -> list[Move]:
    plain = map(json.loads, snapshot["moves"])
    return [each if isinstance(each, str) else Call(tool_id=each[0], arguments=each[1]) for each in plain]


def replay(instance: Instance, moves: Iterable[Move]) -> LadderWorld:
    """The world after these moves, whose calls must be valid."""
    world = instance.world()
    for move in moves:
        world.hear(move) if isinstance(move, str) else world.run(move)
    return world


def played(instance: Instance, player: Callable[[Seat], None]) -> Game:
    """A scripted player's game. It gets text and gives calls, as a model does."""
    game = Game(instance)

    def call(tool: str, /, **arguments: Any) -> str:
        return game.call(Call(tool_id=tool, arguments=arguments))

    player(Seat(f"{game.world.policy}\n\n{game.world.request}", call, game.say))
    return game


@lru_cache(maxsize=256)
def reference_moves(instance: Instance) -> tuple[Move, ...]:
    game = played(instance, family_named(instance.family).reference)
    if differences := game.world.assess().differences:
        raise RuntimeError(f"The reference fails {instance.sample_id}: {differences[0].text}")
    return tuple(game.moves)


def default_calls(world: LadderWorld) -> int:
    """Room to look twice and to mend slips."""
    return 2 * world.calls + 8
