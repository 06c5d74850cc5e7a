"""Every task, with what experiments, reports and training need to know of it."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, cast

from inspect_ai import Task

from sage_bench.errors import unknown_choice


@dataclass(frozen=True)
class Declaration:
    """A task is the function NAME in `tasks/NAME.py`, which also has its `VERSION` and its `scorer`, and a
    `max_model_calls` if the task has no `method`.

    A table may lead with any of `headlines`, the first by default. Each is a mean, so runs can be paired on
    it. `columns` are those of the main table, if they differ. `model_headline` compares models, where the
    default would hide them behind a retriever. `solver_parameters` change the method and not the problem.
    """

    title: str
    scorer: str
    headlines: tuple[str, ...]
    columns: tuple[str, ...] = ()
    target: float | None = None
    chance: float | None = None
    model_headline: str = ""
    solver_parameters: tuple[str, ...] = ("mode",)
    reads_records: bool = True


DECLARED = {
    "timing": Declaration(
        "Timing", "timing_scorer", ("accuracy",), ("accuracy", "precision", "recall", "f1"), 0.95, 0.5
    ),
    "tool_selection": Declaration(
        "Selection",
        "selection_scorer",
        ("top_k", "top1", "mrr", "recall_at_k", "complete_at_k", "ndcg_at_k"),
        ("top_k", "top1", "mrr"),
        target=0.95,
        model_headline="top1",
    ),
    "planning": Declaration(
        "Planning",
        "planning_scorer",
        ("plan_success", "sequence_match", "step_accuracy", "tool_f1"),
        ("plan_success", "step_accuracy", "tool_f1"),
        target=0.9,
    ),
    "agent": Declaration(
        "Agent", "agent_scorer", ("success",), solver_parameters=("retriever", "top_k", "budget", "mode")
    ),
    "ladder": Declaration(
        "Ladder", "ladder_scorer", ("success", "partial"), ("success", "partial", "harm"), reads_records=False
    ),
    "bfcl": Declaration("BFCL", "bfcl_scorer", ("official", "strict"), reads_records=False),
    "acebench": Declaration("ACEBench", "acebench_scorer", ("official", "strict"), reads_records=False),
    "wildtool": Declaration("WildToolBench", "wildtool_scorer", ("official", "strict"), reads_records=False),
}

TASKS = tuple(DECLARED)
TITLES = {name: task.title for name, task in DECLARED.items()}
HEADLINES = {name: task.headlines for name, task in DECLARED.items()}
COLUMNS = {name: task.columns or task.headlines for name, task in DECLARED.items()}
TARGETS = {name: (task.headlines[0], task.target) for name, task in DECLARED.items() if task.target}
MODEL_HEADLINES = {name: task.model_headline or task.headlines[0] for name, task in DECLARED.items()}


def task_module(name: str) -> Any:
    if name not in DECLARED:
        raise unknown_choice("task", name, DECLARED)
    return import_module(f"sage_bench.tasks.{name}")


def task_function(name: str) -> Callable[..., Task]:
    return cast(Callable[..., Task], getattr(task_module(name), name))
