"""An instance of the ladder: four values from which everything else is drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from importlib import import_module
from random import Random
from typing import Any, cast

from sage_bench.datasets.seeds import stable_seed
from sage_bench.datasets.worlds.ladder.world import LadderFamily, LadderWorld
from sage_bench.errors import UserError, unknown_choice

FAMILIES = ("dialogue", "route", "rota", "bulk", "policy")
PUBLISHED_LEVELS = (1, 2, 3, 4, 5, 6)
MAX_LEVEL = 12
"""Here an instance has some 4,000 turns or shifts, and outgrows a context of a million tokens."""


@dataclass(frozen=True)
class Instance:
    family: str
    level: int
    seed: int = 0
    number: int = 0

    @classmethod
    def of(cls, metadata: Mapping[str, Any]) -> "Instance":
        """The instance of a sample. It must be drawn today as it was when the sample was made."""
        if any(field.name not in metadata for field in fields(cls)):
            raise UserError("This solver or scorer runs only in the task ladder.")
        instance = cls(*(metadata[field.name] for field in fields(cls)))
        if metadata.get("fingerprint", instance.fingerprint) != instance.fingerprint:
            raise UserError(f"{instance.sample_id} was drawn by another version of SAGE-Bench. Use that one.")
        return instance

    @property
    def sample_id(self) -> str:
        return f"{self.family}_L{self.level}_s{self.seed}_{self.number}"

    @property
    def fingerprint(self) -> str:
        return _fingerprint(self)

    def world(self) -> LadderWorld:
        """A fresh one each time."""
        return family_named(self.family).world(_drawn(self))


def family_named(name: str) -> LadderFamily:
    """Imported when needed, since Inspect loads our tasks during anyone's eval."""
    if name not in FAMILIES:
        raise unknown_choice("family", name, FAMILIES)
    return cast(LadderFamily, import_module(f"sage_bench.datasets.worlds.{name}.family").FAMILY)


@lru_cache(maxsize=1024)
def _drawn(instance: Instance) -> object:
    return family_named(instance.family).draw(Random(stable_seed(instance.sample_id)), instance.level)


@lru_cache(maxsize=1024)
def _fingerprint(instance: Instance) -> str:
    world = instance.world()
    return f"{stable_seed(world.policy, world.request, world.facts()):016x}"


def choose_names(kind: str, given: str | Sequence[str], valid: Sequence[str]) -> list[str]:
    """One name, several, or `all`, in the order of `valid`."""
    names = _listed(given)
    for name in names:
        if name not in (*valid, "all"):
            raise unknown_choice(kind, name, (*valid, "all"))
    return [name for name in valid if name in names or "all" in names]


def choose_levels(given: int | str | Sequence[int | str]) -> list[int]:
    levels: set[int] = set()
    for each in _listed(given) or [""]:
        if each == "all":
            levels.update(PUBLISHED_LEVELS)
        elif not each.isdecimal() or int(each) < 1:
            raise UserError(f"level is a whole number from 1, a list of them, or `all`; got {given!r}.")
        elif int(each) > MAX_LEVEL:
            raise UserError(f"Level {each} is too large to draw: the limit is {MAX_LEVEL}.")
        else:
            levels.add(int(each))
    return sorted(levels)


def _listed(given: object) -> list[str]:
    return [
        str(each).strip() for each in (given if isinstance(given, list | tuple) else str(given).split(","))
    ]
