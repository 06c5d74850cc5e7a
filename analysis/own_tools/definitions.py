"""Faults in tools' definitions."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.readers.tool_lists.merging import original_id
from sage_bench.datasets.readers.tool_lists.tools import title_in
from sage_bench.datasets.schemas.refusals import SCHEMA_FAULTS
from sage_bench.datasets.text import tokenize
from sage_bench.datasets.tool import Tool

Kind = Literal["no_description", "same_description", "long_description", "name", "input_name", "schema"]

MAX_DESCRIPTION = 1024
MAX_NAME = 64
MAX_OPENAI_TOOLS = 128

HEADINGS: dict[Kind, str] = {
    "no_description": "Missing descriptions",
    "same_description": "Duplicate descriptions",
    "long_description": f"Descriptions over {MAX_DESCRIPTION:,} characters, which some OpenAI models refuse",
    "name": f"Names that a provider refuses (letters, digits, _ and -, {MAX_NAME} at most)",
    "input_name": f"Input names that Anthropic refuses (letters, digits, _ . and -, {MAX_NAME} at most)",
    "schema": "Schemas that OpenAI or Anthropic refuses",
}

_INPUT_NAME = re.compile(rf"[A-Za-z0-9_.-]{{1,{MAX_NAME}}}")


@dataclass(frozen=True)
class DefinitionFault:
    kind: Kind
    tools: list[str]
    detail: str


def definition_faults(catalog: Catalog) -> list[DefinitionFault]:
    faults = [DefinitionFault(kind, [tool.tool_id], why) for tool in catalog for kind, why in _faults(tool)]
    described: dict[str, list[Tool]] = defaultdict(list)
    for tool in catalog:
        described[" ".join(tool.description.casefold().split()).rstrip(".")].append(tool)
    faults += [
        DefinitionFault("same_description", [tool.tool_id for tool in tools], tools[0].description)
        for text, tools in described.items()
        if text and len(tools) > 1
    ]
    return sorted(faults, key=lambda fault: list(HEADINGS).index(fault.kind))


def _faults(tool: Tool) -> Iterator[tuple[Kind, str]]:
    if not tool.description.strip():
        yield "no_description", "it has none"
    elif tool.description == title_in(tool.metadata):
        yield "no_description", "it has only a title"
    elif tokenize(tool.description) == tokenize(original_id(tool)):
        yield "no_description", "it only repeats the name"
    if len(tool.description) > MAX_DESCRIPTION:
        yield "long_description", f"{len(tool.description):,} characters"
    if illegal := sorted(set(re.findall(r"[^A-Za-z0-9_-]", tool.tool_id))):
        yield "name", f"it holds {', '.join(map(repr, illegal))}"
    if len(tool.tool_id) > MAX_NAME:
        yield "name", f"{len(tool.tool_id)} characters"
    if names := [parameter.name for parameter in tool.inputs if not _INPUT_NAME.fullmatch(parameter.name)]:
        yield "input_name", ", ".join(map(repr, names))
    if isinstance(noted := tool.metadata.get(SCHEMA_FAULTS), list) and noted:
        yield "schema", "; ".join(map(str, noted))
