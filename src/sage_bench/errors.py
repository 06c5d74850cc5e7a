"""Errors whose message tells the user what to mend. The command line prints them without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import ValidationError


class UserError(ValueError):
    """A file, an option or the installation is at fault."""


def unknown_choice(kind: str, given: object, valid: Iterable[str]) -> UserError:
    """An error that lists the valid values and suggests the nearest."""
    choices = list(valid)
    nearest = get_close_matches(str(given), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listing = f" Choose from: {', '.join(choices)}." if choices else " None is accepted here."
    return UserError(f"Unknown {kind} {given!r}.{hint}{listing}")


def first_fault(error: "ValidationError") -> tuple[tuple[Any, ...], str]:
    """Where a value is wrong, and how. A stray key comes first, since it often explains a missing one."""
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    if fault["type"] == "missing":
        return fault["loc"], "it is missing."
    if fault["type"] == "value_error":
        return fault["loc"], f"{str(fault['ctx']['error']).rstrip('.')}."
    # A union fails once for each of its members.
    faults = error.errors() if error.title.startswith(("union[", "nullable[")) else [fault]
    wanted = ", or ".join(each["msg"] for each in faults).replace("or Input should be", "or")
    return fault["loc"], f"{wanted}; got {fault['input']!r:.80}."


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the import of an optional package, so that its absence names the extra to install."""
    try:
        yield
    except ImportError as error:
        raise UserError(
            f"{purpose} needs the `{extra}` extra, sage-bench[{extra}]. "
            f'In a clone, run: pip install ".[{extra}]" ({error})'
        ) from error
