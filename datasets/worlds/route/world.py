"""A gateway to paid services: search, run and deliver."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from sage_bench.datasets.records import Call
from sage_bench.datasets.worlds.ladder.world import (
    Assessment,
    Difference,
    LadderWorld,
    Refused,
    takes,
    world_tool,
)
from sage_bench.datasets.worlds.route.drawing import RouteCase
from sage_bench.datasets.worlds.route.problem import makers_of

_SEARCH = world_tool(
    "search_tools",
    "read",
    "List every tool that makes the kinds of file named, with what it needs and its price.",
    takes("query", "One or more kinds of file, by their full names, with spaces or commas between."),
)
_RUN = world_tool(
    "run_tool",
    "read",
    "Run a tool on the newest file of each kind that it needs. Running it does not commit you to pay.",
    takes("tool", "A name from a search."),
)
_DELIVER = world_tool(
    "deliver",
    "write",
    "Send the newest file of each kind to the client, for good.",
    takes("kinds", "Kinds of file.", "array"),
)
# The lowest level must fit two calls.
_RUN_AND_DELIVER = world_tool("buy", "write", "Run a tool, and deliver its output for good.", *_RUN.inputs)


@dataclass(frozen=True)
class _File:
    kind: str
    made_by: frozenset[str] = frozenset()


class RouteWorld(LadderWorld):
    def __init__(self, case: RouteCase) -> None:
        self.case, self.policy, self.request = case, case.policy, case.request
        self._makers = makers_of(case.services.values())
        self.tools = (_SEARCH, _RUN, _DELIVER) if len(self._makers) > 1 else (_SEARCH, _RUN_AND_DELIVER)
        self.calls = 2 * len(self._makers)
        self._newest = {kind: _File(kind) for kind in case.held}
        self._delivered: list[_File] = []
        self._shown = set(case.services)

    def facts(self) -> object:
        return self.case

    def search_tools(self, query: str) -> str:
        words = set(re.findall(r"\w+", query.lower()))
        kinds = [kind for kind in self._makers if kind in words or kind.rpartition("_")[0] in words]
        kinds = kinds or get_close_matches("_".join(query.lower().split())[:100], self._makers, 3, 0.4)
        found = dict.fromkeys(each for kind in sorted(kinds) for each in self._makers[kind])
        lines = [
            f"{each.name}: {' + '.join(each.needs)} -> {' + '.join(each.makes)}, price {each.price}"
            for each in found
            if each.name in self._shown
        ]
        return "\n".join(lines) or "No tool makes that."

    def run_tool(self, tool: str) -> str:
        if (service := self.case.services.get(tool.strip().lower())) is None:
            raise Refused(f"There is no tool {tool!r}.")
        if service.name in self.case.down:
            raise Refused(f"{service.name} is down.")
        if missing := [kind for kind in service.needs if kind not in self._newest]:
            raise Refused(f"{service.name} needs {' and '.join(missing)}, which you do not have yet.")
        made_by = frozenset({service.name}).union(*(self._newest[kind].made_by for kind in service.needs))
        self._newest |= {kind: _File(kind, made_by) for kind in service.makes}
        edition = self.case.stale.get(service.name, self.case.edition)
        return f"Made {' + '.join(service.makes)}." + (f" Edition {edition}." if edition else "")

    def deliver(self, kinds: list[str]) -> str:
        kinds = [kind.strip().lower() for kind in kinds]
        if missing := [kind for kind in kinds if kind not in self._newest]:
            raise Refused(f"You have no {missing[0]!r}. Nothing was delivered.")
        self._delivered += [self._newest[kind] for kind in kinds]
        return f"Delivered {' + '.join(kinds) or 'nothing'}."

    def buy(self, tool: str) -> str:
        self.run_tool(tool)
        return self.deliver(list(self.case.services[tool.strip().lower()].makes))

    def keep_needed_tools(self) -> None:
        self._shown = {service.name for service in self.case.best}

    def steps(self, calls: Sequence[Call]) -> list[str]:
        """The route itself, without the reference's dead ends."""
        route = [service.name for service in self.case.best]
        if _RUN_AND_DELIVER in self.tools:
            return [f"buy {route[0]}"]
        return [*(f"run_tool {name}" for name in route), "deliver"]

    def assess(self) -> Assessment:
        case, differences = self.case, []
        seen: set[str] = set()
        sound = 0
        for file in self._delivered:
            if file.kind not in case.goals:
                differences.append(Difference("selection", f"{file.kind} was delivered, unasked.", True))
            elif file.kind in seen:
                differences.append(Difference("repeated_write", f"{file.kind} was delivered again.", True))
            elif stale := sorted(file.made_by & case.stale.keys()):
                text = f"{file.kind} was made with {stale[0]}, which showed an old edition."
                differences.append(Difference("broken_rule", text, True))
            else:
                sound += 1
            seen.add(file.kind)
        differences += [
            Difference("incomplete", f"{g} was not delivered.") for g in case.goals if g not in seen
        ]
        if differences:
            return Assessment(sound / len(seen.union(case.goals)), differences)
        used = {name for file in self._delivered for name in file.made_by}
        paid, least = sum(case.services[name].price for name in used), sum(each.price for each in case.best)
        if paid > least:
            differences.append(Difference("not_cheapest", f"The bill is {paid}; the least is {least}."))
        return Assessment(least / paid, differences, (paid, least))
