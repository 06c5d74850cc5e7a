"""A rota to fill: its shifts, its people, its rules and its cheapest solution."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from sage_bench.datasets.worlds.ladder.optimum import Limit, cheapest

DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
SLOTS = ("early", "late", "night")

Booking = tuple[str, str]
"""A shift's id and a person."""


@dataclass(frozen=True)
class Shift:
    day: int
    slot: str
    hours: int
    quotes: dict[str, int]


@dataclass(frozen=True)
class Staffing:
    """`caps` are hours a week, and `fees` are paid once for anyone who works. Either may be empty."""

    shifts: dict[str, Shift]
    caps: dict[str, int]
    fees: dict[str, int]
    apart: list[tuple[str, str]]
    needs_rest: bool

    def cost(self, rota: Mapping[str, str]) -> int:
        quoted = sum(self.shifts[shift].quotes[person] for shift, person in rota.items())
        return quoted + sum(self.fees.get(person, 0) for person in set(rota.values()))

    def cheapest_rota(self, refused: Collection[Booking] = ()) -> dict[str, str] | None:
        costs = {(name, who): q for name, shift in self.shifts.items() for who, q in shift.quotes.items()}
        limits: list[Limit[Booking]] = [({booking: 1}, 0) for booking in refused]
        for name, shift in self.shifts.items():
            limits += [({(name, who): sign for who in shift.quotes}, sign) for sign in (1, -1)]
        for _, weights, most in self.rules:
            person = next(iter(weights))[1]
            if self.fees and all(who == person for _, who in weights):
                # Nobody has room for anything until their fee is paid.
                costs["", person] = self.fees[person]
                limits.append(({**weights, ("", person): -most}, 0))
            else:
                limits.append((weights, most))
        taken = cheapest(costs, limits)
        return None if taken is None else {shift: who for shift, who in taken if shift}

    def breaches(self, rota: Mapping[str, str]) -> Iterator[tuple[str, list[str]]]:
        """Each broken rule, with the shifts that break it."""
        for name, person in rota.items():
            if person not in self.shifts[name].quotes:
                yield f"{person} gave no quote", [name]
        for text, weights, most in self.rules:
            booked = {name: weight for (name, who), weight in weights.items() if rota.get(name) == who}
            if sum(booked.values()) > most:
                yield text, list(booked)

    @cached_property
    def rules(self) -> list[tuple[str, dict[Booking, int], int]]:
        """What a breach is called, the bookings that count towards it, and the most that they may weigh."""
        groups: dict[tuple[str, int], dict[Booking, int]] = defaultdict(dict)
        pairs = {person: pair for pair in self.apart for person in pair}
        for name, shift in self.shifts.items():
            day = DAYS[shift.day]
            for who in shift.quotes:
                groups[f"{who} works twice on {day}", 1][name, who] = 1
                if self.caps:
                    groups[f"{who} works over {self.caps[who]} hours", self.caps[who]][name, who] = (
                        shift.hours
                    )
                night = shift.day - (shift.slot == "early")
                if self.needs_rest and shift.slot != "late" and night >= 0:
                    groups[f"{who} has no rest after {DAYS[night]} night", 1][name, who] = 1
                if who in pairs:
                    groups[f"{' and '.join(pairs[who])} both work {day} {shift.slot}", 1][name, who] = 1
        return [(text, weights, most) for (text, most), weights in groups.items()]
