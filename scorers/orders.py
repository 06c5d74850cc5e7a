"""Whether a sequence of tools is one of the orders that a plan's dependencies allow.

Where tools repeat, that is NP-hard. So copies of one branch are first put in a fixed order, each step is
confined to the places that it could take, and only what is left is searched.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise

import numpy as np

from sage_bench.datasets.records import PlanStep
from sage_bench.errors import UserError

MAX_TRIES = 3_000_000
"""How often a search may try a step at a place: a few seconds' work."""


def is_valid_order(tool_ids: Sequence[str], steps: Sequence[PlanStep]) -> bool:
    """Each tool meets one step's need, after the steps that it depends on. Raises past `MAX_TRIES`."""
    if len(tool_ids) != len(steps):
        return False
    if all(tool_id in step.need for tool_id, step in zip(tool_ids, steps, strict=True)):
        return True
    graph = _Graph(steps)
    graph.order_copies(set(range(len(steps))))
    places = graph.possible_places(tool_ids)
    return all(places) and _can_fill_every_place(places) and _search(graph.before, places)


class _Graph:
    """Steps by their index, with the steps that must come directly `before` and `after` each."""

    def __init__(self, steps: Sequence[PlanStep]) -> None:
        index = {step.step_id: at for at, step in enumerate(steps)}
        self.needs = [frozenset(step.need) for step in steps]
        self.before = [{index[needed] for needed in step.depends_on} for step in steps]
        self.after: list[set[int]] = [set() for _ in steps]
        for step, earlier in enumerate(self.before):
            for other in earlier:
                self.after[other].add(step)
        order = self._sorted()
        above, below = self._shapes(order, self.before), self._shapes(order[::-1], self.after)
        self._roles = [(above[step], below[step]) for step in range(len(steps))]

    def order_copies(self, steps: set[int]) -> None:
        """Make each step of a branch wait for its counterpart in the previous copy of that branch.

        No sequence is lost: give one copy the earlier of each pair of places and the other the later,
        and both still respect their dependencies.
        """
        if len(steps) < 2:
            return
        branches = list(self._branches(steps))
        if len(branches) == 1:
            shared = self._rarest(steps)
            self.order_copies(steps - shared)
            return self.order_copies(shared)
        copies = defaultdict(list)
        for branch in branches:
            self.order_copies(branch)
            listed = sorted(branch, key=lambda step: (self._roles[step], step))
            copies[self._outline(listed)].append(listed)
        for alike in copies.values():
            for first, second in pairwise(alike):
                for earlier, later in zip(first, second, strict=True):
                    self.before[later].add(earlier)
                    self.after[earlier].add(later)

    def possible_places(self, tool_ids: Sequence[str]) -> list[list[int]]:
        """For each step, the places of its tools that leave room for the steps before and after it."""
        of_need = {
            need: [at for at, tool_id in enumerate(tool_ids) if tool_id in need] for need in set(self.needs)
        }
        places, order, end = [of_need[need] for need in self.needs], self._sorted(), len(tool_ids)
        for step in order:
            taken = max((places[i][0] if places[i] else end for i in self.before[step]), default=-1)
            places[step] = places[step][bisect_right(places[step], taken) :]
        for step in reversed(order):
            taken = min((places[i][-1] if places[i] else -1 for i in self.after[step]), default=end)
            places[step] = places[step][: bisect_left(places[step], taken)]
        return places

    def _sorted(self) -> list[int]:
        return list(TopologicalSorter(dict(enumerate(self.before))).static_order())

    def _shapes(self, order: list[int], neighbours: list[set[int]]) -> dict[int, int]:
        """Equal numbers for steps with the same need, from which the plan looks the same in one direction."""
        numbers: dict[Hashable, int] = {}
        shapes: dict[int, int] = {}
        for step in order:
            shape = (self.needs[step], *sorted(shapes[other] for other in neighbours[step]))
            shapes[step] = numbers.setdefault(shape, len(numbers))
        return shapes

    def _branches(self, steps: set[int]) -> Iterator[set[int]]:
        """The parts of `steps` that no dependency among them joins."""
        left = set(steps)
        for start in sorted(steps):
            if start in left:
                left.remove(start)
                branch = [start]
                for step in branch:
                    joined = (self.before[step] | self.after[step]) & left
                    left -= joined
                    branch.extend(joined)
                yield set(branch)

    def _rarest(self, steps: set[int]) -> set[int]:
        """The steps most likely to hold branches together, such as one login before them all."""
        counts = Counter(self._roles[step] for step in steps)
        fewest = min(counts.values())
        roles = sorted(role for role, count in counts.items() if count == fewest)
        chosen = set(roles[: len(roles) // 2] if len(roles) == len(counts) else roles)
        return {step for step in steps if self._roles[step] in chosen} or {min(steps)}

    def _outline(self, branch: list[int]) -> Hashable:
        """Equal only for branches that could trade places."""
        inside = {step: -1 - at for at, step in enumerate(branch)}
        return tuple(
            (
                self.needs[step],
                frozenset(inside.get(other, other) for other in self.before[step]),
                frozenset(inside.get(other, other) for other in self.after[step]),
            )
            for step in branch
        )


def _can_fill_every_place(places: list[list[int]]) -> bool:
    from scipy.optimize import linear_sum_assignment

    fits = np.zeros((len(places), len(places)), dtype=bool)
    for step, own in enumerate(places):
        fits[step, own] = True
    return bool(fits[linear_sum_assignment(fits, maximize=True)].all())


def _search(before: list[set[int]], places: list[list[int]]) -> bool:
    """Depth first over the sets of finished steps, as bit masks, with the most urgent step first."""
    count = len(places)
    waits_for = [sum(1 << other for other in earlier) for earlier in before]
    takers: list[list[int]] = [[] for _ in places]
    due = [0] * count
    for step in sorted(range(count), key=lambda step: (places[step][-1], step), reverse=True):
        due[places[step][-1]] |= 1 << step
        for place in places[step]:
            takers[place].append(step)
    stack, seen, tries = [0], set(), 0
    while stack:
        done = stack.pop()
        if (place := done.bit_count()) == count:
            return True
        if (tries := tries + len(takers[place])) > MAX_TRIES:
            raise UserError(
                f"The order of this plan could not be judged in {MAX_TRIES:,} tries: too many of the gold's "
                f"{count} steps share a tool and differ in their dependencies. Split the gold plan."
            )
        for step in takers[place]:
            after = done | 1 << step
            if after != done and not (waits_for[step] | due[place]) & ~after and after not in seen:
                seen.add(after)
                stack.append(after)
    return False
