"""All three skills at once: decide, search, call. Each failure is traced to its first cause."""

from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample

from sage_bench.datasets.agent_requests import load_mixed
from sage_bench.datasets.load import select_split
from sage_bench.datasets.stress.conditions import Wording
from sage_bench.datasets.worlds.ladder.assists import choose_assists
from sage_bench.datasets.worlds.simulator import FailureRate
from sage_bench.scorers.agent import agent_scorer
from sage_bench.solvers.agents.budget import Budget
from sage_bench.solvers.agents.tool_agent import offer_task_tools, tool_agent
from sage_bench.solvers.agents.toolbox import Mode
from sage_bench.solvers.posing import Bench
from sage_bench.tasks.record_tasks import bench_task

VERSION = 2


@task
def agent(
    source: str = "sage",
    catalog: str | None = None,
    split: str | list[str] = "test",
    retriever: str | dict[str, Any] = "bm25",
    top_k: int = 5,
    failure_rate: FailureRate = 0,
    budget: int | dict[str, Any] | None = None,
    mode: Mode = "auto",
    seed: int = 0,
    wording: Wording = "original",
    typos: float = 0,
    assist: str | list[str] | None = None,
) -> Task:
    """The model gets `search_tools`, and may call what it finds.

    Args:
        source: `sage`, a public source's name, or the path of your samples.
        catalog: The path of your tools.
        split: `train`, `dev`, `test`, `extra`, `wild`, `wild_dev`, a list of these, or `all`.
        retriever: What answers a search: a retriever's name, or a mapping of `name` and options.
        top_k: How many tools a search returns.
        failure_rate: The share of calls that fail, or `reliability` for each tool's own.
        budget: A number of calls (30 by default), or a mapping of `calls`, `tokens` and `latency_ms`.
        mode: Offer tools `native`ly or in the `prompt`; `auto` is native unless the template drops them.
        seed: Seeds every random choice.
        wording: The `original` requests, or their `reworded` versions.
        typos: The share of words that get a typo. Ids, numbers, dates and gold values are spared.
        assist: Repair a skill, to diagnose failures: `timing`, `tools`, `plan`, a list of these, or `all`.
    """
    assists = choose_assists(assist)
    corpus = load_mixed(source, catalog)
    bench = Bench(corpus, select_split(corpus, split), top_k=top_k, seed=seed, wording=wording, typos=typos)
    solver = tool_agent(retriever, failure_rate, budget, mode, top_k)
    scorer = agent_scorer(source, catalog, faults=bool(failure_rate))
    described = {"challenge": "agent", "method": "agent", "uses_model": True}
    setup = offer_task_tools(retriever, failure_rate, budget, top_k)
    mark = {"assist": assists} if assists else {}
    made = bench_task(bench, split, solver, scorer, VERSION, described | mark, [setup])
    for sample in made.dataset:
        sample.metadata = (sample.metadata or {}) | mark
    return made


def max_model_calls(sample: Sample, budget: Any, **_: Any) -> int:
    return Budget.of(budget).calls + 1
