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
    quotes: dict[str, int]


@dataclass(frozen=True)
class Staffing:
    """`caps`, which may be empty, are the most shifts that each person works."""

    shifts: dict[str, Shift]
    caps: dict[str, int]
    apart: list[tuple[str, str]]
    needs_rest: bool

    def cost(self, rota: Mapping[str, str]) -> int:
        return sum(self.shifts[shift].quotes[person] for shift, person in rota.items())

    def cheapest_rota(self, refused: Collection[Booking] = ()) -> dict[str, str] | None:
        costs = {(name, who): q for name, shift in self.shifts.items() for who, q in shift.quotes.items()}
        limits: list[Limit[Booking]] = [({booking: 1}, 0) for booking in refused]
        for name, shift in self.shifts.items():
            limits += [({(name, who): sign for who in shift.quotes}, sign) for sign in (1, -1)]
        limits += [(dict.fromkeys(bookings, 1), most) for _, bookings, most in self.rules]
        taken = cheapest(costs, limits)
        return None if taken is None else dict(taken)

    def breaches(self, rota: Mapping[str, str]) -> Iterator[tuple[str, list[str]]]:
        """Each broken rule, with the shifts that break it."""
        for name, person in rota.items():
            if person not in self.shifts[name].quotes:
                yield f"{person} gave no quote", [name]
        for text, bookings, most in self.rules:
            if len(booked := [name for name, who in bookings if rota.get(name) == who]) > most:
                yield text, booked

    @cached_property
    def rules(self) -> list[tuple[str, list[Booking], int]]:
        """What a breach is called, the bookings that count towards it, and how many of them may be made."""
        groups: dict[tuple[str, int], list[Booking]] = defaultdict(list)
        pairs = {person: pair for pair in self.apart for person in pair}
        for name, shift in self.shifts.items():
            day, night = DAYS[shift.day], shift.day - (shift.slot == "early")
            for who in shift.quotes:
                groups[f"{who} works twice on {day}", 1].append((name, who))
                if self.caps:
                    groups[f"{who} is over the limit of {self.caps[who]}", self.caps[who]].append((name, who))
                if self.needs_rest and shift.slot != "late" and night >= 0:
                    groups[f"{who} has no rest after {DAYS[night]} night", 1].append((name, who))
                if who in pairs:
                    groups[f"{' and '.join(pairs[who])} both work {day} {shift.slot}", 1].append((name, who))
        return [(text, bookings, most) for (text, most), bookings in groups.items() if len(bookings) > most]
