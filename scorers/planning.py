"""Scoring a plan."""

from collections.abc import Mapping, Sequence

import numpy as np
from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.families import look_alike
from sage_bench.datasets.load import load_corpus
from sage_bench.datasets.records import PlanStep
from sage_bench.datasets.worlds.gold_calls import gold_steps
from sage_bench.scorers.ceiling import with_ceiling
from sage_bench.scorers.orders import is_valid_order
from sage_bench.scorers.scoring import AnswerKey, mean_and_error, tool_ids_of
from sage_bench.scorers.verdict import Verdict, code_list


def plan_metrics(plan: Sequence[str], steps: Sequence[PlanStep]) -> dict[str, float]:
    """A step is met by its tool or by an alternative, and a tool of the plan meets one step at most."""
    agreeing = sum(tool_id in step.need for tool_id, step in zip(plan, steps, strict=False))
    longer = max(len(plan), len(steps))
    return {
        "plan_success": float(is_valid_order(plan, steps)),
        "sequence_match": float(agreeing == longer),
        "step_accuracy": agreeing / longer,
        "tool_f1": 2 * len(_best_matching(plan, steps)) / (len(plan) + len(steps)),
    }


def judge_plan(
    plan: list[str], steps: Sequence[PlanStep], catalog: Catalog, unparsed: bool = False
) -> Verdict:
    """The explanation lists every fault; the cause is the first of them.

    Look-alikes come last, so they are the cause only where the plan is otherwise right.
    """
    values = plan_metrics(plan, steps)
    summary = f"Plan: {code_list(plan)}.\n\nGold: " + "; ".join(map(_described, steps)) + "."
    if values["plan_success"]:
        return Verdict(values, f"The gold's steps, in a valid order.\n\n{summary}")
    if unparsed and not plan:
        return Verdict(values, f"The reply could not be read.\n\n{summary}", "unparsed")
    twins = _lookalikes(plan, steps, catalog)
    matched = _best_matching(plan, steps, twins)
    taken = set(matched.values())
    missing = [step for at, step in enumerate(steps) if at not in matched]
    surplus = [tool_id for place, tool_id in enumerate(plan) if place not in taken]
    unknown = [tool_id for tool_id in surplus if tool_id not in catalog]
    extra = [tool_id for tool_id in surplus if tool_id in catalog]
    swaps = [(steps[at], plan[place]) for at, place in matched.items() if plan[place] not in steps[at].need]
    confused = [(next(i for i in step.need if twin in twins[i]), twin) for step, twin in swaps]
    disordered = not (missing or surplus or (swaps and is_valid_order(plan, _accepting(swaps, steps))))
    faults = {
        "unknown_tool": unknown and f"Unknown tool: {code_list(unknown)}.",
        "missing_step": missing and f"Missing step: {', '.join(map(_any_of, missing))}.",
        "extra_step": extra and f"Extra step: {code_list(extra)}.",
        "broken_dependency": disordered and "Broken dependency: a step comes before one that it needs.",
        "lookalike_tool": " ".join(
            f"Look-alike: {code_list([b])} for {code_list([a])}." for a, b in confused
        ),
    }
    found = {cause: str(text) for cause, text in faults.items() if text}
    cause = next(iter(found))
    pair = confused[0] if cause == "lookalike_tool" else None
    return Verdict(values, f"{' '.join(found.values())}\n\n{summary}", cause, pair)


def _any_of(step: PlanStep) -> str:
    return " or ".join(code_list([tool_id]) for tool_id in step.need)


def _described(step: PlanStep) -> str:
    after = f" after {', '.join(map(str, step.depends_on))}" if step.depends_on else ""
    return f"({step.step_id}) {_any_of(step)}{after}"


def _lookalikes(plan: Sequence[str], steps: Sequence[PlanStep], catalog: Catalog) -> dict[str, set[str]]:
    """For each tool of the gold, the plan's tools that look like it."""
    known = [tool_id for tool_id in set(plan) if tool_id in catalog]
    return {
        wanted: {i for i in known if wanted in catalog and look_alike(catalog[wanted], catalog[i])}
        for wanted in {tool_id for step in steps for tool_id in step.need}
    }


def _best_matching(
    plan: Sequence[str], steps: Sequence[PlanStep], twins: Mapping[str, set[str]] | None = None
) -> dict[int, int]:
    """The place in the plan for as many steps as can be met, and then for as many as have a look-alike."""
    from scipy.optimize import linear_sum_assignment

    worth = np.zeros((len(steps), len(plan)))
    for at, step in enumerate(steps):
        worths = {twin: 1 for tool_id in step.need for twin in (twins or {}).get(tool_id, ())}
        worths |= dict.fromkeys(step.need, len(steps) + 1)
        worth[at] = [worths.get(tool_id, 0) for tool_id in plan]
    pairs = zip(*linear_sum_assignment(worth, maximize=True), strict=True)
    return {int(at): int(place) for at, place in pairs if worth[at, place]}


def _accepting(swaps: Sequence[tuple[PlanStep, str]], steps: Sequence[PlanStep]) -> list[PlanStep]:
    """The gold, where a look-alike serves for any step that shares a tool with the one that it replaced."""

    def widened(step: PlanStep) -> PlanStep:
        twins = [twin for replaced, twin in swaps if not set(step.need).isdisjoint(replaced.need)]
        return step.model_copy(update={"alternatives": [*step.alternatives, *twins]})

    return list(map(widened, steps))


@scorer(metrics={"*": mean_and_error()})
def planning_scorer(source: str | None = "sage", catalog: str | None = None) -> Scorer:
    """Scores a plan against the gold of `source`, or with None against that in the log."""
    key = AnswerKey(load_corpus("planning", source, catalog) if source else None)

    async def score(state: TaskState, target: Target) -> Score:
        plan, trace = tool_ids_of(state)
        sheet = key.sheet(state, plan)
        steps = gold_steps(sheet.record)
        verdict = judge_plan(plan, steps, sheet.catalog, trace.unparsed)
        verdict = with_ceiling(verdict, "plan_success", sheet.record, trace)
        return key.score(state, verdict, plan, trace, sheet=sheet, plan_length=len(steps))

    return score
