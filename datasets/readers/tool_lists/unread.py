"""Warnings about the parts of a catalogue that its tools load without."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from sage_bench.datasets.readers.rows import FieldError, within
from sage_bench.datasets.tool import Parameter, Tool

logger = logging.getLogger(__name__)


def outputs_or_warning(tool_id: str, read: Callable[[], list[Parameter]]) -> list[Parameter]:
    """A tool can be chosen and called without its outputs, so a fault in them refuses nothing."""
    try:
        with within(""):
            return read()
    except FieldError as fault:
        logger.warning("The tool %r is loaded without its outputs: %s", tool_id, fault)
        return []


def overlooked_fields(entry: dict[str, Any], tool: Tool) -> Iterator[tuple[str, str]]:
    """Each unknown field that seems to hold something which the tool lacks, with the name of that part."""
    for key, value in entry.items():
        if key not in tool.metadata or key == "title" or key.startswith("x-"):
            continue
        if isinstance(value, str) and " " in value.strip() and not tool.description:
            yield key, "description"
        elif _holds_parameters(value):
            part = "outputs" if any(w in key.lower() for w in ("output", "return", "respons")) else "inputs"
            if not getattr(tool, part):
                yield key, part


def _holds_parameters(value: Any) -> bool:
    if isinstance(value, dict) and isinstance(value.get("properties"), dict):
        return bool(value["properties"])
    if isinstance(value, list):
        return bool(value) and all(isinstance(each, dict) and "name" in each for each in value)
    members = value.values() if isinstance(value, dict) else ()
    return any(isinstance(each, dict) and each.keys() & {"type", "description"} for each in members)


def warn_of_overlooked(file: Path, counts: Counter[tuple[str, str]]) -> None:
    for (key, part), tools in counts.items():
        fault = f"the field {key!r} is ignored in {tools} of its tools, which have no {part}"
        logger.warning("%s: %s. To have it read, call it %r.", file, fault, part)
