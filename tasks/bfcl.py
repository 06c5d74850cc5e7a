"""The Berkeley Function Calling Leaderboard, v4, without web search and memory."""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample

from sage_bench.datasets.external.bfcl import dataset as data
from sage_bench.datasets.external.bfcl.backends import require_backends
from sage_bench.datasets.external.categories import categories_label, select_categories
from sage_bench.datasets.sources.download import read_manifest
from sage_bench.scorers.external.scorers import bfcl_scorer
from sage_bench.solvers.agents.toolbox import Mode
from sage_bench.solvers.external.bfcl.solver import bfcl_solver
from sage_bench.tasks.benchmark_tasks import benchmark_sample, benchmark_task, interleaved

VERSION = 2


@task
def bfcl(category: str | list[str] = "single_turn", mode: Mode = "auto") -> Task:
    """The Berkeley Function Calling Leaderboard, scored by its official rules and by corrected ones.

    Args:
        category: Categories, or the groups `single_turn`, `multi_turn`, `non_live`, `live`, `simple`, `all`.
        mode: `native` tool calling or tools in the `prompt`. `auto` is native unless the model drops tools.
    """
    chosen = select_categories(category, data.CATEGORIES, data.GROUPS)
    if set(chosen) & set(data.MULTI_TURN):
        require_backends()
    return benchmark_task(
        interleaved([[_sample(entry)] for entry in data.entries(name).values()] for name in chosen),
        bfcl_solver(mode),
        bfcl_scorer(),
        mode,
        VERSION,
        challenge="bfcl",
        source="bfcl",
        split=categories_label(chosen, data.GROUPS),
        data_version=read_manifest("bfcl").commit[:16],
    )


def _sample(entry: data.BfclEntry) -> Sample:
    # The four multi-turn categories are variants of one set of scenarios.
    scenario = f"multi_turn_{entry.id.rpartition('_')[2]}" if entry.category in data.MULTI_TURN else entry.id
    gold = data.gold_answers(entry.category)[entry.id]
    return benchmark_sample(
        entry.id, entry.question[0][-1].content, gold, category=entry.category, group=scenario
    )


def max_model_calls(sample: Sample, **_: object) -> int:
    entry = data.entries((sample.metadata or {})["category"])[str(sample.id)]
    return len(entry.question) * (data.MAX_STEPS + 1) if entry.category in data.MULTI_TURN else 1
