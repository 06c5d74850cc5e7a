"""`sage-bench rescore`. The analysis is imported where it is used, to keep `--help` quick."""

from pathlib import Path

import click

from sage_bench.errors import UserError


@click.command()
@click.argument("logs", nargs=-1, required=True, metavar="LOG_OR_DIR...", type=click.Path(path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace the logs. By default, copies go to DIR-rescored.")
@click.option("--from-source", is_flag=True, help="Take the labels from the run's data, not from the log.")
@click.option("--source", help="Where that data is now. Implies --from-source.")
@click.option("--catalog", help="Where its tools are now. Implies --from-source.")
def rescore(logs: tuple[Path, ...], overwrite: bool, from_source: bool, **data: str | None) -> None:
    """Score logs again by this version's rules. No model is asked."""
    from sage_bench.analysis.running import rescore as rescoring

    targets, failed = list(rescoring.rescoring_targets(logs, overwrite)), 0
    for number, (path, out) in enumerate(targets, 1):
        try:
            rescoring.rescore(path, out, from_source, **data)
        except (UserError, OSError) as error:
            failed += 1
            click.echo(f"[{number}/{len(targets)}] {path}: {error}", err=True)
        else:
            click.echo(f"[{number}/{len(targets)}] {out}")
    if failed:
        raise UserError(f"{failed} of {len(targets)} logs were not scored again.")
