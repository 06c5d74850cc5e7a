"""What a judge says of one answer."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Cause = Literal[
    "format",
    "wrong_tool",
    "wrong_count",
    "missing_parameter",
    "extra_parameter",
    "wrong_type",
    "wrong_value",
    "missed_problem",
    "misnamed_problem",
    "wrong_state",
]


class Fault(NamedTuple):
    cause: Cause
    detail: str

    def __str__(self) -> str:
        return f"{self.cause}: {self.detail}"


UNREADABLE = Fault("format", "the reply is empty or holds a call that cannot be read")


@dataclass(frozen=True)
class DualVerdict:
    """The fault under each set of rules, None for a pass, and a benchmark's further measures.

    `measures` are averaged over samples. `counts` are summed first, for rates that pool their samples.
    """

    official: Fault | None
    strict: Fault | None
    measures: dict[str, float] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
