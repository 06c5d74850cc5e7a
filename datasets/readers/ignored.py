"""Warns of a sample's unknown field that holds a tool's id, since it is likely a misnamed gold answer."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.readers.fields import as_gold
from sage_bench.datasets.readers.rows import Row
from sage_bench.datasets.records import Record

logger = logging.getLogger(__name__)


def warn_of_ignored_tools(located: Iterable[tuple[Row, Record]], catalog: Catalog) -> None:
    """One warning a field. What a user puts under `metadata` is meant to be ignored."""
    found: dict[str, list[tuple[Row, str]]] = {}
    for row, record in located:
        own = {tool.tool_id for tool in record.tools}
        for key, value in _ignored_fields(row, record):
            if tool_id := next((name for name in _names(value) if name in catalog or name in own), None):
                found.setdefault(key, []).append((row, tool_id))
    for key, ((row, tool_id), *others) in found.items():
        logger.warning(
            "%s: the field %r is ignored, but holds the tool %r%s. Gold tools belong in `tools` (in CSV, "
            "`a; b` in one cell), and tools on offer in `candidate_tools`.",
            row.place,
            key,
            tool_id,
            f", and a tool in {len(others):,} more samples" if others else "",
        )


def _ignored_fields(row: Row, record: Record) -> Iterator[tuple[str, Any]]:
    truth = row.value.get("ground_truth")
    for prefix, written, kept in (
        ("", row.value, record.metadata),
        ("ground_truth.", truth if isinstance(truth, dict) else {}, record.ground_truth.metadata),
    ):
        for key in kept:
            if key in written and key not in ("metadata", "index"):
                yield prefix + key, written[key]


def _names(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _names(member)
    elif isinstance(value, str):
        yield value
        for need in as_gold(value):
            yield from [need] if isinstance(need, str) else need
