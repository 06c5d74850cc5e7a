"""`sage-bench tools`: commands for a user's own tools, one file each."""

import click


@click.group(commands=[])
def tools() -> None:
    """Import your own tools, check them, and make requests for them."""
