"""A climb of the ladder: one run for each family and level, until the model has fallen."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from inspect_ai.log import read_eval_log_sample_summaries

from sage_bench.analysis.running.run_spec import Run
from sage_bench.datasets.worlds.ladder.instances import FAMILIES, choose_levels, choose_names
from sage_bench.errors import UserError


def rungs(run: Run, top: int) -> Iterator[Run]:
    """From the run's lowest level up to `top`, the families in turn."""
    start = min(choose_levels(run.parameters["level"]))
    if max(choose_levels(top)) < start:
        raise UserError(f"The climb starts at level {start}, above `climb_to`, which is {top}.")
    for level in range(start, top + 1):
        for family in choose_names("family", run.parameters["family"], FAMILIES):
            yield replace(run, args={**run.args, "family": family, "level": level}, climbs=True)


class Climbs:
    """One model's climbs so far. They are read from the logs, so a resumed climb decides as before."""

    def __init__(self) -> None:
        self._levels: dict[str, dict[int, tuple[float, int]]] = {}
        self._ended: set[str] = set()

    def has_ended(self, run: Run) -> bool:
        return run.climbs and _climb_of(run) in self._ended

    def record(self, run: Run, log: Path | None) -> str | None:
        """`log` is None unless every sample was scored. Returns why the climb ends here, if it does."""
        from sage_bench.analysis.reporting.findings.heights import Tally, has_fallen

        climb, family, level = _climb_of(run), run.parameters["family"], run.parameters["level"]
        if log is None:
            self._ended.add(climb)
            return f"{family}: the climb waits at level {level}. An error is not a fall."
        samples = read_eval_log_sample_summaries(log)
        scores = [[*(sample.scores or {}).values()][-1].as_dict()["success"] for sample in samples]
        levels = self._levels.setdefault(climb, {})
        levels[level] = fmean(score == 1 for score in scores), len({sample.id for sample in samples})
        if not has_fallen({at: Tally(*tally) for at, tally in levels.items()}):
            return None
        self._ended.add(climb)
        return f"{family}: the model has fallen, so the climb stops at level {level}."


def _climb_of(run: Run) -> str:
    return repr(replace(run, args={**run.args, "level": None}))
