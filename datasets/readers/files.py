"""Files in and out: text, the rows that it holds, and JSON Lines that read back equal."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel

from sage_bench.datasets.readers.formats.json_text import json_rows
from sage_bench.datasets.readers.rows import Row, error_at
from sage_bench.datasets.records import BaseRecord, PlanningRecord
from sage_bench.errors import UserError

MAX_BYTES = 512 * 2**20

_SAVE_AS_UTF8 = 'Save it as UTF-8 ("CSV UTF-8" in Excel).'
_PACKED = {
    ".xlsx .xlsm .xls .ods .numbers": 'this is a workbook. Save its sheet as CSV ("CSV UTF-8" in Excel).',
    ".gz .zip .bz2 .xz .zst .tgz": "this is a compressed file. Unpack it first.",
    ".parquet": "this is a Parquet file. Save it as JSON Lines or CSV.",
}
_LOOKS_LIKE_JSON = re.compile(r"\s*[\[{]")


def read_text(path: Path) -> str:
    for suffixes, problem in _PACKED.items():
        if path.suffix.lower() in suffixes.split() and path.exists():
            raise UserError(f"{path}: {problem}")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path}: a file may have {MAX_BYTES // 2**20} MiB at most.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise error_at(path, line, f"this is not UTF-8 text. {_SAVE_AS_UTF8}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise error_at(path, line, f"it holds a NUL character, as UTF-16 does. {_SAVE_AS_UTF8}")
    if not text or text.isspace():
        raise error_at(path, 1, "the file is empty.")
    return text


def jsonl_rows(path: Path) -> Iterator[Row]:
    return json_rows(path, read_text(path))


def read_rows(path: Path, otherwise: Callable[[Path, str], Iterator[Row]]) -> Iterator[Row]:
    """The values of a JSON or JSON Lines file. Text of another kind goes to `otherwise`."""
    text = read_text(path)
    suffix = path.suffix.lower()
    is_json = suffix in (".json", ".jsonl") or (
        suffix not in (".csv", ".tsv", ".yaml", ".yml") and _LOOKS_LIKE_JSON.match(text)
    )
    return json_rows(path, text) if is_json else otherwise(path, text)


def jsonl_files(folder: Path) -> list[Path]:
    """Hidden files are passed over: macOS leaves a `._NAME` beside each file in an archive."""
    return sorted(path for path in folder.glob("*.jsonl") if not path.name.startswith("."))


def write_jsonl(path: Path, models: Iterable[BaseModel]) -> None:
    """Write tools or records so that they read back equal."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for model in models:
            file.write(json.dumps(_fields(model), ensure_ascii=False) + "\n")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write to, which takes the place of `path` only once it is whole."""
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent, prefix=".") as folder:
            yield Path(folder, path.name)
            Path(folder, path.name).replace(target)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None


def _fields(model: BaseModel) -> dict[str, Any]:
    fields = model.model_dump(mode="json", exclude_defaults=True)
    if isinstance(model, BaseRecord):
        fields = {"sample_id": model.sample_id, "split": model.split, **fields}
    if isinstance(model, PlanningRecord):
        # A plan with no `depends_on` would read back as a chain.
        for step in fields["ground_truth"]["plan_steps"]:
            step.setdefault("depends_on", [])
    return fields


def listed_rows(path: Path) -> list[Row]:
    """From JSON Lines, or from one JSON list."""
    rows = [
        each
        for row in jsonl_rows(path)
        for each in (row.children() if isinstance(row.value, list) else [row])
    ]
    if not rows:
        raise error_at(path, 1, "the file holds no record.")
    return rows
