"""A catalogue kept in a spreadsheet: one tool a row."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from sage_bench.datasets.readers.fields import Fields, as_names
from sage_bench.datasets.readers.formats.csv_text import csv_rows, json_cell
from sage_bench.datasets.readers.rows import Row
from sage_bench.datasets.tool import Tool

_COLUMNS = Fields(
    Tool.model_fields,
    tool_id="id tool tool_name function function_name",
    inputs="input_schema parameters",
    outputs="output_schema",
)


def table_rows(path: Path, text: str) -> Iterator[Row]:
    for row in csv_rows(path, text, _COLUMNS, "`name` and `description`", keys=("name", "tool_id")):
        with row.blamed():
            entry = _COLUMNS.read(row.value)
            for side in entry.keys() & {"inputs", "outputs"}:
                entry[side] = _parameters(side, entry[side])
        others = entry.pop("metadata", {})
        yield replace(row, value=others | entry)


def _parameters(column: str, cell: str) -> Any:
    """JSON, or only the names."""
    value = json_cell(column, cell) if "{" in cell else as_names(cell)
    return [{"name": v} if isinstance(v, str) else v for v in value] if isinstance(value, list) else value
