"""`sage-bench tools`: commands for a user's own tools, one file each."""

import click

from sage_bench.commands.tools.check import check
from sage_bench.commands.tools.importing import import_tools
from sage_bench.commands.tools.requests import requests
from sage_bench.commands.tools.teach import teach


@click.group(commands=[check, requests, teach, import_tools])
def tools() -> None:
    """Import your own tools, check them, teach the router, and make requests for them."""
