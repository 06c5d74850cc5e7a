"""Whether a request's style, or that of the turns before it, tells that it needs a tool."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
from sklearn.metrics import balanced_accuracy_score

from sage_bench.datasets.audit.findings import Finding, judged, skipped
from sage_bench.datasets.audit.probes.probing import FOLDS, MIN_SAMPLES, held_out, probed
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import TimingRecord
from sage_bench.datasets.text import words

MAX_ACCURACY = 0.6

_MARKS = "?!.,:;-_'\"()/@#%"
_PRONOUNS = "i me|my mine|we us|our ours|you your|he him his she her|it its|they them their|this that"


def timing_shortcuts(corpus: Corpus) -> Iterator[Finding]:
    records = [record for record in probed(corpus.records) if isinstance(record, TimingRecord)]
    labels = np.array([record.ground_truth.should_call_tool for record in records])
    groups = np.array([record.group or record.sample_id for record in records])
    enough = len(records) >= MIN_SAMPLES and min(len(set(groups[labels])), len(set(groups[~labels]))) >= FOLDS
    probes: dict[str, Callable[[TimingRecord], list[float]]] = {
        "length, punctuation and pronouns": lambda record: _style(record.instruction),
        "those, digits and capitals": lambda record: _style_and_values(record.instruction),
    }
    if any(record.history for record in records):
        probes["the style of earlier turns"] = _style_of_turns
        probes["the style of request and turns"] = lambda r: (
            _style_and_values(r.instruction) + _style_of_turns(r)
        )
    for seen, features in probes.items():
        check = f"timing from {seen}"
        if not enough:
            yield skipped(check, f"{MIN_SAMPLES} samples, with both classes in {FOLDS} groups")
            continue
        scores = held_out(np.array(list(map(features, records))), labels, groups)
        accuracy = {name: balanced_accuracy_score(labels, odds > 0) for name, odds in scores.items()}
        figures = ", ".join(f"{name} {value:.1%}" for name, value in accuracy.items())
        yield judged(check, max(accuracy.values()) <= MAX_ACCURACY, f"{figures} (limit {MAX_ACCURACY:.0%})")


def _style(request: str) -> list[float]:
    counts = Counter(words(request))
    return [
        len(request),
        counts.total(),
        len(request) / max(counts.total(), 1),
        *map(request.count, _MARKS),
        *map(request.rstrip().endswith, "?.!"),
        *(sum(counts[pronoun] for pronoun in kind.split()) for kind in _PRONOUNS.split("|")),
    ]


def _style_and_values(request: str) -> list[float]:
    return [
        *_style(request),
        sum(map(str.isdigit, request)),
        len(re.findall(r"\d+", request)),
        sum(map(str.isupper, request)),
        request[:1].isupper(),
    ]


def _style_of_turns(record: TimingRecord) -> list[float]:
    """How many there are, and the style of what the user said and of what the others did."""
    said = (" ".join(t.content for t in record.history if (t.role == "user") == own) for own in (True, False))
    return [len(record.history), *(value for text in said for value in _style_and_values(text))]
