"""The candidate tools of a sample."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

import numpy as np

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.families import families
from sage_bench.datasets.records import Record
from sage_bench.datasets.seeds import stable_seed

Candidates = Literal["catalog", "sample"] | int
Distractors = Literal["random", "lookalike"]


def candidate_pool(
    record: Record, catalog: Catalog, candidates: Candidates, distractors: Distractors, seed: int
) -> list[str] | None:
    """Tool ids in a seeded order that hides the gold, or None for the whole catalogue."""
    if candidates == "catalog":
        return None
    sample_seed = stable_seed(seed, record.sample_id)
    if candidates == "sample":
        pool = own_pool(record)
    elif distractors == "random":
        pool = random_pool(record.gold_tools, catalog, candidates, sample_seed)
    else:
        pool = lookalike_pool(record.gold_tools, catalog, candidates, sample_seed)
    return None if pool is None else shuffled(pool, sample_seed)


def own_pool(record: Record) -> list[str] | None:
    """The tools that a record lists or defines, or None if it does neither."""
    if record.candidate_tools is None and record.tools:
        return [tool.tool_id for tool in record.tools]
    return record.candidate_tools


def shuffled(tool_ids: Iterable[str], seed: int) -> list[str]:
    """An order that depends on the seed and the ids, and not on the order given."""
    ordered = sorted(set(tool_ids))
    return [ordered[i] for i in np.random.default_rng([seed, 1]).permutation(len(ordered))]


def random_pool(gold: Iterable[str], catalog: Catalog, size: int, seed: int) -> list[str]:
    """The gold, topped up from one seeded order, so that smaller pools are nested in larger ones."""
    pool = dict.fromkeys(gold)
    for position in np.random.default_rng(seed).permutation(len(catalog)):
        if len(pool) >= size:
            break
        pool[catalog.ids[position]] = None
    return list(pool)


def lookalike_pool(gold: Iterable[str], catalog: Catalog, size: int, seed: int) -> list[str]:
    """The gold's families, and as many other whole families as fit, category by category and its own first.

    Filling up from all categories at once would leave the gold's as the one that stands out.
    """
    wanted = set(gold)
    categories = {catalog[tool_id].category for tool_id in wanted}
    groups = families(catalog)
    drawn = [groups[i] for i in np.random.default_rng(seed).permutation(len(groups))]
    pool = [tool_id for family in drawn if wanted.intersection(family) for tool_id in family]
    others = [family for family in drawn if wanted.isdisjoint(family)]
    order = dict.fromkeys(catalog[family[0]].category for family in others)
    place = {name: -1 if name in categories else number for number, name in enumerate(order)}
    for family in sorted(others, key=lambda family: place[catalog[family[0]].category]):
        if len(pool) + len(family) > size:
            break
        pool += family
    return pool


def family_pool(needed: Iterable[str], nearest: Iterable[str], catalog: Catalog, size: int) -> list[str]:
    """Whole families up to `size` tools or more: those of the `needed` ones, then those of the `nearest`."""
    family_of = _family_of(catalog)
    pool = dict.fromkeys(member for tool_id in needed for member in family_of[tool_id])
    for tool_id in nearest:
        if len(pool) >= size:
            break
        pool |= dict.fromkeys(family_of[tool_id])
    return list(pool)


@lru_cache(maxsize=4)
def _family_of(catalog: Catalog) -> dict[str, list[str]]:
    return {tool_id: family for family in families(catalog) for tool_id in family}
