"""The booking system of a rota."""

from sage_bench.datasets.worlds.ladder.world import (
    Assessment,
    Difference,
    LadderWorld,
    Refused,
    takes,
    world_tool,
)
from sage_bench.datasets.worlds.rota import wording
from sage_bench.datasets.worlds.rota.drawing import RotaCase
from sage_bench.datasets.worlds.rota.problem import DAYS

_SHIFTS = takes("shift_ids", 'Such as ["S1"].', "array")
_TOOLS = (
    world_tool("view_rota", "read", "Show the shifts, who quoted what for each, and the bookings so far."),
    world_tool(
        "book_shifts", "write", "Give open shifts to one person.", takes("person", "A name."), _SHIFTS
    ),
    world_tool("release_shifts", "write", "Make booked shifts open again.", _SHIFTS),
)


class RotaWorld(LadderWorld):
    tools = _TOOLS

    def __init__(self, case: RotaCase) -> None:
        self.case, self.staffing = case, case.staffing
        self.policy, self.request = case.policy, case.request
        self.calls = 2 * len(self.staffing.shifts)
        self.rota: dict[str, str] = {}
        self._people = {who.casefold(): who for each in self.staffing.shifts.values() for who in each.quotes}

    def facts(self) -> object:
        return self.case

    def view_rota(self) -> str:
        staffing, lines = self.staffing, ["Shifts and quotes:"]
        for name, shift in staffing.shifts.items():
            quotes = ", ".join(f"{person} {price}" for person, price in shift.quotes.items())
            lines.append(f"{name} {DAYS[shift.day]} {shift.slot}: {quotes}")
        if staffing.caps:
            lines.append("Limits: " + ", ".join(f"{who} {cap}" for who, cap in sorted(staffing.caps.items())))
        lines += [f"Keep apart: {one} and {other}" for one, other in staffing.apart]
        booked = ", ".join(f"{name} {self.rota[name]}" for name in staffing.shifts if name in self.rota)
        return "\n".join([*lines, f"Booked: {booked or 'nothing'}"])

    def book_shifts(self, person: str, shift_ids: list[str]) -> str:
        if (who := self._people.get(person.strip().casefold())) is None:
            raise Refused(f"Nobody named {person!r} has quoted.")
        names = self._known(shift_ids)
        if taken := [name for name in names if name in self.rota]:
            raise Refused(
                f"{taken[0]} is booked for {self.rota[taken[0]]}: release it first. Nothing changed."
            )
        self.rota |= dict.fromkeys(names, who)
        if still_open := len(self.staffing.shifts) - len(self.rota):
            return f"Booked. Still open: {still_open}."
        for shift, unwilling in self.case.refusal:
            if self.rota[shift] == unwilling:
                del self.rota[shift]
                return "Booked.\n" + wording.DECLINED.templates[0].format(person=unwilling, shift=shift)
        return "Booked. The rota is full, and everyone has confirmed."

    def release_shifts(self, shift_ids: list[str]) -> str:
        for name in self._known(shift_ids):
            self.rota.pop(name, None)
        return "Released."

    def _known(self, shift_ids: list[str]) -> list[str]:
        names = [name.strip().upper() for name in shift_ids]
        if unknown := [name for name in names if name not in self.staffing.shifts]:
            raise Refused(f"There is no shift {unknown[0]!r}. Nothing changed.")
        if not names:
            raise Refused("Name at least one shift.")
        return names

    def assess(self) -> Assessment:
        shifts, breaches = self.staffing.shifts, list(self.staffing.breaches(self.rota))
        differences = [
            *(Difference("broken_rule", f"{', '.join(names)}: {rule}.", True) for rule, names in breaches),
            *(Difference("incomplete", f"{name} is open.") for name in shifts if name not in self.rota),
        ]
        if differences:
            sound = set(self.rota).difference(*(names for _, names in breaches))
            return Assessment(len(sound) / len(shifts), differences)
        paid, least = self.staffing.cost(self.rota), self.case.least_cost
        if paid > least:
            differences.append(Difference("not_cheapest", f"The rota costs {paid}; the least is {least}."))
        return Assessment(least / paid, differences, (paid, least))
