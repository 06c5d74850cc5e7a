"""Stateful jobs, drawn from a seed, that double in size with each level."""

from dataclasses import asdict
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample

from sage_bench.datasets.worlds.ladder.assists import choose_assists
from sage_bench.datasets.worlds.ladder.instances import FAMILIES, Instance, choose_levels, choose_names
from sage_bench.errors import UserError
from sage_bench.scorers.ladder.scorer import ladder_scorer
from sage_bench.solvers.agents.ladder import ladder_agent, ladder_budget, offer_ladder_tools
from sage_bench.solvers.agents.toolbox import Mode
from sage_bench.tasks.benchmark_tasks import benchmark_task

VERSION = 2
DATA_VERSION = "1"
"""Raise it whenever a seed's instances change."""

MAX_INSTANCES = 1000


@task
def ladder(
    family: str | list[str] = "all",
    level: int | str | list[int] = "all",
    instances: int = 4,
    seed: int = 0,
    budget: int | dict[str, Any] | None = None,
    assist: str | list[str] | None = None,
    mode: Mode = "auto",
) -> Task:
    """Small worlds of records, tools and a policy, scored by their end state.

    Args:
        family: `dialogue`, `route`, `rota`, `bulk`, `policy`, a list of these, or `all`.
        level: A number from 1, a list, or `all` for the published ones, 1 to 6.
        instances: How many to draw for each family and level.
        seed: A new seed gives new instances.
        budget: A number of calls, or a mapping of `calls` and `tokens`. By default it grows with the level.
        assist: Repair a skill, to diagnose failures: `timing`, `tools`, `plan`, a list of these, or `all`.
        mode: Offer tools `native`ly or in the `prompt`; `auto` is native unless the template drops them.
    """
    families, levels = choose_names("family", family, FAMILIES), choose_levels(level)
    if not families:
        raise UserError(f"Name at least one family: {', '.join(FAMILIES)}.")
    if type(instances) is not int or not 1 <= instances <= MAX_INSTANCES:
        raise UserError(f"instances is a whole number from 1 to {MAX_INSTANCES}; got {instances!r}.")
    if type(seed) is not int:
        raise UserError(f"seed is a whole number; got {seed!r}.")
    assists = choose_assists(assist)
    # The lowest level first, and the families in turn, so that `--limit` is cheap and reaches them all.
    drawn = [Instance(name, at, seed, n) for at in levels for n in range(instances) for name in families]
    samples = [_sample(instance, budget, assists) for instance in drawn]
    described = {"challenge": "ladder", "source": "sage", "split": "all", "data_version": DATA_VERSION}
    made = benchmark_task(samples, ladder_agent(mode), ladder_scorer(), mode, VERSION, **described)
    made.setup = offer_ladder_tools()
    made.metadata = (made.metadata or {}) | ({"assist": assists} if assists else {})
    return made


def _sample(instance: Instance, budget: int | dict[str, Any] | None, assists: list[str]) -> Sample:
    world = instance.world()
    limits = ladder_budget(budget, world)
    if limits.latency_ms:
        raise UserError("The ladder's tools take no time, so its budget has no latency_ms.")
    metadata = {
        **asdict(instance),
        "group": instance.sample_id,
        "fingerprint": instance.fingerprint,
        "turns": world.turns,
        "budget": limits.model_dump(exclude_none=True),
    }
    return Sample(
        world.request, id=instance.sample_id, metadata=metadata | ({"assist": assists} if assists else {})
    )


def max_model_calls(sample: Sample, **_: Any) -> int:
    metadata = sample.metadata or {}
    return int(metadata["budget"]["calls"] + metadata["turns"])
