"""Priced services that make files from files, and the cheapest set of them that reaches some goals."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from sage_bench.datasets.worlds.ladder.optimum import Limit, cheapest


@dataclass(frozen=True)
class Service:
    """No chain of services makes a file from itself."""

    name: str
    needs: tuple[str, ...]
    makes: tuple[str, ...]
    price: int


def cheapest_route(services: Sequence[Service], held: Collection[str], goals: Sequence[str]) -> list[Service]:
    """In an order in which they can run."""
    makers = makers_of(services)
    costs = {("run", service.name, ""): service.price for service in services}
    limits: list[Limit[tuple[str, str, str]]] = []
    # Choosing one source for each file, beside the services to run, gives the solver a much tighter bound.
    for file, sources in makers.items():
        wanting: dict[str, dict[tuple[str, str, str], int]] = defaultdict(dict)
        for service in sources:
            source = ("source", service.name, file)
            costs[source] = 0
            limits.append(({source: 1, ("run", service.name, ""): -1}, 0))
            for need in (need for need in service.needs if need not in held):
                wanting[need][source] = 1
        for need, users in wanting.items():
            limits.append((users | {("source", each.name, need): -1 for each in makers.get(need, ())}, 0))
    limits += [({("source", each.name, goal): -1 for each in makers.get(goal, ())}, -1) for goal in goals]
    if (taken := cheapest(costs, limits)) is None:
        raise ValueError("No route reaches the goals.")
    running = {name for kind, name, _ in taken if kind == "run"}
    return in_order([service for service in services if service.name in running], held)


def makers_of(services: Iterable[Service]) -> dict[str, list[Service]]:
    makers = defaultdict(list)
    for service in services:
        for file in service.makes:
            makers[file].append(service)
    return dict(makers)


def in_order(services: Sequence[Service], held: Collection[str]) -> list[Service]:
    ordered: dict[Service, None] = {}
    at_hand = set(held)
    while ready := [each for each in services if each not in ordered and at_hand.issuperset(each.needs)]:
        ordered |= dict.fromkeys(ready)
        at_hand.update(file for each in ready for file in each.makes)
    return list(ordered)
