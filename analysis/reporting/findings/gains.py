"""Diagnosis by experiment: what each assist gains on the same samples, and which skill that points to."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from sage_bench.analysis.reporting import stats
from sage_bench.analysis.reporting.comparison import Comparison, grouped
from sage_bench.analysis.reporting.drops import paired_interval
from sage_bench.analysis.reporting.results import Result
from sage_bench.datasets.worlds.ladder.assists import ASSISTS

Assists = tuple[str, ...]
Scores = Mapping[str, float]
"""Success by sample id."""

SKILLS = {"timing": "timing", "tools": "selection", "plan": "planning"}
SEVERAL = "several"

_GIVEN = {"timing": "whether to act", "tools": "only the needed tools", "plan": "the plan"}


@dataclass(frozen=True)
class Gain:
    """`p` is adjusted over the assists of one diagnosis."""

    assists: Assists
    success: float
    interval: stats.Interval
    p: float

    @property
    def is_clear(self) -> bool:
        return self.interval.value > 0 and self.p < stats.ALPHA

    @property
    def sentence(self) -> str:
        given = "all three" if self.assists == ASSISTS else " and ".join(_GIVEN[a] for a in self.assists)
        size = round(100 * self.interval.value)
        change = f"{'rises' if size > 0 else 'falls'} {abs(size)} point{'s' * (abs(size) != 1)}"
        doubt = ", which may be chance" * (self.p >= stats.ALPHA)
        return f"Given {given}, success {change + doubt if size else 'stays level'}."


@dataclass(frozen=True)
class Diagnosis:
    """`skill` is one of `SKILLS`' values, `SEVERAL`, or None. All figures cover the same `pairs` samples."""

    unassisted: float
    gains: Sequence[Gain]
    pairs: int
    skill: str | None
    sentence: str


def diagnose(
    plain: Scores, assisted: Mapping[Assists, Scores], clusters: Mapping[str, Hashable]
) -> Diagnosis:
    """The runs must share a sample."""
    shared = [i for i in plain if all(i in scores for scores in assisted.values())]
    groups = [clusters[i] for i in shared]
    order = sorted(assisted, key=lambda assists: (len(assists), [ASSISTS.index(a) for a in assists]))
    changes = [[assisted[assists][i] - plain[i] for i in shared] for assists in order]
    adjusted = stats.holm([stats.paired_p(each, groups) for each in changes])
    gains = [
        Gain(assists, fmean(assisted[assists][i] for i in shared), paired_interval(each, groups), p)
        for assists, each, p in zip(order, changes, adjusted, strict=True)
    ]
    unassisted = fmean(plain[i] for i in shared)
    return Diagnosis(unassisted, gains, len(shared), *_verdict(unassisted, gains))


def _verdict(unassisted: float, gains: Sequence[Gain]) -> tuple[str | None, str]:
    """The assists nest: the needed tools hint at whether to act, and a plan gives both away. So the fault
    lies with the first that clearly helps, and brings at least half of what the best one brings."""
    if unassisted == 1:
        return None, "No diagnosis: nothing failed without an assist."
    alone = {gain.assists[0]: gain for gain in gains if len(gain.assists) == 1}
    if missing := [name for name in ASSISTS if name not in alone]:
        return None, f"No diagnosis: it also needs a run with assist={', and one with '.join(missing)}."
    best = max(gain.interval.value for gain in alone.values())
    for name in ASSISTS:
        if alone[name].is_clear and alone[name].interval.value >= best / 2:
            return SKILLS[name], f"Diagnosis: {SKILLS[name]}. {alone[name].sentence}"
    if together := [gain for gain in gains if gain.is_clear and len(gain.assists) > 1]:
        return SEVERAL, f"Diagnosis: no one skill stands out. {together[0].sentence}"
    most = max(gain.interval.high for gain in gains)
    return None, (
        f"No diagnosis: no assist stands out from chance, though a gain of up to {100 * most:.0f} points "
        "is possible. The fault lies elsewhere, such as in arguments, or the samples are too few."
    )


@dataclass(frozen=True)
class DiagnosedRun:
    """An unassisted run, and its reruns."""

    comparison: Comparison
    plain: Result
    reruns: Mapping[Assists, Result]
    diagnosis: Diagnosis

    @property
    def complete(self) -> bool:
        return all(run.complete for run in (self.plain, *self.reruns.values()))


def find_cases(comparisons: Sequence[Comparison]) -> Iterator[DiagnosedRun]:
    for alike in grouped(comparisons, lambda each: each.key_without("assist")).values():
        assisted = [result for each in alike for result in each.results if result.assists and result.scored]
        for comparison in (each for each in alike if not each.first.assists):
            for plain in comparison.results:
                reruns = {result.assists: result for result in assisted if _player(result) == _player(plain)}
                before, after = plain.values("success"), {k: r.values("success") for k, r in reruns.items()}
                if reruns and set(before).intersection(*after.values()):
                    yield DiagnosedRun(comparison, plain, reruns, diagnose(before, after, plain.clusters))


def _player(result: Result) -> tuple[object, ...]:
    return result.method, result.options, result.model_label
