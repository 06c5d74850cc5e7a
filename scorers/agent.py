"""Scoring an agent's episode."""

from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState

from sage_bench.datasets.agent_requests import challenge_of, load_mixed
from sage_bench.datasets.worlds.episode import EPISODE_KEY, SEARCH_NAME, Episode
from sage_bench.datasets.worlds.gold_calls import gold_steps
from sage_bench.errors import UserError
from sage_bench.scorers.conduct.episodes import judge_episode
from sage_bench.scorers.own_agents import closing_reply, is_own_agent, logged_calls
from sage_bench.scorers.scoring import AnswerKey, mean_and_error, trace_of


@scorer(metrics={"*": mean_and_error()})
def agent_scorer(source: str | None = "sage", catalog: str | None = None, faults: bool = False) -> Scorer:
    """Scores an episode against the gold of `source`, or with None against that in the log.

    With `faults`, it also scores how failing tools were handled.
    """
    key = AnswerKey(load_mixed(source, catalog) if source else None)

    async def score(state: TaskState, target: Target) -> Score:
        if EPISODE_KEY not in state.store:
            raise UserError("The agent task scores the calls of its own solver, sage_bench/tool_agent.")
        trace = trace_of(state)
        episode = Episode.model_validate(state.store.get(EPISODE_KEY))
        if is_own_agent(state):
            _add_refused_calls(episode, state)
            episode.reply = closing_reply(state, trace)
        sheet = key.sheet(state, (outcome.tool_id for outcome in episode.outcomes), whole=True)
        record = sheet.record
        verdict = judge_episode(episode, record, sheet.catalog, faults)
        verdict.values["tokens"] = float(trace.tokens)
        called = [outcome.tool_id for outcome in episode.outcomes if outcome.succeeded]
        details = {"challenge": challenge_of(record), "plan_length": len(gold_steps(record))}
        return key.score(state, verdict, called, trace, sheet=sheet, **details)

    return score


def _add_refused_calls(episode: Episode, state: TaskState) -> None:
    """Inspect answers these for a user's own agent, so the environment never saw them."""
    calls, ran = logged_calls(state), iter(episode.outcomes)
    others = [call for call in calls if call.tool_id != SEARCH_NAME]
    episode.outcomes = [call if call.refusal else next(ran, call) for call in others] + list(ran)
    episode.searches = max(episode.searches, len(calls) - len(others))
