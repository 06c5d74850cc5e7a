"""Judging a game: its moves are replayed on a fresh world, and the end state is compared."""

import math
from collections.abc import Sequence
from typing import get_args

from sage_bench.datasets.worlds.ladder.game import reference_moves, replay
from sage_bench.datasets.worlds.ladder.instances import Instance
from sage_bench.datasets.worlds.ladder.world import Cause, Move
from sage_bench.scorers.verdict import Verdict

CAUSES: tuple[Cause, ...] = get_args(Cause)

_DIFFERENCES_SHOWN = 8
_STOPS = {"budget": "The budget ran out.", "context_full": "The model's context was full."}


def judge_game(instance: Instance, moves: Sequence[Move], calls: int, stop: Cause | None = None) -> Verdict:
    """`stop` says what cut the game short. It is the cause, unless something had gone wrong before."""
    found = replay(instance, moves).assess()
    cause = found.differences[0].cause if found.differences else None
    lines = [difference.text for difference in found.differences[:_DIFFERENCES_SHOWN]]
    if hidden := found.differences[_DIFFERENCES_SHOWN:]:
        lines.append(f"And {len(hidden)} more.")
    if stop and cause == "incomplete":
        cause, lines = stop, [_STOPS[stop], *lines]
    # A job left undone is cheap, so it has no ratio.
    cost_ratio = math.nan
    if found.cost:
        cost_ratio = found.cost[0] / found.cost[1]
    elif cause is None:
        cost_ratio = calls / sum(not isinstance(move, str) for move in reference_moves(instance))
    values = {
        "success": float(cause is None),
        "partial": found.partial,
        "harm": float(any(difference.harm for difference in found.differences)),
        "cost_ratio": cost_ratio,
        **{f"failed_{name}": float(cause == name) for name in CAUSES},
        "calls": float(calls),
    }
    return Verdict(values, "\n\n".join(lines) or "The end state is the target.", cause)
