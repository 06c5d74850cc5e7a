"""What a solver leaves in a sample's store for the scorer."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel

ANSWER_KEY = "sage_bench:answer"
TRACE_KEY = "sage_bench:trace"

INTERRUPTED = "interrupted"
"""The note on a sample that a time limit or an operator stopped."""

MRR_DEPTH = 10

COSTED_DEPTHS = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500, 1000)
"""The depths of a ranking at which its tokens are recorded. Others are interpolated."""

Answer = list[str] | bool | None
"""A ranking or a plan, as tool ids; or a timing decision, which is None when the reply could not be read."""


class Trace(BaseModel):
    """How an answer came about.

    `notes` name fallbacks and other departures from the plain path, such as `budget_reached`. `shortlist`
    is the retriever's ranking where a model reordered it. `sent_to_model` is set by methods that decide
    for each sample whether to ask a model.

    `has_ceiling` marks every sample of a method that shows tools to a model. `shown` are those tools, or None
    for all the candidates; `searches` counts the model's own, if it found them so. `called` are the tools
    that a model called where a call is the answer.

    On a user's own tools, the whole ranking is measured after the method has answered: it holds `ranked`
    tools, and `tokens_by_depth` has an entry for each of `COSTED_DEPTHS` before its end, and one for that.
    """

    model_calls: int = 0
    tokens: int = 0
    unparsed: bool = False
    truncated: bool = False
    train_overlap: bool = False
    shortlist: list[str] | None = None
    sent_to_model: bool | None = None
    notes: list[str] = []
    decoding: dict[str, Any] = {}
    has_ceiling: bool = False
    shown: list[str] | None = None
    searches: int | None = None
    called: list[str] | None = None
    ranked: int = 0
    gold_ranks: dict[str, int] | None = None
    tokens_by_depth: list[int] = []

    def show(self, tool_ids: Iterable[str]) -> None:
        self.shown = list(dict.fromkeys([*(self.shown or ()), *tool_ids]))

    def note(self, event: str) -> None:
        if event not in self.notes:
            self.notes.append(event)
