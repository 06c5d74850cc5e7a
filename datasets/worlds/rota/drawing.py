"""Drawing a rota around a hidden solution, so that one always exists."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from random import Random

from sage_bench.datasets.worlds.ladder.optimum import parts_of
from sage_bench.datasets.worlds.ladder.phrases import some
from sage_bench.datasets.worlds.rota import wording
from sage_bench.datasets.worlds.rota.problem import DAYS, SLOTS, Booking, Shift, Staffing

# The level from which each rule applies.
_CAPS, _REFUSAL, _REST, _APART = 3, 3, 4, 5
_QUOTES = 5


@dataclass(frozen=True)
class RotaCase:
    """`doubtful` are the bookings that might be declined, in the order in which they are considered."""

    policy: str
    request: str
    staffing: Staffing
    doubtful: list[Booking]

    @cached_property
    def refusal(self) -> list[Booking]:
        """The first doubtful booking that every cheapest rota has, and some dearer rota does without."""
        best = self.staffing.cheapest_rota()
        assert best
        least, shared = self.staffing.cost(best), set(best.items())
        for booking in self.doubtful:
            # A booking that one optimum lacks cannot qualify, so the solver's choice only saves work.
            if booking in shared and (other := self.staffing.cheapest_rota([booking])):
                if self.staffing.cost(other) > least:
                    return [booking]
                shared &= set(other.items())
        return []

    @cached_property
    def least_cost(self) -> int:
        return self.staffing.cost(self.staffing.cheapest_rota(self.refusal) or {})


def draw_rota(chance: Random, level: int) -> RotaCase:
    teams, team_level = parts_of(level, largest=7)
    size = 1 if level == 1 else 2**team_level
    days = min(len(DAYS), 1 + size // 3)
    heads = max(3, -(-size // days) * 3 // 2 + 1)
    people = some(chance, wording.PEOPLE, teams * heads)
    staffing = Staffing({}, {}, [], level >= _REST)
    for team in range(teams):
        _add_team(chance, staffing, people[team * heads : (team + 1) * heads], size, days, level)
    bookings = [(name, person) for name, shift in staffing.shifts.items() for person in shift.quotes]
    rules = {
        wording.GOAL: 1,
        wording.ONE_A_DAY: 2,
        wording.CAPS: _CAPS,
        wording.REST: _REST,
        wording.APART: _APART,
        wording.REFUSAL: _REFUSAL,
        wording.UNCHECKED: 2,
    }
    role = wording.ROLE.say(chance, place=chance.choice(wording.PLACES))
    policy = "\n".join([role, *(rule for rule, since in rules.items() if level >= since)])
    doubtful = chance.sample(bookings, len(bookings)) if level >= _REFUSAL else []
    return RotaCase(policy, wording.REQUEST.say(chance), staffing, doubtful)


def _add_team(
    chance: Random, staffing: Staffing, people: list[str], size: int, days: int, level: int
) -> None:
    rates = dict(zip(people, chance.sample(range(140, 240), len(people)), strict=True))
    worked = Counter[str]()
    slots: dict[tuple[int, str], list[str]] = {}
    for day in range(days):
        count, free = len(range(day, size, days)), list(people)
        for slot in sorted((SLOTS[(day + at) % 3] for at in range(count)), key=SLOTS.index):
            tired = slots.get((day - 1, "night"), []) if slot == "early" else []
            planted = chance.choice([person for person in free if person not in tired])
            free.remove(planted)
            slots.setdefault((day, slot), []).append(planted)
            worked[planted] += 1
            others = [person for person in people if person != planted]
            quoting = sorted([planted, *chance.sample(others, min(_QUOTES - 1, len(others)))])
            quotes = {who: rates[who] + chance.randint(0, 60) for who in quoting}
            if level == 1:
                quotes = {who: rates[who] for who in quoting}  # No tie, so that there is a choice to make.
            staffing.shifts[f"S{len(staffing.shifts) + 1}"] = Shift(day, slot, quotes)
    if level >= _CAPS:
        staffing.caps.update({who: max(1, worked[who] + (chance.random() < 0.4)) for who in people})
    if level >= _APART:
        unpaired = people[: len(people) * 2 // 3]
        for pair in combinations(list(unpaired), 2):
            if set(pair) <= set(unpaired) and not any(set(pair) <= set(each) for each in slots.values()):
                staffing.apart.append(pair)
                unpaired = [person for person in unpaired if person not in pair]
