"""What the tasks of BFCL, ACEBench and WildToolBench share: their order, and what their logs say."""

import json
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from typing import Any, get_args

from inspect_ai import Task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.scorer import Scorer
from inspect_ai.solver import Solver

from sage_bench import __version__
from sage_bench.errors import unknown_choice
from sage_bench.solvers.agents.toolbox import Mode


def benchmark_sample(name: str, request: str, gold: Any, **metadata: Any) -> Sample:
    """The target is for readers of the log."""
    target = json.dumps(gold, ensure_ascii=False)
    return Sample(id=name, input=request, target=target, metadata={"group": name, "tags": [], **metadata})


def interleaved(categories: Iterable[Sequence[Sequence[Sample]]]) -> list[Sample]:
    """One dialogue or entry from each category in turn, so that `--limit` reaches them all."""
    return [sample for group in chain(*zip_longest(*categories, fillvalue=())) for sample in group]


def benchmark_task(
    samples: list[Sample], solver: Solver, scorer: Scorer, mode: Mode, version: int, **described: str
) -> Task:
    """`described` gives the `challenge`, the `source`, the `split` and the `data_version`."""
    if mode not in get_args(Mode):
        raise unknown_choice("mode", mode, get_args(Mode))
    return Task(
        dataset=MemoryDataset(samples, name=described["source"]),
        solver=solver,
        scorer=scorer,
        version=version,
        metadata={"sage_bench": __version__, "method": mode, "uses_model": True, **described},
    )
