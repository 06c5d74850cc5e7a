"""Finding the cheapest route by searching back from the goals, and planning anew after each fault."""

import re
from collections.abc import Callable, Collection, Sequence

from sage_bench.datasets.worlds.ladder.world import Seat
from sage_bench.datasets.worlds.route import wording
from sage_bench.datasets.worlds.route.problem import Service, cheapest_route

Router = Callable[[Sequence[Service], Collection[str], Sequence[str]], list[Service]]


def find_route(seat: Seat, choose: Router = cheapest_route) -> None:
    held, goals = ((p.read(seat.opening) or {})["files"].split(" + ") for p in (wording.HELD, wording.WANTED))
    services = _search(seat, held, goals)
    if wording.BUY in seat.opening:
        seat.call("buy", tool=choose(services, held, goals)[0].name)
    else:
        current = (wording.STALE.read(seat.opening) or {}).get("edition")
        lineages = {kind: frozenset[str]() for kind in held}
        while faulty := _run(seat, choose(services, held, goals), lineages, current):
            services.remove(faulty)
        seat.call("deliver", kinds=goals)
    seat.say("Everything is delivered.")


def _search(seat: Seat, held: list[str], goals: list[str]) -> list[Service]:
    services: dict[str, Service] = {}
    known, wanted = set(held), goals
    while wanted:
        known.update(wanted)
        listing = seat.call("search_tools", query=" ".join(wanted))
        for name, needs, makes, price in re.findall(r"(\w+): (.+) -> (.+), price (\d+)", listing):
            services[name] = Service(name, tuple(needs.split(" + ")), tuple(makes.split(" + ")), int(price))
        wanted = sorted({need for each in services.values() for need in each.needs} - known)
    return list(services.values())


def _run(
    seat: Seat, route: list[Service], lineages: dict[str, frozenset[str]], current: int | None
) -> Service | None:
    """The first faulty service, if any. `lineages` say what went into the newest file of each kind."""
    for service in route:
        lineage = frozenset({service.name}).union(*(lineages[need] for need in service.needs))
        if all(lineages.get(kind) == lineage for kind in service.makes):
            continue
        if not (result := seat.call("run_tool", tool=service.name)).startswith("Made"):
            return service
        lineages |= dict.fromkeys(service.makes, lineage)
        if current and f"Edition {current}." not in result:
            return service
    return None
