"""A user's file or folder as a corpus: finds the samples of a challenge and the catalogue that they use."""

from collections.abc import Callable
from pathlib import Path

from sage_bench.datasets.catalog import Catalog, load_catalog
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.readers.files import jsonl_files
from sage_bench.datasets.readers.layouts import CHALLENGE_NAMES, SPLIT_NAMES
from sage_bench.datasets.readers.samples import check_tools, read_samples, undefined_tools
from sage_bench.datasets.readers.tool_lists.catalogs import CATALOG_NAMES, catalog_in
from sage_bench.datasets.records import Challenge, Record
from sage_bench.errors import UserError

_SUFFIXES = (".jsonl", ".json", ".csv")
_SUBFOLDERS = {"splits", *(name for names in CHALLENGE_NAMES.values() for name in names)}


def load_files(
    challenge: Challenge,
    source: str | Path,
    catalog: str | Path | None = None,
    fallback: Callable[[], Catalog] | None = None,
) -> Corpus:
    """`fallback` gives the catalogue when none is named, none lies with the samples and they need one."""
    path = Path(source).expanduser()
    files = _sample_files(path, challenge) if path.is_dir() else [path]
    if not files:
        held = ", ".join(challenges_in(path)) or "no challenge"
        raise UserError(
            f"{source} has no {challenge}.jsonl and no {challenge}/ folder. It has samples for {held}."
        )
    located = read_samples(files, challenge)
    records = [record for _, record in located]
    if catalog := catalog or _catalog_near(files[0]):
        tools, advice = load_catalog(catalog), ""
    else:
        tools = Catalog([]) if fallback is None or _define_their_tools(records) else fallback()
        advice = "No catalogue lies beside the samples: name yours with -T catalog=PATH."
    check_tools(located, challenge, tools, advice)
    return Corpus(str(source), challenge, tools, records)


def challenges_in(folder: str | Path) -> list[Challenge]:
    """The challenges for which the names of a folder's files promise samples."""
    path = Path(folder).expanduser()
    return [
        challenge
        for challenge, names in CHALLENGE_NAMES.items()
        if _named_places(path, challenge) or (path.resolve().name in names and _files_at(path))
    ]


def _files_at(place: Path) -> list[Path]:
    if place.is_file():
        return [place]
    return [file for file in jsonl_files(place) if file.name not in CATALOG_NAMES]


def _named_places(folder: Path, challenge: Challenge) -> list[Path]:
    return [
        place
        for parent in (folder, folder / "splits")
        for name in CHALLENGE_NAMES[challenge]
        for suffix in (*_SUFFIXES, "")
        if _files_at(place := parent / f"{name}{suffix}")
    ]


def _sample_files(folder: Path, challenge: Challenge) -> list[Path]:
    places = _named_places(folder, challenge)
    if len(places) > 1:
        raise UserError(f"Both {places[0]} and {places[1]} hold {challenge} samples. Name one as the source.")
    if places:
        return _files_at(places[0])
    if folder.resolve().name in CHALLENGE_NAMES[challenge]:
        return _files_at(folder)
    by_split = (folder / f"{split}{suffix}" for split in SPLIT_NAMES for suffix in _SUFFIXES)
    return [] if challenges_in(folder) else [file for file in by_split if file.is_file()]


def _catalog_near(file: Path) -> Path | None:
    """Beside the file or, where it lies in a layout's subfolder, in the folder above."""
    folder = file.absolute().parent
    while not (found := catalog_in(folder)) and folder.name in _SUBFOLDERS:
        folder = folder.parent
    return found


def _define_their_tools(records: list[Record]) -> bool:
    nothing = Catalog([])
    return any(record.tools for record in records) and not any(
        undefined_tools(each, nothing) for each in records
    )
