"""Scores and runs as the cells of a table."""

import math
from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError

from sage_bench.analysis.reporting.document import Cell
from sage_bench.analysis.reporting.results import Estimate, Result
from sage_bench.datasets.records import Need, as_needs

MISSING = "–"
INCOMPLETE = "†"

_NEEDS = TypeAdapter(list[str | Need])


def percent(share: float) -> str:
    """Never rounds to 0 or 100 what is neither."""
    text = f"{100 * share:.1f}"
    return "<0.1" if text == "0.0" and share > 0 else ">99.9" if text == "100.0" and share < 1 else text


def points(difference: float) -> str:
    return f"{100 * difference:+.1f}".replace("-", "−")


def clipped(text: str, length: int) -> str:
    """On one line, and without the control characters that a terminal would act on."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * length]).split())
    return line if len(line) <= length else f"{line[: length - 1]}…"


def gold_text(target: str) -> str:
    """A list of needs as a CSV cell spells it. Any other target stays as it is."""
    try:
        return "; ".join(" or ".join(need) for need in as_needs(_NEEDS.validate_json(target)))
    except ValidationError:
        return target


def score_cell(estimate: Estimate | None, bold: bool = False, extra: str = "", shaded: bool = False) -> Cell:
    """A score and its interval. Proportions are in per cent."""
    if estimate is None:
        return Cell(MISSING)
    if estimate.is_amount:
        digits = 1 if estimate.value < 100 else 0
        value, low, high = (f"{x:.{digits}f}" for x in (estimate.value, estimate.low, estimate.high))
    else:
        value, low, high = percent(estimate.value), f"{100 * estimate.low:.1f}", f"{100 * estimate.high:.1f}"
    interval = "" if math.isnan(estimate.low) else f"[{low}, {high}]"
    return Cell(value, f"{interval} {extra}".strip(), bold, estimate.value if shaded else None)


def counted(result: Result) -> str:
    return f"{result.scored}/{result.total}{'' if result.complete else INCOMPLETE}"


def marked(result: Result) -> str:
    return result.label + ("" if result.complete else f" {INCOMPLETE}")


def run_columns(results: Sequence[Result]) -> list[str]:
    return ["Method", "Model"] if any(result.model for result in results) else ["Method"]


def run_cells(result: Result, columns: Sequence[str]) -> list[Cell]:
    remarks = ["(chance)" * (result.method == "random"), INCOMPLETE * (not result.complete)]
    method = " ".join(filter(None, [result.method_label, *remarks]))
    return [Cell(method), Cell(result.model_label or MISSING)][: len(columns)]


def p_text(p: float | None) -> str:
    return MISSING if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"
