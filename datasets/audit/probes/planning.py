"""Whether the gold plan can be read off the candidates' types.

A guess counts as right if it has the gold's tools, in any order, so each figure bounds `plan_success`.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from sage_bench.datasets.audit.findings import Finding, judged, skipped
from sage_bench.datasets.audit.probes import probing
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import Record
from sage_bench.datasets.tool import Tool
from sage_bench.datasets.worlds.links import gives, needed_ids, needs

MAX_SUCCESS = 0.1


def planning_shortcuts(corpus: Corpus) -> Iterator[Finding]:
    check = "planning from the candidates' types"
    records = probing.with_pools(corpus)
    if len(records) < probing.MIN_SAMPLES:
        yield skipped(check, f"{probing.MIN_SAMPLES} samples with 1 to {probing.MAX_POOL} candidates")
        return
    pools = [probing.pool_of(record, corpus) for record in records]
    links = list(map(_links, pools))
    golds = [
        {at for at, tool in enumerate(pool) if tool.tool_id in record.gold_tools}
        for record, pool in zip(records, pools, strict=True)
    ]
    guesses = {
        "every candidate": [set(range(len(pool))) for pool in pools],
        "largest linked set": list(map(_largest_component, links)),
        "longest chain": list(map(_longest_chain, links)),
    }
    for model, scores in probing.candidate_scores(
        records, pools, _link_features(records, pools, links)
    ).items():
        guesses[f"{model} told the length"] = [
            _best_workflow(linked, odds, len(gold))
            for linked, odds, gold in zip(links, scores, golds, strict=True)
        ]
    success = {name: sum(map(set.__eq__, each, golds)) / len(golds) for name, each in guesses.items()}
    figures = ", ".join(f"{name} {value:.1%}" for name, value in success.items())
    yield judged(check, max(success.values()) < MAX_SUCCESS, f"{figures} (under {MAX_SUCCESS:.0%})")


def _links(pool: list[Tool]) -> probing.Array:
    """Whether the tool of a row supplies a required input of the tool of a column."""
    needed = list(map(needs, pool))
    links = np.array([[not given.isdisjoint(each) for each in needed] for given in map(gives, pool)])
    np.fill_diagonal(links, False)
    return links


def _link_features(
    records: Sequence[Record], pools: Sequence[list[Tool]], links: Sequence[probing.Array]
) -> list[probing.Array]:
    """Also how often a tool is gold in the other plans: more than a planner could learn from train."""
    uses = Counter(tool_id for record in records for tool_id in set(record.gold_tools))
    features = []
    for record, pool, linked in zip(records, pools, links, strict=True):
        supplied = set().union(*map(gives, pool))
        elsewhere = np.array([uses[t.tool_id] - (t.tool_id in record.gold_tools) for t in pool])
        ids = [(len(needed_ids(tool)), len(needed_ids(tool) - supplied)) for tool in pool]
        features.append(
            np.column_stack(
                [linked.sum(0), linked.sum(1), (linked | linked.T).any(0), ids, np.log1p(elsewhere)]
            )
        )
    return features


def _largest_component(links: probing.Array) -> set[int]:
    _, labels = connected_components(links, directed=False)
    return set(np.flatnonzero(labels == np.bincount(labels).argmax()).tolist())


def _longest_chain(links: probing.Array) -> set[int]:
    """Keeps one chain for each last tool, which is exact unless the links form a cycle."""
    edges = np.argwhere(links).tolist()
    chains = {at: {at} for at in range(len(links))}
    while longer := {b: chains[a] | {b} for a, b in edges if a in chains and b not in chains[a]}:
        chains = longer
    return next(iter(chains.values()))


def _best_workflow(links: probing.Array, scores: probing.Array, length: int) -> set[int]:
    """From each candidate, add the likeliest tool, a linked one if there is any; keep the best result."""
    joined = links | links.T
    chosen = np.eye(len(scores), dtype=bool)
    totals = scores.copy()
    for _ in range(length - 1):
        worth = np.where(chosen, -np.inf, scores - np.where(chosen @ joined, 0, np.ptp(scores) + 1))
        chosen[np.arange(len(scores)), worth.argmax(axis=1)] = True
        totals += worth.max(axis=1)
    return set(np.flatnonzero(chosen[totals.argmax()]).tolist())
