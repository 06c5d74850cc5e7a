"""Scripted players on every family and published level of the ladder, with no Inspect run.

python benchmarks/ladder_fairness.py [SEEDS]
"""

import re
import sys
from collections import defaultdict
from dataclasses import replace
from functools import partial
from random import Random
from statistics import fmean

from measuring import cpu_seconds, print_header, print_row

from sage_bench.datasets.worlds.dialogue import wording as dialogue
from sage_bench.datasets.worlds.ladder.game import default_calls, played, reference_moves, replay
from sage_bench.datasets.worlds.ladder.instances import FAMILIES, PUBLISHED_LEVELS, Instance, family_named
from sage_bench.datasets.worlds.ladder.mutations import mutations
from sage_bench.datasets.worlds.ladder.optimum import cheapest
from sage_bench.datasets.worlds.ladder.phrases import meaning
from sage_bench.datasets.worlds.route.problem import in_order, makers_of

STANDING = ("ship_by", "ship_as_before", "pack", "unpack", "hold", "lift_oldest_hold", "limit")


def shift_by_shift(order, staffing, refused):
    """Each shift goes to the first person in `order` who breaks no rule."""
    rota = {}
    for name, shift in staffing.shifts.items():
        free = (who for who in order(shift.quotes) if (name, who) not in refused)
        if person := next((who for who in free if not any(staffing.breaches(rota | {name: who}))), None):
            rota[name] = person
    return rota


def file_by_file(pick, services, held, goals):
    """Each file gets the route that `pick` takes of those to it, whatever the other files need."""
    makers, routes = makers_of(services), {kind: frozenset() for kind in held}

    def route(kind):
        if kind not in routes:
            routes[kind] = pick([frozenset({each}).union(*map(route, each.needs)) for each in makers[kind]])
        return routes[kind]

    chosen = frozenset().union(*map(route, goals))
    return in_order([each for each in services if each in chosen], held)


def greedy(family, seat):
    """The cheapest next step; or forgetting instructions, retrying blindly, ignoring amendments."""
    reference = family_named(family).reference

    def say(reply):
        message = seat.say(reply)
        while message and meaning(dialogue.MESSAGES, message)[0] in STANDING:
            message = seat.say("Noted.")
        return message

    def call(tool, /, **arguments):
        result = seat.call(tool, **arguments)
        if "timed out" in result:
            return seat.call(tool, **arguments)
        return re.sub(r".*\d{4}-\d\d-\d\d.*\n", "", result)

    if family == "rota":
        return reference(seat, partial(shift_by_shift, lambda quotes: sorted(quotes, key=quotes.get)))
    if family == "route":
        return reference(seat, partial(file_by_file, partial(min, key=lambda r: sum(s.price for s in r))))
    try:
        reference(replace(seat, call=call, say=say))
    except (KeyError, IndexError, ValueError):
        if family != "dialogue":  # There its own mistakes can leave a later reference with no meaning.
            raise


def guessing(instance, chance, seat):
    """Random choices that keep the rules; or the reference's calls, writing any number seen so far."""
    reference = family_named(instance.family).reference
    if instance.family == "rota":
        return reference(
            seat, partial(shift_by_shift, lambda quotes: chance.sample(list(quotes), len(quotes)))
        )
    if instance.family == "route":
        return reference(seat, partial(file_by_file, chance.choice))
    seen = seat.opening
    for move in reference_moves(instance):
        if isinstance(move, str):
            seen += seat.say(move) or ""
            continue
        numbers = [int(number) for number in re.findall(r"(?<![-\d])\d+(?![-\d])", seen)]
        guessed = {
            name: chance.choice(numbers) for name in ("quantity", "amount", "pay") if name in move.arguments
        }
        seen += seat.call(move.tool_id, **move.arguments | guessed)


def outcomes(instance):
    moves, chance = reference_moves(instance), Random(instance.sample_id)
    fits = 2 * sum(not isinstance(move, str) for move in moves) <= default_calls(instance.world())
    assert fits, f"The reference uses over half of the budget of {instance.sample_id}."
    worlds = {
        "Reference": replay(instance, moves),
        "Nothing": replay(instance, ["Done."] * instance.world().turns),
        **{name.title(): replay(instance, each) for name, each in mutations(instance).items()},
        "Guessing": played(instance, partial(guessing, instance, chance)).world,
        "Greedy": played(instance, partial(greedy, instance.family)).world,
    }
    return {name: not world.assess().differences for name, world in worlds.items()}


def with_optimum(instance):
    """Drawing, and whatever a verdict needs to be solved."""
    case = instance.world().case
    return getattr(case, "least_cost", None), getattr(case, "best", None)


def main(seeds=20):
    cheapest({"warm": 1}, [])
    players = ["Reference", "Nothing", "Dropped", "Changed", "Added", "Guessing", "Greedy"]
    print_header(
        ["Family", *players[:5], *(f"{name}, by level" for name in players[5:]), "Slowest draw and optimum"]
    )
    for family in FAMILIES:
        passed, seconds = defaultdict(list), []
        for level in PUBLISHED_LEVELS:
            for seed in range(seeds):
                print(f"{family}, level {level}, seed {seed}  ", end="\r", file=sys.stderr)
                instance = Instance(family, level, seed)
                seconds.append(cpu_seconds(partial(with_optimum, instance)))
                for name, success in outcomes(instance).items():
                    passed[name].append(success)
                    passed[name, level].append(success)
        by_level = (
            " ".join(f"{100 * fmean(passed[name, at]):.0f}" for at in PUBLISHED_LEVELS)
            for name in players[5:]
        )
        counts = (f"{sum(passed[name])}/{len(passed[name])}" for name in players[:5])
        print_row(family, *counts, *by_level, f"{max(seconds):.2f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
