"""`sage-bench compare`. The analysis is imported where it is used, to keep `--help` quick."""

from pathlib import Path
from typing import Any

import click

from sage_bench.errors import UserError

_LOGS = click.Path(path_type=Path)


class _BadInput(click.ClickException):
    exit_code = 2


def checked_share(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    """Unlike `FloatRange`, it refuses NaN, which as a limit would let everything pass."""
    if value is not None and not 0 <= value <= 1:
        raise click.BadParameter(f"{value:g} is no share from 0 to 1. Write 5% as 0.05.")
    return value


@click.command()
@click.argument("before", type=_LOGS)
@click.argument("after", type=_LOGS)
@click.option(
    "--max-drop", type=float, callback=checked_share, metavar="X", help="Also fail on any larger drop."
)
@click.option(
    "--min", "minimum", type=float, callback=checked_share, metavar="X", help="Also fail below this score."
)
@click.option("--metric", metavar="NAME", help="Such as top1. Default: the score that the report leads with.")
@click.option(
    "--relabelled",
    type=click.Choice(["refuse", "keep", "skip"]),
    default="refuse",
    show_default=True,
    help="Requests whose gold differs: keep scores each run by its own labels.",
)
@click.option("--markdown", type=click.Path(dir_okay=False, path_type=Path), help="Also write it here.")
@click.option("--flips", type=click.IntRange(min=0), default=10, show_default=True, help="Listed each way.")
def compare(before: Path, after: Path, markdown: Path | None, flips: int, **rules: Any) -> None:
    """Pair two logs, or two folders of logs, request by request.

    Exits 0 if AFTER holds, 1 if it is worse by a paired test or by a limit, and 2 on bad input, which
    includes an incomplete run. Limits are shares: 0.02 is two points.
    """
    from sage_bench.analysis.regression import summary
    from sage_bench.analysis.regression.changes import Rules, check_logs
    from sage_bench.analysis.terminal import show_parts

    try:
        check = check_logs(before, after, Rules(**rules))
    except UserError as error:
        # An earlier verdict must not stay behind, to be posted as this one's.
        _write(markdown, summary.refusal_markdown(str(error)))
        raise _BadInput(str(error)) from error
    show_parts([*summary.parts(check, flips), summary.verdict(check)])
    if markdown:
        _write(markdown, summary.markdown(check, flips))
    if check.is_worse:
        raise SystemExit(1)


def _write(path: Path | None, text: str) -> None:
    if path:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", errors="replace")
        except OSError as error:
            raise _BadInput(f"{path} could not be written: {error}") from error
