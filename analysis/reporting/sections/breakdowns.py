"""The leading score by tag, category, plan length and the like."""

from collections.abc import Iterator

from sage_bench.analysis.reporting.cells import marked, score_cell
from sage_bench.analysis.reporting.comparison import Comparison, slug
from sage_bench.analysis.reporting.document import Cell, Section, Study, Table
from sage_bench.analysis.reporting.results import Attempt

_FACTS = {
    "challenge": "challenge",
    "label": "right decision",
    "action": "right action",
    "plan_length": "plan length",
    "tags": "tag",
    "category": "category",
}
_MAX_ROWS = 60


def section(study: Study) -> Section:
    tables = [table for each in study.tabled for fact in _FACTS for table in _tables(each, fact)]
    intro = "Each cell has its interval and its count of scored samples. Small slices have wide intervals."
    return Section("Breakdowns", intro, tables)


def _slices(attempt: Attempt, fact: str) -> list[str]:
    value = attempt.facts.get(fact)
    return [str(each) for each in (value if isinstance(value, list) else [value]) if each]


def _tables(comparison: Comparison, fact: str) -> Iterator[Table]:
    members: dict[str, set[str]] = {}
    for result in comparison.results:
        for attempt in result.attempts:
            for name in _slices(attempt, fact):
                members.setdefault(name, set()).add(attempt.sample_id)
    if all(ids == comparison.first.sample_ids for ids in members.values()):
        return
    largest = sorted(members, key=lambda name: (-len(members[name]), name))[:_MAX_ROWS]
    rows = [
        [Cell(name), *_cells(comparison, members[name])]
        for name in sorted(largest, key=lambda name: name.zfill(9) if name.isdigit() else name)
    ]
    what = _FACTS[fact]
    yield Table(
        f"{comparison.name}-by-{slug(what)}",
        f"{comparison.title}: {comparison.score_name(comparison.lead)} by {what}",
        [what.capitalize(), *map(marked, comparison.results)],
        rows,
        f"The {_MAX_ROWS} largest of {len(members):,}." if len(members) > _MAX_ROWS else "",
        detail=True,
    )


def _cells(comparison: Comparison, ids: set[str]) -> Iterator[Cell]:
    for result in comparison.results:
        estimate = result.estimate(comparison.lead, lambda attempt: attempt.sample_id in ids)
        yield score_cell(estimate, extra=f"n={estimate.applies_to}" if estimate else "", shaded=True)
