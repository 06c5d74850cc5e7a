"""CSV as spreadsheets save it. The header tells the separator, and rows above it are titles."""

import csv
import io
import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from sage_bench.datasets.readers.fields import Fields
from sage_bench.datasets.readers.rows import FieldError, Keys, Row, error_at

SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 20

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@]")


def csv_rows(
    path: Path, text: str, columns: Fields, expected: str, keys: tuple[str, ...] = ("instruction",)
) -> Iterator[Row]:
    """Each row as a mapping from column to text, without its empty cells.

    A header has one of `keys` and another known column. `expected` describes it.
    """
    lines = io.StringIO(text)
    line, separator, header = _find_header(path, lines, columns, expected, keys)
    # An unnamed first column is an index, as pandas writes. Text under any other is a cell that spilled.
    header_cells = [header[0] or "index", *header[1:]]
    names = [name for name in header_cells if name]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise error_at(path, line, f"the column {repeated!r} occurs twice.")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        start = line + reader.line_num + 1
        try:
            cells = [_unguarded(cell.strip()) for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            problem = f"this is not valid CSV ({error}). Check its quotes."
            if "field limit" in str(error):
                problem = f"a cell has more than {csv.field_size_limit():,} characters. Use JSON Lines."
                problem += " Or a quote is not closed." * (line + reader.line_num > start)
            raise error_at(path, start, problem) from None
        if not any(cells) or cells == header:
            continue
        values = {name or "": cell for name, cell in zip_longest(header_cells, cells) if cell}
        if "" in values:
            problem = f"{values['']!r:.60} stands under no column. Quote a cell that holds {separator!r}."
            raise error_at(path, start, problem)
        yield Row(path, values, partial(_same_line, start))


def guarded(text: str) -> str:
    """A cell that a spreadsheet shows as text, and that `csv_rows` reads back."""
    return f"'{text}" if _FORMULA.match(text) else text


def _unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def json_cell(column: str, cell: str) -> Any:
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        raise FieldError(column, f"expected JSON in this cell; got {cell!r:.60}.") from None


def _same_line(line: int, _: Keys) -> int:
    return line


def _find_header(
    path: Path, lines: io.StringIO, columns: Fields, expected: str, keys: tuple[str, ...]
) -> tuple[int, str, list[str]]:
    """The first line that names two known columns: its number, its separator and its cells."""
    nearest: tuple[int, list[str]] = (1, [])
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES + 1), start=1):
        for separator in SEPARATORS if len(line) < csv.field_size_limit() else "":
            cells = [
                cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            ]
            known = {columns.name_of(cell) for cell in cells} - {None}
            if known.intersection(keys) and len(known) > 1:
                return number, separator, cells
            if known and len(cells) > len(nearest[1]):
                nearest = number, cells
    if nearest[1]:
        has = ", ".join(map(repr, nearest[1]))
        raise error_at(path, nearest[0], f"a column is missing. It needs {expected}, and has {has:.200}.")
    raise error_at(path, 1, f"no header was found. It must name the columns {expected}.")
