"""A test set on disk: kept clear of the router's examples, and as a CSV file that a person can correct."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from sage_bench.datasets.audit.duplicates import near_duplicates
from sage_bench.datasets.readers.files import replacing, write_jsonl
from sage_bench.datasets.readers.formats.csv_text import guarded
from sage_bench.datasets.records import Need, SelectionRecord, Turn
from sage_bench.datasets.seeds import stable_seed
from sage_bench.datasets.text import request_hash
from sage_bench.errors import UserError

MAX_CELL = 32_767
"""Excel cuts a longer cell."""

_COLUMNS = (
    "instruction",
    "tools",
    "note",
    "history",
    "candidate_tools",
    "tags",
    "split",
    "group",
    "sample_id",
)
_BREAKS_A_CELL = re.compile(r"""[,;|\n"'\[\]]|\sor\s|^\s|\s$""", re.IGNORECASE)


def overlapping(requests: Sequence[str], examples: Sequence[str]) -> set[str]:
    """The requests that repeat an example, or nearly: with another name or number in it."""
    taught = set(map(request_hash, examples))
    near = {requests[match.position] for match in near_duplicates(requests, examples)} if examples else set()
    return near | {request for request in requests if request_hash(request) in taught}


def distinct(records: Iterable[SelectionRecord]) -> list[SelectionRecord]:
    """The first of the samples that share a request and the turns before it, each with an id of its own."""
    kept: dict[tuple[str, ...], SelectionRecord] = {}
    ids: set[str] = set()
    for record in records:
        key = (request_hash(record.instruction), *(turn.content for turn in record.history))
        if key not in kept:
            # Two files may number their samples alike.
            sample_id = record.sample_id + f"_{stable_seed(*key):016x}" * (record.sample_id in ids)
            kept[key] = record.model_copy(update={"sample_id": sample_id})
            ids.add(sample_id)
    return list(kept.values())


def write_requests(path: Path, records: Sequence[SelectionRecord]) -> int:
    """JSON Lines or CSV, by the file's name. Returns how many histories were shortened to fit a cell."""
    if path.suffix.lower() == ".csv":
        write_sheet(path, [sheet_row(record) for record in records])
        return sum(len(_latest(record.history)) < len(record.history) for record in records)
    with replacing(path) as draft:
        write_jsonl(draft, records)
    return 0


def sheet_row(record: SelectionRecord) -> dict[str, str]:
    turns = _latest(record.history)
    return {
        "instruction": record.instruction,
        "tools": _gold_cell(record.needs),
        "note": str(record.metadata.get("note", "")),
        "history": _as_json(turns) if turns else "",
        "candidate_tools": _gold_cell([[tool_id] for tool_id in record.candidate_tools or ()]),
        "tags": "; ".join(record.tags),
        "split": "" if record.split == "test" else record.split,
        "group": record.group,
        "sample_id": record.sample_id,
    }


def write_sheet(path: Path, rows: Sequence[dict[str, str]]) -> None:
    """Without a byte-order mark, Excel misreads UTF-8."""
    columns = [name for name in _COLUMNS if name in _COLUMNS[:3] or any(row[name] for row in rows)]
    if long := next((row for row in rows if len(row["instruction"]) > csv.field_size_limit()), None):
        raise UserError(f"The request {long['sample_id']} is too long for a CSV cell. Write a .jsonl file.")
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([columns, *([guarded(row[name]) for name in columns] for row in rows)])


def _gold_cell(needs: Sequence[Need]) -> str:
    if any(_BREAKS_A_CELL.search(tool_id) for need in needs for tool_id in need):
        return json.dumps([" or ".join(need) for need in needs], ensure_ascii=False)
    return "; ".join(" or ".join(need) for need in needs)


def _latest(history: Sequence[Turn]) -> list[Turn]:
    """The turns that fit one cell, from the last backwards. One that is too long is passed over."""
    kept, room = [], MAX_CELL
    for turn in reversed(history):
        if (size := len(_as_json([turn]))) <= room:
            kept.append(turn)
            room -= size
    return kept[::-1]


def _as_json(turns: Sequence[Turn]) -> str:
    return json.dumps([turn.model_dump() for turn in turns], ensure_ascii=False)
