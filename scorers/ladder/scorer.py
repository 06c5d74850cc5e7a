"""The Inspect scorer of the ladder."""

import math
from collections import defaultdict
from statistics import fmean

from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from sage_bench.datasets.worlds.ladder.game import GAME_KEY, stored_moves
from sage_bench.datasets.worlds.ladder.instances import Instance
from sage_bench.datasets.worlds.ladder.world import Cause
from sage_bench.errors import UserError
from sage_bench.scorers.ladder.verdicts import judge_game
from sage_bench.scorers.own_agents import closing_reply, is_own_agent, logged_calls
from sage_bench.scorers.scoring import as_score, mean_and_error, trace_of

_BROKEN_DOWN = ("success", "partial", "harm", "cost_ratio", "tokens")


@metric(scores="unreduced")
def by_family_and_level() -> Metric:
    """Such as `harm_bulk`, `tokens_level_3` and, for success alone, `success_bulk_3`."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        groups = defaultdict(list)
        for sample in scores:
            values, facts = sample.score.as_dict(), sample.sample_metadata or {}
            family, level = facts["family"], facts["level"]
            named = [(name, part) for name in _BROKEN_DOWN for part in (family, f"level_{level}")]
            for name, part in (*named, ("success", f"{family}_{level}")):
                if isinstance(value := values[name], int | float) and not math.isnan(value):
                    groups[f"{name}_{part}"].append(value)
        return {name: fmean(values) for name, values in sorted(groups.items())}

    return compute


@scorer(metrics=[{"*": mean_and_error()}, by_family_and_level()])
def ladder_scorer() -> Scorer:
    """Needs only the sample's metadata and store."""

    async def score(state: TaskState, target: Target) -> Score:
        instance, trace = Instance.of(state.metadata), trace_of(state)
        if (stored := state.store.get(GAME_KEY)) is None:
            raise UserError(
                "The ladder scores the calls of its own solver, or of an agent on `task_tools()`."
            )
        moves, calls = stored_moves(stored), stored["calls"]
        if is_own_agent(state):
            calls = max(calls, len(logged_calls(state)))
            # The world never heard the closing reply.
            if (reply := closing_reply(state, trace)) is not None:
                moves.append(reply)
        stop: Cause | None = "budget" if "budget_reached" in trace.notes else None
        verdict = judge_game(
            instance, moves, calls, "context_full" if "context_full" in trace.notes else stop
        )
        verdict.values["tokens"] = float(trace.tokens)
        called = [move.tool_id for move in moves if not isinstance(move, str)]
        facts = {"category": instance.family, "tags": [f"level_{instance.level}"]}
        return as_score(verdict, called, trace, ("unparsed", "truncated"), facts)

    return score
