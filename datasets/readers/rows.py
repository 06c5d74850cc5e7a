"""A value read from a file, which knows where it stands so that an error can say so."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sage_bench.errors import UserError, first_fault

Keys = tuple[str | int, ...]

MAX_NESTING = 100
TOO_DEEP = f"values are nested more than {MAX_NESTING} levels deep."


class FieldError(UserError):
    """A fault in one field. `Row.blamed` adds the file and the line."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(field, problem)
        self.field = field
        self.problem = problem

    def __str__(self) -> str:
        return f"field {self.field!r}: {self.problem}" if self.field else self.problem


@contextmanager
def within(field: str) -> Iterator[None]:
    """Faults raised inside become `FieldError`s whose field stands under this one."""
    try:
        yield
    except (FieldError, ValidationError) as error:
        inner = _as_field_error(error)
        raise FieldError(".".join(filter(None, (field, inner.field))), inner.problem) from None


def _as_field_error(error: FieldError | ValidationError) -> FieldError:
    if isinstance(error, FieldError):
        return error
    keys, problem = first_fault(error)
    return FieldError(dotted(keys), problem)


def dotted(keys: Keys) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")


def error_at(path: Path, line: int, problem: str) -> UserError:
    return UserError(f"{path}, line {line}: {problem}")


@dataclass(frozen=True, slots=True)
class Row:
    """`locate` gives the line of the value that `keys` lead to. It may be slow, so only errors call it."""

    path: Path
    value: Any
    locate: Callable[[Keys], int]
    keys: Keys = ()

    @property
    def line(self) -> int:
        return self.locate(self.keys)

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}"

    def child(self, key: str | int) -> "Row":
        return Row(self.path, self.value[key], self.locate, (*self.keys, key))

    def children(self) -> Iterator["Row"]:
        keys = self.value if isinstance(self.value, dict) else range(len(self.value))
        return map(self.child, keys)

    def error(self, fault: FieldError, subject: str = "") -> UserError:
        where = f"{self.place}, {subject}" if subject else self.place
        return UserError(f"{where}{', ' if fault.field else ': '}{fault}")

    @contextmanager
    def blamed(self, subject: str = "") -> Iterator[None]:
        """Faults raised inside become `UserError`s that name this row's file and line."""
        try:
            yield
        except (FieldError, ValidationError) as error:
            raise self.error(_as_field_error(error), subject) from None
