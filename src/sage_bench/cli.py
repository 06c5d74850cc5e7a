"""The `sage-bench` command."""

from typing import Any

import click

from sage_bench.commands.compare import compare
from sage_bench.commands.data import data
from sage_bench.commands.report import report
from sage_bench.commands.rescore import rescore
from sage_bench.commands.run import run
from sage_bench.commands.score import score
from sage_bench.commands.tools import tools
from sage_bench.commands.train import train
from sage_bench.errors import UserError


class _PlainErrors(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_PlainErrors, commands=[run, report, compare, rescore, tools, data, score, train])
@click.version_option(package_name="sage-bench")
def main() -> None:
    """Find where a model's tool use fails: timing, selection or planning."""
