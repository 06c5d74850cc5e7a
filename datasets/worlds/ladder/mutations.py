"""The reference's moves with one write spoilt. A scorer that passes any of them is too lenient."""

from random import Random
from typing import Any

from sage_bench.datasets.records import Call
from sage_bench.datasets.seeds import stable_seed
from sage_bench.datasets.worlds.ladder.game import reference_moves
from sage_bench.datasets.worlds.ladder.instances import Instance
from sage_bench.datasets.worlds.ladder.world import Move


def mutations(instance: Instance) -> dict[str, list[Move]]:
    """With a write `dropped`, `changed` and `added`."""
    moves, chance = list(reference_moves(instance)), Random(stable_seed("mutation", instance.sample_id))
    writing = {tool.tool_id for tool in instance.world().tools if tool.effect == "write"}
    writes = {at: move for at, move in enumerate(moves) if isinstance(move, Call) and move.tool_id in writing}
    # A slip in a write that is later undone, or made again after a timeout, may leave the end state right.
    undoing = [at for at, write in writes.items() if write.tool_id == "release_shifts"]
    retried = {
        at for at, write in writes.items() if instance.family == "bulk" and writes.get(at + 2) == write
    }
    at = chance.choice([at for at in writes if at >= max(undoing, default=0) and at not in retried])
    last = max(writes)
    return {
        "dropped": [*moves[:at], *moves[at + 1 :]],
        "changed": [*moves[:at], _changed(writes[at]), *moves[at + 1 :]],
        "added": [*moves[: last + 1], _extra(writes[min(writes)]), *moves[last + 1 :]],
    }


def _changed(write: Call) -> Call:
    """A number is one more, a list loses its first member, or a name is another."""
    arguments = dict(write.arguments or {})
    name = max(arguments, key=lambda name: not isinstance(arguments[name], str))
    value: Any = arguments[name]
    arguments[name] = value + 1 if isinstance(value, int) else value[1:]
    return Call(tool_id=write.tool_id, arguments=arguments)


def _extra(write: Call) -> Call:
    """One that takes effect: to book a shift twice is only refused."""
    if write.tool_id == "book_shifts":
        return Call(tool_id="release_shifts", arguments={"shift_ids": (write.arguments or {})["shift_ids"]})
    return write
