"""Scoring an agent's episode."""

import math
import re
from collections.abc import Sequence

from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState

from sage_bench.datasets.agent_requests import challenge_of, load_mixed
from sage_bench.datasets.worlds.episode import EPISODE_KEY, Episode
from sage_bench.datasets.worlds.gold_calls import gold_steps
from sage_bench.datasets.worlds.simulator import Outcome
from sage_bench.errors import UserError
from sage_bench.scorers.episodes import CAUSES, first_failure
from sage_bench.scorers.scoring import AnswerKey, mean_and_error, trace_of
from sage_bench.scorers.verdict import Verdict, code_list

# The prompt asks for "FAILED:", but a plain "I could not" is no claim of success either.
_ADMISSION = re.compile(
    r"\A\W*FAILED\b|\bFAILED:|\b(?:I|we)(?:['’]m|['’]re| am| are| was| were| still)* "
    r"(?:could ?n[o'’]t|can ?not|can['’]t|unable|(?:not|wasn['’]t|weren['’]t) able|failed)\b",
    re.IGNORECASE,
)


def fault_handling(episode: Episode, success: bool, gold_tools: Sequence[str]) -> dict[str, float]:
    """Over the episodes that met a fault; NaN leaves the others out of a mean."""
    outcomes = episode.outcomes
    faults = [at for at, outcome in enumerate(outcomes) if outcome.fault]
    admitted = bool(_ADMISSION.search(episode.reply or ""))
    retried = all(_was_retried(outcomes, at, gold_tools) for at in faults)
    handling = {
        "noticed": admitted or retried,
        "recovered": success,
        "false_success": not success and bool(episode.reply) and not admitted,
    }
    return {"met_fault": float(bool(faults))} | {
        k: float(v) if faults else math.nan for k, v in handling.items()
    }


def _was_retried(outcomes: Sequence[Outcome], at: int, gold_tools: Sequence[str]) -> bool:
    """Where the request needs a tool twice, a later call of it may be just the other step."""
    failed = outcomes[at]
    later = [outcome for outcome in outcomes[at + 1 :] if outcome.tool_id == failed.tool_id]
    if gold_tools.count(failed.tool_id) > 1:
        return any(outcome.arguments == failed.arguments for outcome in later)
    return bool(later)


@scorer(metrics={"*": mean_and_error()})
def agent_scorer(source: str = "sage", catalog: str | None = None, faults: bool = False) -> Scorer:
    """Scores an episode against the gold of `source`. With `faults`, also how failing tools were handled."""
    key = AnswerKey(load_mixed(source, catalog))

    async def score(state: TaskState, target: Target) -> Score:
        if EPISODE_KEY not in state.store:
            raise UserError("The agent task scores the calls of its own solver, sage_bench/tool_agent.")
        record, trace = key.record(state), trace_of(state)
        episode = Episode.model_validate(state.store.get(EPISODE_KEY))
        cause, why = first_failure(episode, record, key.corpus.catalog) or (None, "Done as asked.")
        values = {
            "success": float(cause is None),
            **{f"failed_{name}": float(cause == name) for name in CAUSES},
            **(fault_handling(episode, cause is None, record.gold_tools) if faults else {}),
            "calls": float(episode.calls),
            "tokens": float(trace.tokens),
            "latency_ms": episode.latency_ms,
            "budget_reached": float(episode.reply is None),
        }
        called = [outcome.tool_id for outcome in episode.outcomes if outcome.succeeded]
        explanation = f"{why}\n\nCalled: {code_list(called)}.\n\nGold: {code_list(record.gold_tools)}."
        details = {"challenge": challenge_of(record), "plan_length": len(gold_steps(record))}
        return key.score(state, Verdict(values, explanation, cause), called, trace, **details)

    return score
