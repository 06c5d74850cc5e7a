"""All that `tools check` finds, for a terminal or as JSON's data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sage_bench.analysis.own_tools.confusable import Likeness, ToolPair
from sage_bench.analysis.own_tools.definitions import HEADINGS, MAX_OPENAI_TOOLS, definition_faults
from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.readers.tool_lists.merging import server_of
from sage_bench.datasets.schemas.size import definition_tokens
from sage_bench.datasets.tool import Tool

_COSTLIEST = 5
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Checkup:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._likeness = Likeness(catalog)
        self.pairs = self._likeness.pairs()
        self.faults = definition_faults(catalog)
        self.tokens = Counter({tool.tool_id: definition_tokens(tool) for tool in catalog})
        self.tokens_by_server = Counter[str]()
        for tool in catalog:
            self.tokens_by_server[server_of(tool)] += self.tokens[tool.tool_id]

    def as_data(self) -> dict[str, Any]:
        return {
            "tools": len(self.catalog),
            "pairs": [asdict(pair) | asdict(self._likeness.overlap(pair)) for pair in self.pairs],
            "faults": list(map(asdict, self.faults)),
            "estimated_tokens": {
                "total": self.tokens.total(),
                "by_server": dict(self.tokens_by_server.most_common()),
                "by_tool": dict(self.tokens.most_common()),
            },
        }

    def show(self, most: int) -> None:
        """`most` bounds the entries of each section."""
        console = Console(markup=False, highlight=False, emoji=False)
        if not console.is_terminal:
            console.width = 120
        _heading(console, "Pairs that are easily confused", len(self.pairs), most)
        for pair in self.pairs[:most]:
            self._show_pair(console, pair)
        for kind, group in groupby(self.faults, key=lambda fault: fault.kind):
            faults = list(group)
            _heading(console, HEADINGS[kind], len(faults), most)
            for fault in faults[:most]:
                _line(console, f"{_cut(', '.join(fault.tools), 300)}: {_cut(fault.detail, 200)}")
        if not self.faults:
            console.print("\nNo fault in a description, a name or a schema.")
        self._show_cost(console, most)

    def _show_pair(self, console: Console, pair: ToolPair) -> None:
        first, second = self.catalog[pair.first], self.catalog[pair.second]
        overlap = self._likeness.overlap(pair)
        table = Table(box=box.ROUNDED, expand=True)
        for tool in (first, second):
            table.add_column(Text(_title(tool)), ratio=1, overflow="fold")
        table.add_row(*(Text(_cut(tool.description or "(no description)", 300)) for tool in (first, second)))
        own_words = (overlap.only_first, overlap.only_second)
        table.add_row(*(Text(f"Only here: {_listed(each)}", "dim") for each in own_words))
        console.print(table)
        shared = f"Shared words: {_listed(overlap.shared_words)}. Inputs: {_listed(overlap.shared_inputs)}."
        _line(console, f"Similarity {pair.similarity:.2f}. {shared}")

    def _show_cost(self, console: Console, most: int) -> None:
        count, total = len(self.catalog), self.tokens.total()
        title = f"\nCost: about {total:,} tokens in each request that offers all {count:,} tools"
        console.print(Text(title, "bold"), soft_wrap=True)
        _line(console, f"About {round(total / count):,} a tool, estimated from the length of their JSON.")
        if len(self.tokens_by_server) > 1:
            _line(console, f"By server: {_amounts(self.tokens_by_server.most_common(most))}")
        _line(console, f"The costliest: {_amounts(self.tokens.most_common(_COSTLIEST))}")
        if count > MAX_OPENAI_TOOLS:
            _line(console, f"OpenAI's chat API takes {MAX_OPENAI_TOOLS} tools in one request at most.")


def _heading(console: Console, title: str, count: int, most: int) -> None:
    shown = f" (the first {most:,}; --show lists more)" * (count > most)
    console.print(Text(f"\n{title}: {count:,}{shown}", "bold"), soft_wrap=True)


def _line(console: Console, text: str) -> None:
    console.print(f"  {_CONTROL.sub(' ', text)}", soft_wrap=True)


def _title(tool: Tool) -> str:
    notes = ", ".join(filter(None, (server_of(tool), "reads only" * (tool.effect == "read"))))
    return _cut(f"{tool.tool_id} ({notes})" if notes else tool.tool_id, 200)


def _cut(text: str, length: int) -> str:
    """On one line, and without the codes by which a server's text could steer a terminal."""
    line = " ".join(_CONTROL.sub(" ", text).split())
    return line if len(line) <= length else f"{line[: length - 1]}…"


def _listed(names: Sequence[str]) -> str:
    return _cut(", ".join(names), 120) or "none"


def _amounts(counted: Sequence[tuple[str, int]]) -> str:
    return ", ".join(f"{name or '(none)'} {tokens:,}" for name, tokens in counted)
