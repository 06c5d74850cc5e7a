"""Whether an agent did what was asked and, if not, what went wrong first."""

import math
import re
from collections.abc import Sequence

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.records import PlanningRecord, PlanStep, Record, TimingRecord
from sage_bench.datasets.schemas.arguments import differing_argument, has_trusted_schema
from sage_bench.datasets.worlds.episode import Episode
from sage_bench.datasets.worlds.gold_calls import definition, gold_steps, resolved
from sage_bench.datasets.worlds.simulator import Outcome
from sage_bench.scorers.verdict import Verdict, code_list

CAUSES = ("timing", "retrieval", "selection", "arguments", "planning", "tool_failure", "budget")

Failure = tuple[str, str]
"""A cause, and a sentence that explains it."""

# Matches are rarely ambiguous, so this bounds only an agent that repeats one call over and over.
_MAX_MATCHINGS = 2000


def judge_episode(episode: Episode, record: Record, catalog: Catalog, faults: bool = False) -> Verdict:
    """With `faults`, also how failing tools were handled."""
    cause, why = first_failure(episode, record, catalog) or (None, "Done as asked.")
    values = {
        "success": float(cause is None),
        **{f"failed_{name}": float(cause == name) for name in CAUSES},
        **(fault_handling(episode, cause is None, record.gold_tools) if faults else {}),
        "calls": float(episode.calls),
        "latency_ms": episode.latency_ms,
        "budget_reached": float(episode.reply is None),
    }
    called = [outcome.tool_id for outcome in episode.outcomes if outcome.succeeded]
    return Verdict(
        values, f"{why}\n\nCalled: {code_list(called)}.\n\nGold: {code_list(record.gold_tools)}.", cause
    )


def first_failure(episode: Episode, record: Record, catalog: Catalog) -> Failure | None:
    """None if the agent made the gold calls, each after those it needs, and no other took effect."""
    steps = gold_steps(record)
    if not steps:
        return _needless_call(episode, record)
    if not episode.calls:
        if episode.reply is None:
            return "budget", "The budget ran out before any call."
        return "timing", "A tool was needed, and none was searched for or called."
    run = _Run(episode, record, catalog, steps)
    if len(run.matched) < len(steps):
        return run.why_incomplete()
    if surplus := run.surplus():
        names = code_list([outcome.tool_id for outcome in surplus])
        if all(outcome.tool_id in run.tools for outcome in surplus):
            return "arguments", f"{names} also took effect with wrong arguments."
        return "planning" if run.is_plan else "selection", f"Calls that the request does not need: {names}."
    return None if episode.reply is not None else ("budget", "The calls were right, but overran the budget.")


def _needless_call(episode: Episode, record: Record) -> Failure | None:
    # To learn that a detail is missing, or that no tool fits, an agent has to search.
    may_search = isinstance(record, TimingRecord) and (
        record.ground_truth.action in ("ask", "decline") or record.candidate_tools is not None
    )
    if episode.outcomes or (episode.searches and not may_search):
        return "timing", "No tool was needed, and one was called."
    if episode.reply is None:
        return "budget", "The budget ran out before an answer."
    return None if episode.reply else ("timing", "The reply was empty.")


class _Run:
    def __init__(self, episode: Episode, record: Record, catalog: Catalog, steps: Sequence[PlanStep]) -> None:
        self.episode, self.steps = episode, steps
        self.tools = {step.tool_id: definition(record, catalog, step.tool_id) for step in steps}
        self.is_plan = isinstance(record, PlanningRecord)
        self.matched = self._best_matching()

    def surplus(self) -> list[Outcome]:
        """The calls that took effect and do no gold step, not even a second time."""
        return [
            outcome
            for _, outcome in self._spare()
            if outcome.succeeded
            and not any(
                step.tool_id == outcome.tool_id and self._wrong_input(step, outcome, self.matched) is None
                for step in self.steps
            )
        ]

    def _spare(self) -> list[tuple[int, Outcome]]:
        return [(at, o) for at, o in enumerate(self.episode.outcomes) if at not in self.matched.values()]

    def _best_matching(self) -> dict[int, int]:
        """From as many gold steps as possible to the positions of their calls."""
        matchings: list[dict[int, int]] = [{}]
        for at, outcome in enumerate(self.episode.outcomes):
            if outcome.succeeded:
                grown = [
                    matching | {step.step_id: at}
                    for matching in matchings
                    for step in self._ready(matching, at)
                    if step.tool_id == outcome.tool_id and self._wrong_input(step, outcome, matching) is None
                ]
                matchings = sorted([*grown, *matchings], key=len, reverse=True)[:_MAX_MATCHINGS]
        return matchings[0]

    def _ready(self, matching: dict[int, int], at: int) -> list[PlanStep]:
        """The unmatched steps whose dependencies were all met before position `at`."""
        return [
            step
            for step in self.steps
            if step.step_id not in matching
            and all(matching.get(needed, at) < at for needed in step.depends_on)
        ]

    def _wrong_input(self, step: PlanStep, outcome: Outcome, matching: dict[int, int]) -> str | None:
        tool = self.tools[step.tool_id]
        if step.arguments is None or not has_trusted_schema(tool):
            return None
        done = {step_id: self.episode.outcomes[at] for step_id, at in matching.items()}
        return differing_argument(tool, outcome.arguments, resolved(step.arguments, done))

    def why_incomplete(self) -> Failure:
        """Judges the steps that could have come next, since later ones fail only through them."""
        blocked = self._ready(self.matched, len(self.episode.outcomes))
        return min(map(self._why_not_done, blocked), key=lambda failure: CAUSES.index(failure[0]))

    def _why_not_done(self, step: PlanStep) -> Failure:
        name = code_list([step.tool_id])
        attempts = [(at, o) for at, o in self._spare() if o.tool_id == step.tool_id]
        timely = [outcome for at, outcome in attempts if step in self._ready(self.matched, at)]
        if timely and step.tool_id in self.episode.shown:
            last = timely[-1]
            if wrong := last.refusal or self._wrong_input(step, last, self.matched):
                return "arguments", f"{name} was called with wrong arguments: {wrong}"
            return "tool_failure", f"{name} failed ({last.fault}), and the agent did not recover."
        chosen = [o.tool_id for o in self.episode.outcomes if o.tool_id in self.episode.shown]
        strays = [tool_id for tool_id in chosen if tool_id not in self.tools]
        # One search for each step is a fair try.
        searched_in_vain = step.tool_id not in self.episode.shown and self.episode.searches > len(self.steps)
        if self.episode.reply is None and not (strays or attempts or searched_in_vain):
            return "budget", f"The budget ran out before {name}."
        if step.tool_id not in self.episode.shown:
            return "retrieval", f"No search showed {name}."
        if attempts:
            return "planning", f"{name} was called before a step that it needs."
        if strays:
            return "selection", f"{name} was shown, and {code_list(strays[:1])} was chosen."
        if self.is_plan and self.episode.outcomes:
            return "planning", f"The step {name} was left out."
        return "selection", f"{name} was shown, and not chosen."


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
