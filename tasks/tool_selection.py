"""Which of the tools serves the request?"""

from typing import Any

from inspect_ai import Task, task

from sage_bench.datasets.load import is_named, load_corpus, select_split
from sage_bench.datasets.stress.conditions import Wording
from sage_bench.datasets.stress.pools import Candidates, Distractors
from sage_bench.scorers.selection import selection_scorer
from sage_bench.solvers.posing import Bench
from sage_bench.solvers.remedies.registry import WrapperChoice
from sage_bench.tasks.record_tasks import method_task

VERSION = 2


@task
def tool_selection(
    method: str = "gorilla",
    source: str = "sage",
    catalog: str | None = None,
    split: str | list[str] = "test",
    top_k: int = 5,
    candidates: Candidates = "catalog",
    distractors: Distractors = "random",
    seed: int = 0,
    options: dict[str, Any] | None = None,
    wording: Wording = "original",
    typos: float = 0,
    wrapper: WrapperChoice = None,
) -> Task:
    """Which of the tools serves the request?

    Args:
        method: One of the methods in docs/methods.md.
        source: `sage`, a public source's name, or the path of your samples.
        catalog: The path of your tools.
        split: `train`, `dev`, `test`, `extra`, `wild`, `wild_dev`, a list of these, or `all`.
        top_k: The k of the metrics.
        candidates: `catalog`, the `sample`'s own list, or a number: the gold and seeded distractors.
        distractors: With a number of candidates, `random` tools or whole `lookalike` families.
        seed: Seeds every random choice.
        options: The method's options.
        wording: The `original` requests, or their `reworded` versions.
        typos: The share of words that get a typo. Ids, numbers, dates and gold values are spared.
        wrapper: `self_refine`, `reflexion` or `experience`, or a mapping of `name` and options.
    """
    corpus = load_corpus("tool_selection", source, catalog)
    bench = Bench(
        corpus,
        select_split(corpus, split),
        candidates,
        distractors,
        top_k,
        seed=seed,
        wording=wording,
        typos=typos,
        measures_depth=bool(catalog) or not is_named(source),
    )
    return method_task(
        bench, split, method, options, selection_scorer(source, catalog, top_k), VERSION, wrapper
    )
