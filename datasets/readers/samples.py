"""Files of samples, checked against each other and against a catalogue."""

import logging
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import partial
from itertools import islice
from pathlib import Path

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.readers.fields import with_metadata
from sage_bench.datasets.readers.files import read_rows
from sage_bench.datasets.readers.formats.csv_text import csv_rows
from sage_bench.datasets.readers.ignored import warn_of_ignored_tools
from sage_bench.datasets.readers.layouts import (
    CHALLENGE_NAMES,
    COLUMNS,
    SAMPLE_FIELDS,
    SPLIT_NAMES,
    read_record,
)
from sage_bench.datasets.readers.rows import FieldError, Row, error_at
from sage_bench.datasets.records import RECORD_TYPES, Challenge, Record, TimingRecord
from sage_bench.errors import UserError, unknown_choice

logger = logging.getLogger(__name__)

Located = list[tuple[Row, Record]]

_HOLDERS = ("samples", "records", "data", "rows", "examples", "requests")
_GOLD_FIELDS: dict[Challenge, str] = {"tool_selection": "top_k", "timing": "calls", "planning": "plan_steps"}


def load_samples(path: str | Path, challenge: Challenge, catalog: Catalog | None = None) -> list[Record]:
    """Read JSON Lines, JSON or CSV. With a catalogue, every tool that a sample names must be defined."""
    located = read_samples([Path(path).expanduser()], challenge)
    if catalog is not None:
        check_tools(located, challenge, catalog)
    return [record for _, record in located]


def read_samples(files: Iterable[Path], challenge: Challenge) -> Located:
    if challenge not in RECORD_TYPES:
        raise unknown_choice("challenge", challenge, RECORD_TYPES)
    located: dict[str, tuple[Row, Record]] = {}
    for path in files:
        split = SPLIT_NAMES.get(path.stem.lower(), "test")
        number = 0
        for number, row in enumerate(_sample_rows(path, challenge), start=1):
            with row.blamed():
                record = read_record(
                    row.value, challenge, {"sample_id": f"{path.stem}_{number:06}", "split": split}
                )
                if record.sample_id in located:
                    first = located[record.sample_id][0].place
                    raise FieldError(
                        "sample_id", f"{record.sample_id!r} occurs twice. The first is at {first}."
                    )
                _check_candidates(record)
            located[record.sample_id] = row, record
        if not number:
            raise error_at(path, 1, "the file holds no samples.")
    return list(located.values())


def challenge_of_file(path: Path) -> Challenge:
    """By its first sample. A plain list of tools could be a plan too, but is one only in a file so named."""
    challenges: list[Challenge] = ["timing", "tool_selection", "planning"]
    faults = []
    for challenge in sorted(challenges, key=lambda each: path.stem.lower() not in CHALLENGE_NAMES[each]):
        try:
            for row in islice(_sample_rows(path, challenge), 1):
                with row.blamed():
                    read_record(row.value, challenge, {"sample_id": "first", "split": "test"})
            return challenge
        except UserError as error:
            faults.append(f"As {challenge}: {error}")
    raise UserError("\n".join([f"{path} could not be read.", *faults]))


def _sample_rows(path: Path, challenge: Challenge) -> Iterator[Row]:
    expected = f"`instruction` and `{'should_call_tool' if challenge == 'timing' else 'tools'}`"
    for row in read_rows(path, partial(csv_rows, columns=COLUMNS, expected=expected)):
        if isinstance(row.value, dict) and "instruction" not in map(SAMPLE_FIELDS.name_of, row.value):
            holders = [
                key for key in row.value if key.lower() in _HOLDERS and isinstance(row.value[key], list)
            ]
            row = row.child(holders[0]) if len(holders) == 1 else row
        yield from row.children() if isinstance(row.value, list) else [row]


def _check_candidates(record: Record) -> None:
    if record.candidate_tools is not None:
        offered = set(record.candidate_tools)
        if missing := [tool_id for tool_id in record.gold_tools if tool_id not in offered]:
            raise FieldError("candidate_tools", f"the gold tool {missing[0]!r} is not among them.")


def undefined_tools(record: Record, catalog: Catalog) -> list[str]:
    own = {tool.tool_id for tool in record.tools}
    named = (*record.accepted_tools, *(record.candidate_tools or ()))
    return [tool_id for tool_id in named if tool_id not in catalog and tool_id not in own]


def check_tools(located: Located, challenge: Challenge, catalog: Catalog, advice: str = "") -> None:
    """`advice` ends the message; without it, the nearest id is suggested."""
    for row, record in located:
        if missing := undefined_tools(record, catalog):
            is_gold = missing[0] in record.accepted_tools
            field = _gold_field(row, challenge) if is_gold else "candidate_tools"
            problem = f"the {'gold ' if is_gold else ''}tool {missing[0]!r} is not in the catalogue."
            raise row.error(
                FieldError(field, f"{problem} {advice or _suggestion(missing[0], catalog)}".strip())
            )
    warn_of_ignored_tools(located, catalog)
    _check_about(located, catalog)


def _check_about(located: Located, catalog: Catalog) -> None:
    """An `about` that is no tool is a slip or an older file's remark, so it is named but not refused."""
    faults = []
    for row, record in located:
        if isinstance(record, TimingRecord) and (about := record.ground_truth.about) is not None:
            if about in catalog or any(tool.tool_id == about for tool in record.tools):
                continue
            truth = record.ground_truth
            truth.about, truth.metadata = None, with_metadata(truth.metadata, {"about": about})
            faults.append((row, about))
    if faults:
        row, about = faults[0]
        more = f", as it is in {len(faults) - 1:,} more samples" if len(faults) > 1 else ""
        problem = f"{about!r:.80} is no tool of the catalogue, so it is kept as metadata only{more}."
        logger.warning(
            "%s", row.error(FieldError("about", f"{problem} {_suggestion(about, catalog)}".strip()))
        )


def _gold_field(row: Row, challenge: Challenge) -> str:
    """The field as the user wrote it."""
    names = {COLUMNS.name_of(key): key for key in row.value}
    if "ground_truth" in names:
        return f"ground_truth.{_GOLD_FIELDS[challenge]}"
    return str(names.get("tools", _GOLD_FIELDS[challenge]))


def _suggestion(tool_id: str, catalog: Catalog) -> str:
    ids = {known.casefold(): known for known in catalog.ids}
    nearest = get_close_matches(tool_id.casefold()[:200], ids, n=1, cutoff=0.75)
    return f"Did you mean {ids[nearest[0]]!r}?" if nearest else ""
