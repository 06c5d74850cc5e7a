"""`sage-bench report`. The analysis is imported where it is used, to keep `--help` quick."""

from pathlib import Path

import click


@click.command()
@click.argument("log_dir", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Default: LOG_DIR/report.")
def report(log_dir: Path, out: Path | None) -> None:
    """Write the page, tables, figures and paper.tex for the Inspect logs under LOG_DIR."""
    from sage_bench.analysis.reporting.report import write_report
    from sage_bench.analysis.terminal import show_report

    show_report(write_report(log_dir, out or log_dir / "report"))
