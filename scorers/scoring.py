"""What the Inspect scorers share: finding a sample's gold, and writing a verdict as a score."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from inspect_ai.event import Event, SampleLimitEvent
from inspect_ai.log import transcript
from inspect_ai.scorer import Metric, Score, mean, stderr
from inspect_ai.solver import TaskState
from pydantic import TypeAdapter, ValidationError

from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.prediction import ANSWER_KEY, INTERRUPTED, TRACE_KEY, Answer, Trace
from sage_bench.datasets.records import Record
from sage_bench.datasets.text import request_hash
from sage_bench.errors import UserError
from sage_bench.scorers.answer_sheet import AnswerSheet, log_gold
from sage_bench.scorers.verdict import Verdict

STOPPED = "Sample {} was stopped before it had an answer, and is not scored."


class AnswerKey:
    """With a corpus the gold comes from it, corrections included. Without, it comes from the log."""

    def __init__(self, corpus: Corpus | None) -> None:
        self.corpus = corpus
        self._records = {record.sample_id: record for record in corpus.records} if corpus else {}

    def record(self, state: TaskState) -> Record:
        if self.corpus is None:
            return AnswerSheet.from_log(state).record
        record = self._records.get(str(state.sample_id))
        if record is None or request_hash(record.instruction) != state.metadata.get("request_hash"):
            raise UserError(
                f"Sample {state.sample_id} is not in {self.corpus.source}, or its request has changed."
            )
        return record

    def sheet(self, state: TaskState, named: Iterable[str] = (), whole: bool = False) -> AnswerSheet:
        """`named` are the answer's tools that the judge looks up; `whole` keeps their parameters."""
        if self.corpus is None:
            return AnswerSheet.from_log(state)
        return AnswerSheet.of(self.record(state), self.corpus, named, whole)

    def score(
        self,
        state: TaskState,
        verdict: Verdict,
        answer: Answer,
        trace: Trace,
        *,
        sheet: AnswerSheet | None = None,
        **details: Any,
    ) -> Score:
        sheet = sheet or self.sheet(state)
        log_gold(sheet.model_dump(mode="json", exclude_defaults=True))
        facts = {
            "category": sheet.record.category,
            "tags": sheet.record.tags,
            "data_version": sheet.data_version,
        }
        return as_score(verdict, answer, trace, ("unparsed", "truncated", "train_overlap"), facts | details)


def as_score(
    verdict: Verdict, answer: Answer, trace: Trace, flagged: Iterable[str], facts: Mapping[str, Any]
) -> Score:
    """`flagged` are the trace's flags that become scores. Empty `facts` are left out of the metadata."""
    flags = {name: float(getattr(trace, name)) for name in flagged}
    remarks = [name for name, raised in flags.items() if raised] + trace.notes
    metadata = {
        "cause": verdict.cause,
        "confused": verdict.confused,
        **trace.model_dump(include={"model_calls", "tokens", "notes", "decoding"}),
        **facts,
    }
    return Score(
        value=verdict.values | flags,
        answer=json.dumps(answer, ensure_ascii=False),
        explanation=verdict.explanation + (f"\n\nNotes: {', '.join(remarks)}." if remarks else ""),
        metadata={name: value for name, value in metadata.items() if value},
    )


def trace_of(state: TaskState) -> Trace:
    stored = state.store.get(TRACE_KEY)
    if was_stopped(stored, transcript().events):
        raise RuntimeError(STOPPED.format(state.sample_id))
    return Trace.model_validate(stored or {})


def was_stopped(trace: Mapping[str, Any] | None, events: Iterable[Event]) -> bool:
    """By the clock or an operator. No wrong answer: the time may have gone on a provider's outage."""
    if trace is not None:
        return INTERRUPTED in trace.get("notes", ())
    return any(isinstance(e, SampleLimitEvent) and e.type in ("time", "working", "operator") for e in events)


def tool_ids_of(state: TaskState) -> tuple[list[str], Trace]:
    answer, trace = _answer_of(state, list[str])
    return list(answer or []), trace


def decision_of(state: TaskState) -> tuple[bool | None, Trace]:
    decision, trace = _answer_of(state, bool)
    trace.unparsed |= decision is None
    return decision, trace


def _answer_of(state: TaskState, kind: Any) -> tuple[Any, Trace]:
    """A plain Inspect solver leaves nothing in the store, and answers with JSON as its output."""
    trace = trace_of(state)
    if ANSWER_KEY in state.store:
        return state.store.get(ANSWER_KEY), trace
    if TRACE_KEY in state.store:
        return None, trace
    try:
        return TypeAdapter(kind).validate_json(state.output.completion, strict=True), trace
    except ValidationError:
        trace.unparsed = True
        return None, trace


def mean_and_error() -> list[Metric]:
    """Samples that share a `group`, such as a pair or a dialogue, are one cluster of the standard error."""
    return [mean(), stderr(cluster="group")]
