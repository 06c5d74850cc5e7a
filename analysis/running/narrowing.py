"""An experiment on other data than it was written for: only the runs that the data can serve."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from sage_bench.analysis.running.run_spec import Run, digest
from sage_bench.datasets.agent_requests import load_mixed
from sage_bench.datasets.load import challenges_of, is_named, load_corpus, split_names
from sage_bench.datasets.readers.samples import challenge_of_file
from sage_bench.datasets.records import RECORD_TYPES
from sage_bench.errors import UserError
from sage_bench.tasks.declared import DECLARED


def narrowed(runs: Sequence[Run], changed: Collection[str]) -> tuple[list[Run], list[str]]:
    """The runs that are left once these settings have changed, and a line for each kind that is not.

    A task that was asked for by name stays, and so do all runs if none fits: their errors then say why.
    """
    if "source" not in changed and "split" not in changed:
        return list(runs), []

    @cache
    def challenges(source: str) -> Sequence[str]:
        if not is_named(source) and (path := Path(source).expanduser()).is_file():
            return [challenge_of_file(path)]
        return challenges_of(source) or list(RECORD_TYPES)

    @cache
    def splits(task: str, source: str, catalog: str | None) -> set[str] | None:
        try:
            load = partial(load_corpus, task) if task in RECORD_TYPES else load_mixed
            return {record.split for record in load(source, catalog).records}
        except UserError:
            return None  # Checking the run reports it.

    kept: dict[str, Run] = {}
    served: list[Run] = []
    left_out: dict[str, None] = {}
    for run in runs:
        if DECLARED[run.task].reads_records:
            source, catalog, split = (run.parameters[name] for name in ("source", "catalog", "split"))
            if "task" not in changed and run.task in RECORD_TYPES and run.task not in challenges(source):
                left_out[f"Left out {run.task}: {source} has no samples for it."] = None
                continue
            served.append(run)
            if held := splits(run.task, source, catalog):
                if not (present := [name for name in split_names(split) if name in held]):
                    if "split" in changed:
                        left_out[f"Left out {run.task}: {source} has no such split for it."] = None
                    continue
                if "split" not in changed and split != "all":
                    run = replace(run, args={**run.args, "split": present if present[1:] else present[0]})
        # Grids that differed in their data may now differ only in their limit.
        key = digest(repr(replace(run, args={}, limit=None)), run.parameters)
        if key not in kept or (kept[key].limit or float("inf")) < (run.limit or float("inf")):
            kept[key] = run
    return list(kept.values()) or served or list(runs), list(left_out) if kept else []
