"""`sage-bench tools check`."""

import json

import click

from sage_bench.datasets.catalog import load_catalog


@click.command()
@click.argument("catalog", nargs=-1, required=True)
@click.option("--show", type=click.IntRange(min=1), default=10, show_default=True, help="Entries of a kind.")
@click.option("--json", "as_json", is_flag=True, help="Print every finding as JSON.")
@click.option("--strict", is_flag=True, help="Exit with 1 on a fault in a description, name or schema.")
def check(catalog: tuple[str, ...], show: int, as_json: bool, strict: bool) -> None:
    """Show look-alike tools, faulty definitions and the cost in tokens. It needs no samples and no model."""
    from sage_bench.analysis.own_tools.checkup import Checkup

    checkup = Checkup(load_catalog(catalog[0] if len(catalog) == 1 else catalog))
    if as_json:
        click.echo(json.dumps(checkup.as_data(), indent=2))
    else:
        checkup.show(show)
    if strict and checkup.faults:
        raise SystemExit(1)
