"""One record per challenge. Every source, public or a user's, is read into these."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from sage_bench.datasets.tool import Tool

Challenge = Literal["tool_selection", "timing", "planning"]
Split = Literal["train", "dev", "test", "extra", "wild", "wild_dev"]
WILD_SPLITS: tuple[Split, ...] = ("wild", "wild_dev")
Action = Literal["call", "answer", "ask", "decline"]

Need = list[str]
"""Tools of which any one will do, the usual one first. A need is met once."""

_REFERENCE = re.compile(r"\$(\d+)\.([A-Za-z_]\w*)")


def reference(value: object) -> tuple[int, str] | None:
    """The step and the output that a gold argument such as `"$2.flight_id"` stands for."""
    match = _REFERENCE.fullmatch(value) if isinstance(value, str) else None
    return (int(match[1]), match[2]) if match else None


def as_needs(gold: Iterable[str | Need]) -> list[Need]:
    return [[entry] if isinstance(entry, str) else entry for entry in gold]


class Turn(BaseModel):
    """An earlier message of the conversation. Calls and their results are written out as text."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str


class Call(BaseModel):
    """`arguments` is None where the source gives none that can be scored. `alternatives` serve as well."""

    tool_id: str = Field(min_length=1)
    arguments: dict[str, Any] | None = None
    alternatives: list[str] = []
    metadata: dict[str, Any] = {}

    @property
    def need(self) -> Need:
        return [self.tool_id, *self.alternatives]


class PlanStep(Call):
    step_id: int
    description: str = ""
    depends_on: list[int] = []


class SelectionTruth(BaseModel):
    top_k: list[str | Annotated[Need, Field(min_length=1)]] = Field(min_length=1)
    calls: list[Call] = []
    explanation: str = ""
    metadata: dict[str, Any] = {}


class TimingTruth(BaseModel):
    """`about` is the tool whose input is missing, where the right action is to ask."""

    should_call_tool: bool
    action: Action | None = None
    about: str | None = None
    calls: list[Call] = []
    direct_answer: str | None = None
    reasoning: str = ""
    metadata: dict[str, Any] = {}


class PlanningTruth(BaseModel):
    """Steps stand in a valid order and state all their dependencies: readers spell out an implied chain."""

    plan_steps: list[PlanStep] = Field(min_length=1)
    metadata: dict[str, Any] = {}


class BaseRecord(BaseModel):
    """Records that share a `group`, such as a pair or a dialogue, share a split and count as one cluster.

    A method sees `instruction`, `history` and the candidate tools, and nothing else. `candidate_tools` is
    None where the source offers no list, and empty where it offers no tool. `tools` holds definitions that
    apply to this sample alone, for sources that define one name in several ways.
    """

    sample_id: str = Field(min_length=1)
    split: Split = "test"
    instruction: str = Field(min_length=1)
    history: list[Turn] = []
    candidate_tools: list[str] | None = None
    tools: list[Tool] = []
    category: str = ""
    tags: list[str] = []
    group: str = ""
    metadata: dict[str, Any] = {}

    @property
    def needs(self) -> list[Need]:
        """What the request needs, in the gold's order."""
        return []

    @property
    def gold_tools(self) -> list[str]:
        """For each need the usual tool or, if that is not among the candidates, the first that is."""
        offered = self.candidate_tools or ()
        return [next((i for i in need if len(need) == 1 or i in offered), need[0]) for need in self.needs]

    @property
    def accepted_tools(self) -> list[str]:
        """Every tool that meets a need, once."""
        return list(dict.fromkeys(tool_id for need in self.needs for tool_id in need))


class SelectionRecord(BaseRecord):
    ground_truth: SelectionTruth

    @property
    def needs(self) -> list[Need]:
        return as_needs(self.ground_truth.top_k)


class TimingRecord(BaseRecord):
    ground_truth: TimingTruth

    @property
    def needs(self) -> list[Need]:
        return [call.need for call in self.ground_truth.calls]


class PlanningRecord(BaseRecord):
    ground_truth: PlanningTruth

    @property
    def needs(self) -> list[Need]:
        return [step.need for step in self.ground_truth.plan_steps]


Record = SelectionRecord | TimingRecord | PlanningRecord

RECORD_TYPES: dict[Challenge, type[Record]] = {
    "tool_selection": SelectionRecord,
    "timing": TimingRecord,
    "planning": PlanningRecord,
}


TURN_BREAK = "\u2029"
"""Unicode's paragraph separator. `router` tells turns apart by it, and to other retrievers it is a space."""


def search_query(request: str, history: Sequence[Turn]) -> str:
    turns = [*(turn.content for turn in history if turn.role == "user"), request]
    return TURN_BREAK.join(turn.replace(TURN_BREAK, " ") for turn in turns)
