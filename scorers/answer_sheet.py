"""A sample's gold: from its source, or from the copy that scoring leaves in the log."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from inspect_ai.event import InfoEvent
from inspect_ai.log import transcript
from inspect_ai.solver import TaskState
from pydantic import BaseModel

from sage_bench.datasets.agent_requests import challenge_of
from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import RECORD_TYPES, Challenge, Record
from sage_bench.datasets.tool import Tool
from sage_bench.errors import UserError

GOLD_EVENT = "sage_bench:gold"


def log_gold(gold: dict[str, Any]) -> None:
    """As an event, since Inspect drops what a later scoring writes to the store."""
    transcript().info(gold, source=GOLD_EVENT)


def logged_gold() -> Any:
    """What the latest scoring of this sample used, or None."""
    events = reversed(transcript().events)
    return next((e.data for e in events if isinstance(e, InfoEvent) and e.source == GOLD_EVENT), None)


class AnswerSheet(BaseModel):
    """All that scoring one sample needs. `tools` are the gold's and those of the answer."""

    challenge: Challenge
    fields: dict[str, Any]
    tools: list[Tool]
    data_version: str
    gold_in_train: str | None = None

    @cached_property
    def record(self) -> Record:
        return RECORD_TYPES[self.challenge].model_validate(self.fields)

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.tools)

    @classmethod
    def of(cls, record: Record, corpus: Corpus, named: Iterable[str], whole: bool) -> "AnswerSheet":
        """Only with `whole` do the tools keep more than their family and their effect."""
        ids = dict.fromkeys(i for i in (*record.accepted_tools, *named) if i in corpus.catalog)
        kept: Callable[[Tool], Tool] = _without_examples if whole else _outline
        return cls(
            challenge=challenge_of(record),
            fields=record.model_dump(mode="json", exclude_defaults=True),
            tools=[kept(corpus.catalog[tool_id]) for tool_id in ids],
            data_version=corpus.fingerprint,
        )

    @classmethod
    def from_log(cls, state: TaskState) -> "AnswerSheet":
        if (logged := logged_gold()) is None:
            raise UserError(f"The log holds no gold for sample {state.sample_id}. Score it from its source.")
        return cls.model_validate(logged)


def _without_examples(tool: Tool) -> Tool:
    return tool.model_copy(update={"invoke_examples": []})


def _outline(tool: Tool) -> Tool:
    return Tool(tool_id=tool.tool_id, family=tool.family, effect=tool.effect)
