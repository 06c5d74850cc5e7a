"""`sage-bench report`. The analysis is imported where it is used, to keep `--help` quick."""

from pathlib import Path

import click

from sage_bench.commands.compare import checked_share

recall_option = click.option(
    "--recall",
    default=0.95,
    show_default=True,
    callback=checked_share,
    help="On your own tools, the report names the smallest k that reaches it.",
)


@click.command()
@click.argument("log_dir", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Default: LOG_DIR/report.")
@recall_option
def report(log_dir: Path, out: Path | None, recall: float) -> None:
    """Write the page, tables, figures and paper.tex for the Inspect logs under LOG_DIR."""
    from sage_bench.analysis.reporting.report import write_report
    from sage_bench.analysis.terminal import show_report

    show_report(write_report(log_dir, out or log_dir / "report", recall))
