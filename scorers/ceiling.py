"""What a retriever hid from the model, which is never the model's failure."""

import math
from dataclasses import replace

from sage_bench.datasets.prediction import Trace
from sage_bench.datasets.records import Record, SelectionRecord, TimingRecord
from sage_bench.scorers.verdict import Verdict, code_list


def with_ceiling(verdict: Verdict, lead: str, record: Record, trace: Trace) -> Verdict:
    """Adds `ceiling`, and the score `lead` on the samples under it. Methods with no model have neither."""
    if not trace.has_ceiling and trace.shortlist is None:
        return verdict
    shown = trace.shortlist if trace.shown is None else trace.shown
    hidden = [] if shown is None else [need[0] for need in record.needs if set(need).isdisjoint(shown)]
    # A model that finds its own tools must have tried: one search for each need is a fair try.
    if trace.searches is not None and trace.searches < len(record.needs):
        hidden = []
    ceiling = math.nan if shown is not None and _needs_an_unnamed_tool(record) else float(not hidden)
    under = verdict.values[lead] if ceiling == 1 else math.nan
    verdict = replace(verdict, values=verdict.values | {"ceiling": ceiling, f"{lead}_under_ceiling": under})
    # One shown tool is enough to put a gold tool first.
    could_succeed = isinstance(record, SelectionRecord) and len(hidden) < len(record.needs)
    if not hidden or could_succeed or verdict.cause in (None, "not_shortlisted"):
        return verdict
    why = f"The retriever never showed the model {code_list(hidden)}.\n\n{verdict.explanation}"
    return replace(verdict, cause="not_shortlisted", explanation=why, confused=None)


def _needs_an_unnamed_tool(record: Record) -> bool:
    return isinstance(record, TimingRecord) and record.ground_truth.should_call_tool and not record.needs
