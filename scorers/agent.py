"""Scoring an agent's episode."""

from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState

from sage_bench.datasets.agent_requests import challenge_of, load_mixed
from sage_bench.datasets.worlds.episode import EPISODE_KEY, Episode
from sage_bench.datasets.worlds.gold_calls import gold_steps
from sage_bench.errors import UserError
from sage_bench.scorers.episodes import judge_episode
from sage_bench.scorers.scoring import AnswerKey, mean_and_error, trace_of


@scorer(metrics={"*": mean_and_error()})
def agent_scorer(source: str = "sage", catalog: str | None = None, faults: bool = False) -> Scorer:
    """Scores an episode against the gold of `source`. With `faults`, also how failing tools were handled."""
    key = AnswerKey(load_mixed(source, catalog))

    async def score(state: TaskState, target: Target) -> Score:
        if EPISODE_KEY not in state.store:
            raise UserError("The agent task scores the calls of its own solver, sage_bench/tool_agent.")
        record, trace = key.record(state), trace_of(state)
        episode = Episode.model_validate(state.store.get(EPISODE_KEY))
        verdict = judge_episode(episode, record, key.corpus.catalog, faults)
        verdict.values["tokens"] = float(trace.tokens)
        called = [outcome.tool_id for outcome in episode.outcomes if outcome.succeeded]
        details = {"challenge": challenge_of(record), "plan_length": len(gold_steps(record))}
        return key.score(state, verdict, called, trace, **details)

    return score
