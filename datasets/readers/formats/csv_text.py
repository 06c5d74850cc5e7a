"""CSV as spreadsheets save it. The header tells the separator, and rows above it are titles."""

import csv
import io
from collections.abc import Iterator
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path

from sage_bench.datasets.readers.fields import Fields
from sage_bench.datasets.readers.rows import Keys, Row, error_at

SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 20


def csv_rows(path: Path, text: str, columns: Fields, expected: str) -> Iterator[Row]:
    """Each row as a mapping from column to text, without its empty cells. `expected` describes a header."""
    lines = io.StringIO(text)
    line, separator, header = _find_header(path, lines, columns, expected)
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
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            raise error_at(path, start, f"this is not valid CSV ({error}). Check its quotes.") from None
        if not any(cells) or cells == header:
            continue
        values = {name or "": cell for name, cell in zip_longest(header_cells, cells) if cell}
        if "" in values:
            problem = f"{values['']!r:.60} stands under no column. Quote a cell that holds {separator!r}."
            raise error_at(path, start, problem)
        yield Row(path, values, partial(_same_line, start))


def _same_line(line: int, _: Keys) -> int:
    return line


def _find_header(
    path: Path, lines: io.StringIO, columns: Fields, expected: str
) -> tuple[int, str, list[str]]:
    """The first line that names two known columns: its number, its separator and its cells."""
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES + 1), start=1):
        for separator in SEPARATORS if len(line) < csv.field_size_limit() else "":
            cells = [
                cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            ]
            known = {columns.name_of(cell) for cell in cells} - {None}
            if "instruction" in known and len(known) > 1:
                return number, separator, cells
    raise error_at(path, 1, f"no header was found. It must name the columns {expected}.")
