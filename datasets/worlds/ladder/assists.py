"""Games in which a skill is repaired for the player, from what the reference did."""

from collections.abc import Sequence
from itertools import groupby

from sage_bench.datasets.records import Call
from sage_bench.datasets.worlds.ladder.game import Game, reference_moves
from sage_bench.datasets.worlds.ladder.instances import Instance, choose_names

ASSISTS = ("timing", "tools", "plan")

TIMING_HINT = "[Hint: this message needs {need}.]"
PLAN_HINT = "[Plan: {steps}.]"


def choose_assists(given: str | Sequence[str] | None) -> list[str]:
    return [] if given in (None, "none") else choose_names("assist", given or [], ASSISTS)


class AssistedGame(Game):
    """Hints follow each message of the user. With no `assists` it is the plain game."""

    def __init__(self, instance: Instance, assists: Sequence[str] = ()) -> None:
        super().__init__(instance)
        self._assists = assists
        self._plans: list[list[Call]] = [[]]
        for move in reference_moves(instance) if {"tools", "plan"} & set(assists) else ():
            self._plans.append([]) if isinstance(move, str) else self._plans[-1].append(move)
        if "tools" in assists:
            # For the whole game: a list that changed with each turn would give the timing away.
            needed = {call.tool_id for plan in self._plans for call in plan}
            self.offered = {name: tool for name, tool in self.offered.items() if name in needed}
            self.world.keep_needed_tools()
        self.request = self._hinted(self.world.request)

    def say(self, said: str) -> str | None:
        answer = super().say(said)
        return answer and self._hinted(answer)

    def _hinted(self, message: str) -> str:
        lines = [message]
        if "timing" in self._assists:
            lines.append(TIMING_HINT.format(need=self.world.need(self.turn)))
        if "plan" in self._assists and (steps := self.world.steps(self._plans[self.turn])):
            runs = ((step, len(list(same))) for step, same in groupby(steps))
            told = ", then ".join(step if times == 1 else f"{step} {times} times" for step, times in runs)
            lines.append(PLAN_HINT.format(steps=told))
        return "\n\n".join(lines)
