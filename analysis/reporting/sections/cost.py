"""Accuracy against tokens and model calls."""

from functools import partial

import matplotlib.figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from sage_bench.analysis.reporting.cells import counted, marked, run_cells, run_columns, score_cell
from sage_bench.analysis.reporting.comparison import Comparison, grouped
from sage_bench.analysis.reporting.document import Block, Cell, Figure, Section, Study, Table
from sage_bench.analysis.reporting.formats import figures
from sage_bench.analysis.reporting.results import Result

_COSTS = {"tokens": "Tokens per sample", "model_calls": "Model calls per sample"}


def section(study: Study) -> Section:
    blocks: list[Block] = []
    paying = [each for each in study.tabled if any(r.model and r.scored for r in each.results)]
    for comparisons in grouped(paying, lambda each: each.task).values():
        for comparison in comparisons:
            is_first = comparison is comparisons[0]
            blocks += [*(_figure(comparison) if is_first else []), _table(comparison, detail=not is_first)]
    return Section(
        "Cost", "Tokens count prompts, cached or not, and replies. Costs are means per sample.", blocks
    )


def _table(comparison: Comparison, detail: bool) -> Table:
    results = [result for result in comparison.results if result.model]
    labels, metrics = run_columns(results), [comparison.lead, *_COSTS]
    rows = [
        [*run_cells(r, labels), *(score_cell(r.estimate(name)) for name in metrics), Cell(counted(r))]
        for r in results
    ]
    header = [*labels, *map(comparison.score_name, metrics), "Scored"]
    return Table(
        f"cost-{comparison.name}", f"{comparison.title}: cost", header, rows, "", len(labels), detail
    )


def _figure(comparison: Comparison) -> list[Figure]:
    scored = [result for result in comparison.results if result.scored]
    results = [r for r in scored if r.model] + [r for r in scored if not r.model][:1]
    if len(results) < 2:
        return []
    title = f"{comparison.title}: {comparison.score_name(comparison.lead)} against cost"
    note = "Bars are 95% intervals. Of the methods that use no model, only the best is drawn."
    height = 2.1 + figures.legend_inches([marked(result) for result in results], wide=True)
    return [
        Figure(f"cost-{comparison.name}", title, partial(_draw, comparison, results), height, note, wide=True)
    ]


def _draw(comparison: Comparison, results: list[Result], canvas: matplotlib.figure.Figure) -> None:
    handles, panels = {}, canvas.subplots(1, 2, sharey=True)
    for axes, (cost, name) in zip(panels, _COSTS.items(), strict=True):
        for number, result in enumerate(results):
            spent, score = result.estimate(cost), result.estimate(comparison.lead)
            if spent and score:
                look = figures.style(number) | {"linestyle": "none", "markersize": 5, "elinewidth": 0.8}
                handles[marked(result)] = axes.errorbar([spent.value], *figures.bars([score]), **look)[0]
        axes.xaxis.set_major_locator(MaxNLocator(5))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        axes.set_xlabel(name)
        figures.score_axis(axes, comparison.score_name(comparison.lead))
    panels[1].set_ylabel("")
    figures.legend_below(canvas, handles)
