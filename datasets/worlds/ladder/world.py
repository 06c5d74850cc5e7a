"""What a family of the ladder provides: a world to act in, and a player who is shown none of its insides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Literal

from sage_bench.datasets.records import Call
from sage_bench.datasets.tool import Effect, JsonType, Parameter, Tool

Cause = Literal[
    "timing",
    "selection",
    "arguments",
    "broken_rule",
    "lost_information",
    "repeated_write",
    "not_cheapest",
    "incomplete",
    "budget",
    "context_full",
]

Move = Call | str
"""A call, or a reply in words."""


class Refused(Exception):
    """A tool does nothing, and tells the caller why."""


@dataclass(frozen=True)
class Difference:
    """One way in which the end state misses the target. `harm` is a write that should not have stood."""

    cause: Cause
    text: str
    harm: bool = False


@dataclass(frozen=True)
class Assessment:
    """No `differences` is success. A world with prices gives `cost`, paid and least, once its job is done."""

    partial: float
    differences: Sequence[Difference]
    cost: tuple[int, int] | None = None


class LadderWorld(ABC):
    """One instance in play. Each tool is the method of its name, and is given valid arguments only.

    `policy` and `request` are all that the player is told. `calls` is what an unhurried player needs.
    """

    policy: str
    request: str
    tools: Sequence[Tool]
    calls: int
    turns = 1

    @abstractmethod
    def assess(self) -> Assessment: ...

    @abstractmethod
    def facts(self) -> object:
        """What was drawn, for a fingerprint. It must be quick, and its `repr` the same on every machine."""

    def run(self, call: Call) -> str:
        try:
            return str(getattr(self, call.tool_id)(**call.arguments or {}))
        except Refused as refusal:
            return f"Error: {refusal}"

    def hear(self, said: str) -> str | None:
        """The user's next message, if there is one."""
        return None

    def need(self, turn: int) -> str:
        """For the `timing` assist: what the user's message of that number, from 0, calls for."""
        return "tool calls"

    def steps(self, calls: Sequence[Call]) -> list[str]:
        """For the `plan` assist: the reference's calls of one turn, without their arguments."""
        return [call.tool_id for call in calls]

    def keep_needed_tools(self) -> None:  # noqa: B027
        """For the `tools` assist, in a world that has further tools behind a search."""


@dataclass(frozen=True)
class Seat:
    """All that a player has. `call(tool, **arguments)` gives the result; `say` gives the user's answer."""

    opening: str
    call: Callable[..., str]
    say: Callable[[str], str | None]


@dataclass(frozen=True)
class LadderFamily:
    """`draw` makes an instance's fixed facts from a level, and `world` starts a game on them."""

    draw: Callable[[Random, int], Any]
    world: Callable[[Any], LadderWorld]
    reference: Callable[[Seat], None]


def world_tool(name: str, effect: Effect, description: str, *inputs: Parameter) -> Tool:
    return Tool(tool_id=name, effect=effect, description=description, inputs=list(inputs))


def takes(name: str, description: str, kind: JsonType = "string", **more: Any) -> Parameter:
    items = {"type": "string"} if kind == "array" else None
    return Parameter(name=name, description=description, type=kind, items=items, **more)


def page_of(rows: Sequence[str], page: int, size: int, heading: str) -> str:
    pages = max(1, -(-len(rows) // size))
    if not 1 <= page <= pages:
        raise Refused(f"The pages are 1 to {pages}.")
    return "\n".join([heading, *rows[(page - 1) * size : page * size], f"Page {page} of {pages}."])


def all_pages(seat: Seat, tool: str, **arguments: Any) -> list[str]:
    """The first page's heading, and then the rows of every page."""
    *lines, foot = seat.call(tool, **arguments).splitlines()
    for page in range(2, int(foot.split()[-1].rstrip(".")) + 1):
        lines += seat.call(tool, **arguments, page=page).splitlines()[1:-1]
    return lines
