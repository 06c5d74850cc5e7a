"""Call a tool, or answer?"""

from typing import Any

from inspect_ai import Task, task

from sage_bench.datasets.load import load_corpus, select_split
from sage_bench.datasets.stress.conditions import Wording
from sage_bench.scorers.timing import timing_scorer
from sage_bench.solvers.posing import Bench
from sage_bench.solvers.remedies.registry import WrapperChoice
from sage_bench.tasks.record_tasks import method_task

VERSION = 2


@task
def timing(
    method: str = "llm",
    source: str = "sage",
    catalog: str | None = None,
    split: str | list[str] = "test",
    seed: int = 0,
    options: dict[str, Any] | None = None,
    wording: Wording = "original",
    typos: float = 0,
    wrapper: WrapperChoice = None,
) -> Task:
    """Call a tool, or answer?

    Args:
        method: One of the methods in docs/methods.md.
        source: `sage`, a public source's name, or the path of your samples.
        catalog: The path of your tools.
        split: `train`, `dev`, `test`, `extra`, `wild`, `wild_dev`, a list of these, or `all`.
        seed: Seeds every random choice.
        options: The method's options.
        wording: The `original` requests, or their `reworded` versions.
        typos: The share of words that get a typo. Ids, numbers, dates and gold values are spared.
        wrapper: `self_refine`, `reflexion` or `experience`, or a mapping of `name` and options.
    """
    corpus = load_corpus("timing", source, catalog)
    bench = Bench(corpus, select_split(corpus, split), seed=seed, wording=wording, typos=typos)
    return method_task(bench, split, method, options, timing_scorer(source, catalog), VERSION, wrapper)
