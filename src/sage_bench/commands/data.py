"""`sage-bench data`. Loaders are imported where they are used, to keep `--help` quick."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sage_bench.datasets.sources.registry import SOURCES
from sage_bench.errors import UserError, unknown_choice

if TYPE_CHECKING:
    from sage_bench.datasets.catalog import Catalog
    from sage_bench.datasets.corpus import Corpus

_BUNDLED = "sage"
_FROM_HUB = "toolace"
_NAMES = [_BUNDLED, *SOURCES]


@click.group()
def data() -> None:
    """List, fetch, export and audit data sets."""


@data.command("list")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
def list_sources(sources: tuple[str, ...]) -> None:
    """Show the sources, with the counts of those on disk. Nothing is downloaded."""
    for name in [_known(name) for name in sources] or _NAMES:
        click.echo(f"{name}: {_credit(name)}")
        try:
            if name == _BUNDLED or _is_on_disk(name):
                _show(_corpora(name))
            else:
                click.echo(f"  {', '.join(SOURCES[name].challenges)}")
                click.echo(f"  not counted; to download and count it, run: sage-bench data fetch {name}")
        except UserError as error:  # One damaged source does not hide the others.
            click.echo(f"  cannot be read: {error}")


@data.command()
@click.argument("source")
def fetch(source: str) -> None:
    """Download and check the files of SOURCE, so that later runs need no network."""
    from sage_bench.datasets.sources.download import source_folder

    if _known(source) == _BUNDLED:
        click.echo(f"{source} is part of the package.")
    elif source != _FROM_HUB:
        click.echo(f"{source} is in {source_folder(source)}")
    _show(_corpora(source))


@data.command("export")
@click.argument("source")
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), metavar="DIR")
def export_source(source: str, out: Path) -> None:
    """Write SOURCE to DIR as tools.jsonl and one JSON Lines file for each of its challenges."""
    from sage_bench.datasets.export import export
    from sage_bench.datasets.sources.download import licence_text

    corpora = _corpora(_known(source))
    notice = f"{_credit(source)}\nWritten by `sage-bench data export {source}`.\n"
    if source not in (_BUNDLED, _FROM_HUB):
        notice += f"\n{licence_text(source)}"
    export(corpora, out, notice)
    click.echo(f"Wrote {source} to {out}")
    _show(corpora)


@data.command()
@click.argument(
    "folder", required=False, metavar="[DIR]", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
def audit(folder: Path | None) -> None:
    """Check the bundled data, or the data in DIR, for faults, duplicates and shortcuts."""
    from sage_bench.datasets.audit.run import audit_folder
    from sage_bench.datasets.bundled import BUNDLED_FOLDER

    statuses = Counter[str]()
    for finding in audit_folder(folder or BUNDLED_FOLDER, _bm25_search):
        statuses[finding.status] += 1
        click.echo(f"{finding.status.upper()}  {finding.check}: {finding.detail}")
    click.echo(f"{statuses['pass']} passed, {statuses['fail']} failed, {statuses['skip']} not run.")
    if statuses["fail"]:
        raise SystemExit(1)


def _bm25_search(catalog: "Catalog") -> Callable[[str, int], list[str]]:
    from sage_bench.solvers import retriever

    index = retriever("bm25", catalog)
    return lambda request, k: [hit.tool_id for hit in index.search(request, k)]


def _known(name: str) -> str:
    if name not in _NAMES:
        raise unknown_choice("source", name, _NAMES)
    return name


def _credit(name: str) -> str:
    if name == _BUNDLED:
        return "SAGE-Bench's bundled, model-written data, MIT"
    return f"{SOURCES[name].credit}, {SOURCES[name].licence}"


def _is_on_disk(name: str) -> bool:
    from sage_bench.datasets.sources import download
    from sage_bench.datasets.sources.loaders import toolace

    return toolace.supplied_file() is not None if name == _FROM_HUB else download.is_on_disk(name)


def _corpora(name: str) -> "list[Corpus]":
    from sage_bench.datasets.load import challenges_of, load_corpus

    return [load_corpus(challenge, name) for challenge in challenges_of(name)]


def _show(corpora: "list[Corpus]") -> None:
    from sage_bench.datasets.load import SPLITS

    for corpus in corpora:
        counts = Counter[str](record.split for record in corpus.records)
        splits = ", ".join(f"{counts[split]:,} {split}" for split in SPLITS if counts[split])
        click.echo(
            f"  {corpus.challenge}: {len(corpus.records):,} samples ({splits}), {len(corpus.catalog):,} tools"
        )
        for reason, rows in corpus.left_out.items():
            click.echo(f"    left out {rows:,}: {reason}")
