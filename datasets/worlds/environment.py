"""The one interface between a model that calls tools and whatever answers it."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from sage_bench.datasets.external.transcript import Reply
from sage_bench.datasets.records import Call, Turn
from sage_bench.datasets.tool import Tool
from sage_bench.datasets.worlds.simulator import Outcome


class Environment(ABC):
    """One sample's tools, user and state.

    Setting `finished` ends the conversation once the current reply has been dealt with. With `outcomes`,
    prose that recounts one of them is not read as a new call.
    """

    finished = False
    outcomes: Sequence[Outcome] | None = None

    @abstractmethod
    def tools(self) -> Sequence[Tool]:
        """Those on offer now, the oldest first."""

    @abstractmethod
    def call(self, call: Call) -> str:
        """Run a call, which may name any tool, and return what the model reads."""

    @abstractmethod
    def snapshot(self) -> dict[str, Any]:
        """The state that the scorer needs, as JSON by key of the sample's store."""

    def refuse(self, call: Call, reason: str) -> str:
        """Answer a call that never ran, because it was unreadable or an approver rejected it."""
        return json.dumps({"error": reason}, ensure_ascii=False)

    def hear(self, reply: Reply) -> bool:
        """See a reply before anything comes of it. False ends the conversation there."""
        return True

    async def user_turn(self, said: str) -> Sequence[Turn]:
        """What the user says to a reply in words. Nothing ends the conversation."""
        return ()

    @property
    def user_has_more(self) -> bool:
        """Whether a reply in words would be answered."""
        return False

    @property
    def runs_beside_broken_calls(self) -> bool:
        """If not, a reply with one unreadable call counts as a reply in words."""
        return True

    @property
    def latency_ms(self) -> float:
        return sum(outcome.latency_ms for outcome in self.outcomes or ())
