"""`sage-bench tools import`: the only place where a config's programs are started."""

from collections.abc import Sequence
from pathlib import Path

import click

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.readers.files import replacing, write_jsonl
from sage_bench.datasets.readers.servers.configs import Server, ServerEntry, read_config, server_at
from sage_bench.datasets.readers.tool_lists.catalogs import list_files, read_tools
from sage_bench.datasets.readers.tool_lists.merging import (
    ORIGINAL_ID,
    ServerTools,
    merged,
    server_names,
    server_of,
)
from sage_bench.datasets.readers.tool_lists.trimming import filtered, without_inputs
from sage_bench.errors import UserError, unknown_choice


@click.command("import")
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), metavar="FILE.jsonl")
@click.option("--server", "only", multiple=True, metavar="NAME", help="Start only this server of a config.")
@click.option("--skip-server", "skipped", multiple=True, metavar="NAME", help="Do not start this server.")
@click.option("--include", multiple=True, metavar="PATTERN", help="Keep only such tools: 'git_*'.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Leave such tools out: 'github__*_issue'.")
@click.option("--hide-input", multiple=True, metavar="PATTERN", help="An input that no model supplies.")
@click.option("--prefix-all", is_flag=True, help="Name every tool SERVER__TOOL, not only those that clash.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 3600, min_open=True),
    default=60,
    show_default=True,
    help="Seconds for each server.",
)
@click.option("--dry-run", is_flag=True, help="Say what would be started, and stop.")
def import_tools(
    sources: tuple[str, ...],
    out: Path,
    only: tuple[str, ...],
    skipped: tuple[str, ...],
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    hide_input: tuple[str, ...],
    prefix_all: bool,
    timeout: float,
    dry_run: bool,
) -> None:
    """Merge tools into one snapshot.

    A SOURCE is a tool list, an OpenAPI or Swagger document, a folder of those, an MCP server's URL, or
    the MCP config of Claude Desktop, Cursor or VS Code. A config's programs are started and asked for
    their tools, so give only one that you trust. No tool is called.
    """
    if out.suffix != ".jsonl":
        raise UserError(f"The snapshot is JSON Lines: call it {out.with_suffix('.jsonl')}.")
    files, entries, urls = _sorted_out(sources, out)
    # Every fault in a file or a config shows before any program runs.
    found = [ServerTools(n, str(f), read_tools(f)) for n, f in zip(server_names(files), files, strict=True)]
    servers = _distinct([*(entry.server() for entry in _chosen(entries, only, skipped)), *urls])
    for server in servers:
        verbs = ("Starting", "Would start") if server.transport == "stdio" else ("Asking", "Would ask")
        click.echo(f"{verbs[dry_run]} {server.name}: {server.shown}")
    if dry_run:
        return
    found += _live(servers, timeout, out)
    kept = filtered(found, include, exclude)
    catalog = Catalog(without_inputs(merged(kept, prefix_all), hide_input))
    for before, after in zip(found, kept, strict=True):
        share = f"{len(after.tools):,} of " * (len(after.tools) < len(before.tools))
        click.echo(f"  {before.name}: {share}{len(before.tools):,} tools")
    if not catalog.tools:
        raise UserError(f"No tool is left, so {out} was not written.")
    if not prefix_all and (renamed := [tool.tool_id for tool in catalog if ORIGINAL_ID in tool.metadata]):
        click.echo(f"Prefixed with their server, since their names clash: {_some(renamed)}")
    earlier = _snapshot(out)
    if emptied := sorted(
        {each.name for each in found if not each.tools} & set(map(server_of, earlier or ()))
    ):
        raise UserError(
            f"{emptied[0]} lists no tools, though {out} has tools from it, so nothing was written. "
            "To go on without it, add --skip-server NAME."
        )
    changes = _changes(earlier, catalog) if earlier else []
    with replacing(out) as draft:
        write_jsonl(draft, catalog)
    click.echo("\n".join([f"Wrote {len(catalog):,} tools to {out}", *changes]))


def _sorted_out(sources: Sequence[str], out: Path) -> tuple[list[Path], list[ServerEntry], list[Server]]:
    """A config counts only where it is named itself: none that a folder happens to hold is started."""
    files: dict[Path, Path] = {}
    entries, urls = [], []
    for source in dict.fromkeys(sources):
        if "://" in source:
            urls.append(server_at(source))
        elif (path := Path(source).expanduser()).is_dir():
            held = {file.resolve(): file for file in list_files(path) if file.resolve() != out.resolve()}
            if not held:
                raise UserError(f"{path}: the folder holds no .json, .jsonl or .yaml file.")
            files |= held
        elif config := read_config(path):
            entries += config
        else:
            files[path.resolve()] = path
    return list(files.values()), entries, urls


def _chosen(entries: Sequence[ServerEntry], only: Sequence[str], skipped: Sequence[str]) -> list[ServerEntry]:
    names = list(dict.fromkeys(entry.name for entry in entries))
    if unknown := [name for name in (*only, *skipped) if name not in names]:
        raise unknown_choice("server", unknown[0], names)
    chosen = []
    for entry in entries:
        if entry.disabled and not only:
            click.echo(f"Skipping {entry.name}: its config disables it")
        elif entry.name not in skipped and (entry.name in only or not only):
            chosen.append(entry)
    return chosen


def _distinct(servers: Sequence[Server]) -> list[Server]:
    """People keep the same server in several editors."""
    named: dict[str, Server] = {}
    for server in servers:
        if named.setdefault(server.name, server) != server:
            raise UserError(f"Two different servers are called {server.name!r}. Rename one in a config.")
    return list(named.values())


def _live(servers: Sequence[Server], timeout: float, out: Path) -> list[ServerTools]:
    if not servers:
        return []
    from sage_bench.datasets.readers.servers.listing import list_servers

    listings = list_servers(servers, timeout)
    if failed := [listing for listing in listings if listing.failure]:
        lines = [f"{len(failed)} of {len(servers)} servers failed, so {out} was not written."]
        lines += [f"  {listing.server.name}: {listing.failure}" for listing in failed]
        raise UserError("\n".join([*lines, "To go on without one, add --skip-server NAME."]))
    for listing in listings:
        if listing.hid_a_secret:
            click.echo(f"The tools of {listing.server.name} repeat a value of its config. It is hidden.")
    return [ServerTools(each.server.name, f"the server {each.server.name}", each.tools) for each in listings]


def _snapshot(out: Path) -> Catalog | None:
    if not out.exists() or not out.stat().st_size:
        return None
    try:
        return Catalog(read_tools(out))
    except UserError as error:
        raise UserError(f"{out} is in the way, and is no snapshot. Remove it. ({error})") from None


def _changes(before: Catalog, catalog: Catalog) -> list[str]:
    changes = {
        "added": [tool_id for tool_id in catalog.ids if tool_id not in before],
        "removed": [tool_id for tool_id in before.ids if tool_id not in catalog],
        "changed": [old.tool_id for old in before if old.tool_id in catalog and catalog[old.tool_id] != old],
    }
    return [f"  {kind}: {_some(ids)}" for kind, ids in changes.items() if ids] or ["  nothing changed"]


def _some(ids: Sequence[str], most: int = 8) -> str:
    return ", ".join(ids[:most]) + f" and {len(ids) - most:,} more" * (len(ids) > most)
