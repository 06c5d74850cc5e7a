"""Where `tools teach` and `tools requests` look for each other's files."""

from collections.abc import Sequence
from pathlib import Path

from sage_bench.datasets.catalog import catalog_paths


def files_nearby(names: Sequence[str], catalog: str, out: Path) -> list[Path]:
    """The files of these names here, beside the catalogue or beside `out`."""
    folders = (Path(), out.parent, *(path.parent for path in catalog_paths(catalog)))
    paths = (folder / name for folder in folders for name in names)
    return list({path.resolve(): path for path in paths if path.is_file()}.values())
