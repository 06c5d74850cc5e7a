"""The change from one run to another, and whether it is for the worse."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Literal

from sage_bench.analysis.regression.pairing import (
    PairedSamples,
    pair_runs,
    pair_samples,
    read_runs,
    refuse_versions,
    run_name,
)
from sage_bench.analysis.regression.power import Sensitivity
from sage_bench.analysis.reporting import stats
from sage_bench.analysis.reporting.cells import percent
from sage_bench.analysis.reporting.drops import paired_interval
from sage_bench.analysis.reporting.results import Attempt, Result
from sage_bench.errors import UserError, unknown_choice
from sage_bench.tasks.declared import HEADLINES

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Rules:
    """`max_drop` and `minimum` are shares. `relabelled` says what becomes of samples whose gold differs."""

    metric: str | None = None
    max_drop: float | None = None
    minimum: float | None = None
    relabelled: Literal["refuse", "keep", "skip"] = "refuse"


@dataclass(frozen=True)
class ScoredPair:
    before: Attempt
    after: Attempt
    old: float
    new: float


@dataclass
class Change:
    """`interval` is after less before, over `pairs`. `faults` say why it is worse, if it is."""

    before: Result
    after: Result
    metric: str
    samples: PairedSamples
    pairs: list[ScoredPair]
    faults: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.differences = [pair.new - pair.old for pair in self.pairs]
        self.clusters = [pair.after.cluster for pair in self.pairs]
        self.interval = paired_interval(self.differences, self.clusters)
        self.p = stats.paired_p(self.differences, self.clusters)

    @property
    def lost(self) -> list[ScoredPair]:
        return [pair for pair in self.pairs if pair.new < pair.old - _ROUNDING]

    @property
    def gained(self) -> list[ScoredPair]:
        return [pair for pair in self.pairs if pair.new > pair.old + _ROUNDING]


@dataclass
class Check:
    """`unmatched` are the runs of AFTER that have no earlier one."""

    changes: list[Change]
    unmatched: list[Result]
    rules: Rules

    @property
    def is_worse(self) -> bool:
        return any(change.faults for change in self.changes)

    def sensitivity(self, change: Change) -> Sensitivity:
        """At the level that Holm's correction leaves to a run that alone has changed."""
        return Sensitivity.of(change.differences, change.clusters, stats.ALPHA / len(self.changes))


def check_logs(before: Path, after: Path, rules: Rules) -> Check:
    """Each is a log or a folder. A single log as AFTER asks for that run alone."""
    old, new = read_runs(before), read_runs(after)
    refuse_versions(old, before)
    refuse_versions(new, after)
    pairs = pair_runs(old, new)
    paired = {run for pair in pairs for run in pair}
    if not pairs or (after.is_dir() and not paired.issuperset(old)):
        missing = "".join(f"\n  {run_name(run)}" for run in old if run not in paired)
        raise UserError(f"{after} has no single match for these runs of {before}. Name two logs.{missing}")
    for run in new:
        _require_complete(run, "AFTER")
    return Check(judge(pairs, rules), [run for run in new if run not in paired], rules)


def judge(pairs: Sequence[tuple[Result, Result]], rules: Rules) -> list[Change]:
    changes = [_change(before, after, rules) for before, after in pairs]
    for change, p in zip(changes, stats.holm([change.p for change in changes]), strict=True):
        change.p, drop = p, -change.interval.value
        if drop > 0 and p < stats.ALPHA:
            change.faults.append("the paired test shows a drop")
        if rules.max_drop is not None and drop > rules.max_drop + _ROUNDING:
            change.faults.append(f"it fell {percent(drop)} points, more than --max-drop {rules.max_drop:g}")
        score = fmean(change.after.values(change.metric).values())
        if rules.minimum is not None and score < rules.minimum - _ROUNDING:
            change.faults.append(f"it scores {percent(score)}% in all, below --min {rules.minimum:g}")
    return changes


def _change(before: Result, after: Result, rules: Rules) -> Change:
    _require_complete(before, "BEFORE")
    _require_complete(after, "AFTER")
    name, metrics = run_name(after), HEADLINES[after.task]
    metric = rules.metric or after.metadata.get("headline", metrics[0])
    if metric not in metrics:
        raise unknown_choice(f"metric for {after.task},", metric, metrics)
    samples = pair_samples(before, after)
    for side, run, lacks in (("AFTER", after, samples.only_before), ("BEFORE", before, samples.only_after)):
        if lacks and run.total < (held := run.log.eval.dataset.samples or 0):
            raise UserError(
                f"{side} is incomplete: {run_name(run)} ran {run.total:,} of its {held:,} samples, "
                f"and lacks {len(lacks):,} that the other run has. Give both the same --limit."
            )
    if samples.relabelled and rules.relabelled == "refuse":
        listing = "".join(
            f"\n  {new.request!r:.100}: {old.target:.100} became {new.target:.100}"
            for old, new in samples.relabelled[:5]
        )
        raise UserError(
            f"The gold differs on {len(samples.relabelled):,} requests of {name}. Add --relabelled keep to "
            f"score each run by its own labels, as after renaming a tool, or --relabelled skip.{listing}"
        )
    old, new = before.values(metric), after.values(metric)
    kept = samples.same + (samples.relabelled if rules.relabelled == "keep" else [])
    pairs = [
        ScoredPair(first, second, old[first.sample_id], new[second.sample_id])
        for first, second in kept
        if first.sample_id in old and second.sample_id in new
    ]
    if not pairs:
        raise UserError(f"{run_name(before)} and {name} share no request that can be compared.")
    return Change(before, after, metric, samples, pairs)


def _require_complete(run: Result, side: str) -> None:
    if not run.complete or run.log.status != "success":
        wanted = run.total * (run.log.eval.config.epochs or 1)
        raise UserError(
            f"{side} is incomplete: {run_name(run)} scored {len(run.attempts):,} of {wanted:,} samples, "
            f"and its status is {run.log.status}. Finish it first."
        )
