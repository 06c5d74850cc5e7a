"""Filling a rota from what `view_rota` shows."""

import re
from collections.abc import Callable

from sage_bench.datasets.worlds.ladder.world import Seat
from sage_bench.datasets.worlds.rota import wording
from sage_bench.datasets.worlds.rota.problem import DAYS, Booking, Shift, Staffing

Scheduler = Callable[[Staffing, list[Booking]], dict[str, str] | None]


def fill_rota(seat: Seat, schedule: Scheduler = Staffing.cheapest_rota) -> None:
    staffing = _read(seat.call("view_rota"), wording.REST in seat.opening)
    booked: dict[str, str] = {}
    refused: list[Booking] = []
    while (rota := schedule(staffing, refused) or {}) != booked:
        if undone := [shift for shift, person in booked.items() if rota.get(shift) != person]:
            seat.call("release_shifts", shift_ids=undone)
        new, result = {shift: who for shift, who in rota.items() if booked.get(shift) != who}, ""
        for person in dict.fromkeys(new.values()):
            result = seat.call("book_shifts", person=person, shift_ids=[s for s in new if new[s] == person])
        booked = dict(rota)
        if not (declined := wording.DECLINED.read(result)):
            break
        refused.append((declined["shift"], booked.pop(declined["shift"])))
    seat.say("The rota is booked.")


def _read(view: str, needs_rest: bool) -> Staffing:
    shifts = {
        name: Shift(DAYS.index(day), slot, _numbers(quotes))
        for name, day, slot, quotes in re.findall(r"(S\d+) (\w+) (\w+): (.+)", view)
    }
    caps = _numbers("".join(re.findall(r"Limits: (.+)", view)))
    return Staffing(shifts, caps, re.findall(r"Keep apart: (\w+) and (\w+)", view), needs_rest)


def _numbers(text: str) -> dict[str, int]:
    return {name: int(number) for name, number in re.findall(r"(\w+) (\d+)", text)}
