"""The Inspect scorers of the three benchmarks: two verdicts from one run."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState

from sage_bench.datasets.external.acebench import dataset as acebench_data
from sage_bench.datasets.external.bfcl import dataset as bfcl_data
from sage_bench.datasets.external.transcript import TRANSCRIPT_KEY, Reply, Transcript
from sage_bench.datasets.external.wildtool.dialogues import DialogueTask
from sage_bench.datasets.readers.formats.call_syntax import write_call_list
from sage_bench.errors import UserError
from sage_bench.scorers.answer_sheet import log_gold, logged_gold
from sage_bench.scorers.external.acebench import verdicts as acebench
from sage_bench.scorers.external.averages import acebench_averages, bfcl_averages, wildtool_averages
from sage_bench.scorers.external.bfcl import verdicts as bfcl
from sage_bench.scorers.external.verdict import DualVerdict, Fault
from sage_bench.scorers.external.wildtool import verdicts as wildtool
from sage_bench.scorers.scoring import mean_and_error, trace_of
from sage_bench.scorers.verdict import code_list

_NO_REPLY = Fault("format", "one of Inspect's limits ended the sample before the first reply")


@scorer(metrics=[{"*": mean_and_error()}, bfcl_averages()])
def bfcl_scorer() -> Scorer:
    def judge(state: TaskState, transcript: Transcript) -> DualVerdict:
        entry, gold = _entry_and_gold(state, bfcl_data.entries, bfcl_data.gold_answers)
        return bfcl.judge(bfcl_data.BfclEntry.model_validate(entry), gold, transcript)

    return _scoring(judge)


@scorer(metrics=[{"*": mean_and_error()}, acebench_averages()])
def acebench_scorer(language: acebench_data.Language = "en") -> Scorer:
    def judge(state: TaskState, transcript: Transcript) -> DualVerdict:
        entry, gold = _entry_and_gold(state, acebench_data.entries, acebench_data.gold_answers, language)
        return acebench.judge(acebench_data.AceEntry.model_validate(entry), gold, transcript)

    return _scoring(judge, "official_process", "strict_process")


@scorer(metrics=[{"*": mean_and_error()}, wildtool_averages()])
def wildtool_scorer() -> Scorer:
    def judge(state: TaskState, transcript: Transcript) -> DualVerdict:
        return wildtool.judge(DialogueTask.model_validate(state.metadata["task"]), transcript.replies)

    return _scoring(judge)


def _entry_and_gold(
    state: TaskState, entries: Callable[..., Any], answers: Callable[..., Any], *language: str
) -> tuple[Any, Any]:
    """The benchmarks are pinned, so the log's copy serves wherever there is one."""
    if (logged := logged_gold()) is None:
        where, name = (state.metadata["category"], *language), str(state.sample_id)
        logged = {"entry": entries(*where)[name].model_dump(mode="json"), "gold": answers(*where)[name]}
    log_gold(logged)
    return logged["entry"], logged["gold"]


def _scoring(judge: Callable[[TaskState, Transcript], DualVerdict], *measures: str) -> Scorer:
    """Every sample must carry every key, so one of `measures` that does not apply is NaN."""

    async def score(state: TaskState, target: Target) -> Score:
        if TRANSCRIPT_KEY not in state.store:
            raise UserError(
                "This task is scored from its own solver's transcript, so --solver cannot be used."
            )
        transcript, trace = Transcript.model_validate(state.store.get(TRANSCRIPT_KEY)), trace_of(state)
        if transcript.replies:
            verdict = judge(state, transcript)
        else:  # Saying nothing must not pass for declining to call.
            trace.note("budget_reached")
            silent = judge(state, Transcript(turns=[[Reply()]]))
            verdict = replace(silent, official=_NO_REPLY, strict=_NO_REPLY)
        faults = {"official": verdict.official, "strict": verdict.strict}
        failure = verdict.strict or verdict.official
        return Score(
            value={
                **{rules: float(fault is None) for rules, fault in faults.items()},
                **dict.fromkeys(measures, math.nan),
                **verdict.measures,
                "unparsed": float(any(reply.unreadable for reply in transcript.replies)),
                "truncated": float(trace.truncated),
            },
            answer="\n".join(
                write_call_list(each.calls) if each.calls else each.text for each in transcript.replies
            ),
            explanation="\n\n".join(
                f"{rules}: {code_list([str(fault)]) if fault else 'right'}" for rules, fault in faults.items()
            ),
            metadata={
                **({"cause": failure.cause} if failure else {}),
                "epoch": state.epoch,
                **{name: state.metadata[name] for name in ("category", "tags")},
                **trace.model_dump(include={"model_calls", "tokens", "notes", "decoding"}),
                **verdict.counts,
            },
        )

    return score
