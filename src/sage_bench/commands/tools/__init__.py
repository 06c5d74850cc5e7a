"""`sage-bench tools`: commands for a user's own tools, one file each."""

import click

from sage_bench.commands.tools.importing import import_tools


@click.group(commands=[import_tools])
def tools() -> None:
    """Import your own tools, check them, and make requests for them."""
