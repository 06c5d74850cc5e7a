"""Scoring a plan."""

from collections import Counter
from collections.abc import Sequence

from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.families import look_alike
from sage_bench.datasets.load import load_corpus
from sage_bench.datasets.records import PlanStep
from sage_bench.datasets.worlds.gold_calls import gold_steps
from sage_bench.scorers.orders import is_valid_order
from sage_bench.scorers.scoring import AnswerKey, mean_and_error, tool_ids_of
from sage_bench.scorers.verdict import Verdict, code_list


def plan_metrics(plan: Sequence[str], steps: Sequence[PlanStep]) -> dict[str, float]:
    gold = [step.tool_id for step in steps]
    shared = (Counter(plan) & Counter(gold)).total()
    return {
        "plan_success": float(is_valid_order(plan, steps)),
        "sequence_match": float(list(plan) == gold),
        "step_accuracy": sum(a == b for a, b in zip(plan, gold, strict=False)) / max(len(plan), len(gold)),
        "tool_f1": 2 * shared / (len(plan) + len(gold)),
    }


def judge_plan(
    plan: list[str], steps: Sequence[PlanStep], catalog: Catalog, unparsed: bool = False
) -> Verdict:
    """The explanation lists every fault; the cause is the first of them."""
    values = plan_metrics(plan, steps)
    gold = [step.tool_id for step in steps]
    summary = f"Plan: {code_list(plan)}.\n\nGold: " + "; ".join(map(_described, steps)) + "."
    if values["plan_success"]:
        return Verdict(values, f"The gold's steps, in a valid order.\n\n{summary}")
    if unparsed and not plan:
        return Verdict(values, f"The reply could not be read.\n\n{summary}", "unparsed")
    missing = list((Counter(gold) - Counter(plan)).elements())
    surplus = list((Counter(plan) - Counter(gold)).elements())
    unknown = [tool_id for tool_id in surplus if tool_id not in catalog]
    extra = [tool_id for tool_id in surplus if tool_id in catalog]
    confused = _pair_off_lookalikes(missing, extra, catalog)
    faults = {
        "unknown_tool": unknown and f"Unknown tool: {code_list(unknown)}.",
        "lookalike_tool": " ".join(
            f"Look-alike: {code_list([b])} for {code_list([a])}." for a, b in confused
        ),
        "missing_step": missing and f"Missing step: {code_list(missing)}.",
        "extra_step": extra and f"Extra step: {code_list(extra)}.",
    }
    found = {cause: str(text) for cause, text in faults.items() if text}
    found = found or {"broken_dependency": "Broken dependency: a step comes before one that it needs."}
    return Verdict(
        values, f"{' '.join(found.values())}\n\n{summary}", next(iter(found)), next(iter(confused), None)
    )


def _described(step: PlanStep) -> str:
    after = f" after {', '.join(map(str, step.depends_on))}" if step.depends_on else ""
    return f"({step.step_id}) {code_list([step.tool_id])}{after}"


def _pair_off_lookalikes(missing: list[str], extra: list[str], catalog: Catalog) -> list[tuple[str, str]]:
    """Removes each pair from the two lists."""
    pairs = []
    for wanted in list(missing):
        if taken := next((i for i in extra if look_alike(catalog[wanted], catalog[i])), None):
            pairs.append((wanted, taken))
            missing.remove(wanted)
            extra.remove(taken)
    return pairs


@scorer(metrics={"*": mean_and_error()})
def planning_scorer(source: str = "sage", catalog: str | None = None) -> Scorer:
    """Scores a plan against the gold of `source`."""
    key = AnswerKey(load_corpus("planning", source, catalog))

    async def score(state: TaskState, target: Target) -> Score:
        plan, trace = tool_ids_of(state)
        steps = gold_steps(key.record(state))
        verdict = judge_plan(plan, steps, key.corpus.catalog, trace.unparsed)
        return key.score(state, verdict, plan, trace, plan_length=len(steps))

    return score
