"""The rows that `sage-bench score` reads, each as an entry and a transcript."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from sage_bench.datasets.external.acebench import dataset as acebench
from sage_bench.datasets.external.bfcl import dataset as bfcl
from sage_bench.datasets.external.functions import Function, schemas_of
from sage_bench.datasets.external.transcript import Reply, Transcript
from sage_bench.datasets.readers.files import listed_rows
from sage_bench.datasets.readers.rows import FieldError
from sage_bench.datasets.records import Call
from sage_bench.errors import unknown_choice
from sage_bench.scorers.external.acebench.verdicts import judge as judge_acebench
from sage_bench.scorers.external.bfcl.verdicts import judge as judge_bfcl
from sage_bench.scorers.external.verdict import DualVerdict
from sage_bench.solvers.agents.loop import as_reply
from sage_bench.solvers.parsing.reasoning import without_reasoning
from sage_bench.solvers.parsing.tool_calls import calls_in_text


def _decoded(arguments: Any) -> Any:
    """OpenAI gives a call's arguments as JSON text."""
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments
    except RecursionError:
        raise ValueError("the text is nested too deeply") from None


class _Call(BaseModel):
    name: str = Field(min_length=1)
    arguments: Annotated[dict[str, Any], BeforeValidator(_decoded)]
    step: int | None = None


class _Row(BaseModel):
    id: str
    category: str | None = None
    language: acebench.Language | None = None
    calls: list[_Call] | None = None
    turns: list[list[_Call]] | None = None
    steps: list[str] | None = None
    text: str | None = None


def judge_file(benchmark: str, path: Path) -> Iterator[tuple[str, DualVerdict]]:
    """Every row is checked before the first verdict, so that a bad file prints no partial result."""
    prepare = _bfcl if benchmark == "bfcl" else _acebench
    jobs = []
    for row in listed_rows(path):
        with row.blamed():
            answer = _Row.model_validate(row.value)
            jobs.append((answer.id, prepare(answer)))
    return ((name, judge()) for name, judge in jobs)


def _bfcl(row: _Row) -> Callable[[], DualVerdict]:
    category = _category(row, bfcl.CATEGORIES)
    _check_id(row, bfcl.entries(category), category)
    entry = bfcl.entries(category)[row.id]
    if category not in bfcl.MULTI_TURN:
        turns = [[_only_reply(row, entry.function)]]
    elif row.turns is None:
        raise FieldError("turns", "it is missing. A multi-turn answer has a list of calls for each turn.")
    else:
        turns = [[Reply(calls=_calls(turn))] if turn else [] for turn in row.turns]
    return partial(judge_bfcl, entry, bfcl.gold_answers(category)[row.id], Transcript(turns=turns))


def _acebench(row: _Row) -> Callable[[], DualVerdict]:
    category = _category(row, acebench.CATEGORIES)
    if row.language is None:
        raise FieldError("language", "it is missing. Give en or zh: the two languages use the same ids.")
    _check_id(row, acebench.entries(category, row.language), category)
    entry = acebench.entries(category, row.language)[row.id]
    replies = (
        _agent_replies(row, entry.function)
        if category in acebench.AGENT
        else [_only_reply(row, entry.function)]
    )
    gold = acebench.gold_answers(category, row.language)[row.id]
    return partial(judge_acebench, entry, gold, Transcript(turns=[replies]))


def _category(row: _Row, categories: Sequence[str]) -> str:
    category = row.category or re.sub(r"_\d[\d_-]{0,20}$", "", row.id)
    if category not in categories:
        raise FieldError(
            "category" if row.category else "id", str(unknown_choice("category", category, categories))
        )
    return category


def _check_id(row: _Row, known: Collection[str], category: str) -> None:
    if row.id not in known:
        raise FieldError("id", f"{category} has no entry {row.id!r}.")


def _calls(written: Sequence[_Call]) -> list[Call]:
    return [Call(tool_id=call.name, arguments=call.arguments) for call in written]


def _read(text: str, functions: list[Function]) -> Reply:
    return as_reply(without_reasoning(text), calls_in_text(text, schemas_of(functions)))


def _only_reply(row: _Row, functions: list[Function]) -> Reply:
    if row.calls:
        return Reply(text=row.text or "", calls=_calls(row.calls))
    if row.text is not None:
        return _read(row.text, functions)
    if row.calls is None:
        raise FieldError("calls", "it is missing. Give `calls`, or the reply as `text`.")
    return Reply(text="[]")


def _agent_replies(row: _Row, functions: list[Function]) -> list[Reply]:
    """Calls with the same `step` were one message, whose text is in `steps`."""
    if row.calls is None and row.steps is None:
        raise FieldError("steps", "it is missing. Give the agent's messages as `steps`, or its `calls`.")
    if row.calls is None or (row.steps and any(call.step is None for call in row.calls)):
        return [_read(text, functions) for text in row.steps or []]
    texts = dict(enumerate(row.steps or []))
    numbered = [
        (position if call.step is None else call.step, call) for position, call in enumerate(row.calls)
    ]
    return [
        Reply(text=texts.get(step, ""), calls=_calls([call for _, call in calls]))
        for step, calls in groupby(numbered, key=lambda pair: pair[0])
    ]
