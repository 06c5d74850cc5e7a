"""ACEBench, in English or in Chinese."""

from collections import defaultdict
from typing import get_args

from inspect_ai import Task, task
from inspect_ai.dataset import Sample

from sage_bench.datasets.external.acebench import dataset as ace
from sage_bench.datasets.external.acebench.start_state import start_state
from sage_bench.datasets.external.categories import categories_label, select_categories
from sage_bench.datasets.sources.download import read_manifest
from sage_bench.errors import unknown_choice
from sage_bench.scorers.external.scorers import acebench_scorer
from sage_bench.solvers.agents.toolbox import Mode
from sage_bench.solvers.external.acebench.solver import MAX_MESSAGES, acebench_solver
from sage_bench.tasks.benchmark_tasks import benchmark_sample, benchmark_task, interleaved

VERSION = 2


@task
def acebench(
    category: str | list[str] = "normal,special", language: ace.Language = "en", mode: Mode = "prompt"
) -> Task:
    """ACEBench, scored by its official rules and by corrected ones.

    Args:
        category: Categories, or the groups `normal`, `special`, `agent`, `all`. `agent_multi_turn` needs a
            model in the role `user`.
        language: `en` or `zh`.
        mode: Tools in the `prompt`, as in the official run, or `native` tool calling.
    """
    if language not in get_args(ace.Language):
        raise unknown_choice("language", language, get_args(ace.Language))
    chosen = select_categories(category, ace.CATEGORIES, ace.GROUPS)
    if set(chosen) & set(ace.AGENT):
        start_state(language)  # Fetched now, so that a failure comes before any model is paid for.
    return benchmark_task(
        interleaved(_dialogues(name, language) for name in chosen),
        acebench_solver(language, mode),
        acebench_scorer(language),
        mode,
        VERSION,
        challenge="acebench",
        source="acebench" if language == "en" else "acebench_zh",
        split=categories_label(chosen, ace.GROUPS),
        data_version=read_manifest("acebench").commit[:16],
    )


def _dialogues(category: str, language: ace.Language) -> list[list[Sample]]:
    groups = defaultdict(list)
    for entry in ace.entries(category, language).values():
        groups[entry.group].append(entry)
    gold = ace.gold_answers(category, language)
    return [
        [
            benchmark_sample(
                turn.id, turn.question, gold[turn.id], category=category, group=group, group_size=len(turns)
            )
            for turn in turns
        ]
        for group, turns in groups.items()
    ]


def max_model_calls(sample: Sample, **_: object) -> int:
    """The simulated user's messages are calls too."""
    return MAX_MESSAGES + 1 if (sample.metadata or {})["category"] in ace.AGENT else 1
