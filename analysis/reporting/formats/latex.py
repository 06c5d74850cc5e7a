"""Tables as booktabs LaTeX, and the paper that gathers them."""

import unicodedata
from collections.abc import Iterator, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from sage_bench.analysis.reporting.document import Cell, Figure, Listing, Section, Table

_ROWS_PER_FLOAT = 22
_FIGURES_PER_FLOAT = 8
_MAX_HEADING = 14
_FURTHER_LETTERS = "ĄąĆćČčĎďĘęĚěĞğİıŁłŃńŇňŐőŒœŘřŚśŞşŠšŤťŮůŰűŹźŻżŽž"

_ESCAPES = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    # After a row's end, LaTeX would take [ and * as options. The others would form ligatures.
    **{char: f"{{{char}}}" for char in "[]*-"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\textquotedbl{}",
    "†": r"\dag{}",
    "–": "--",
    "—": "---",
    "−": "$-$",
    "’": "'",
    "“": "``",
    "”": "''",
    "…": r"\dots{}",
}


def escape(text: str) -> str:
    return "".join(_ESCAPES.get(char) or _typesettable(char) for char in text)


def _typesettable(char: str) -> str:
    """pdfLaTeX stops at a character that its fonts lack, so those are spelled by their code point."""
    if char.isspace():
        return " "
    if " " <= char <= "~" or "\xa1" <= char <= "\xff" or char in _FURTHER_LETTERS:
        return char
    return "" if unicodedata.category(char) == "Cc" else f"{{[}}U+{ord(char):04X}{{]}}"


def _cell(cell: Cell) -> str:
    text = rf"\textbf{{{escape(cell.text)}}}" if cell.bold else escape(cell.text)
    if not cell.small:
        return text
    stacked = rf"{text}\\[-3pt]{{\scriptsize {escape(cell.small)}}}"
    return r"\begin{tabular}[t]{@{}r@{}}" + stacked + r"\end{tabular}"


def _breakable(text: str) -> str:
    return "".join(escape(char) + r"\allowbreak{}" * (char in "/_-=.") for char in text)


def _heading(text: str) -> str:
    if len(text) <= _MAX_HEADING:
        return escape(text)
    return rf"\parbox[b]{{2.1cm}}{{\raggedleft {_breakable(text)}}}"


def table_tex(table: Table) -> str:
    """One float, or several if the table is too long or too wide for a page."""
    parts = list(_parts(table))
    floats = []
    for number, (header, rows) in enumerate(parts, 1):
        if table.prose:
            share = 0.9 / len(header)
            columns = rf">{{\raggedright\arraybackslash}}p{{{share:.3f}\textwidth}}" * len(header)
            lines = [[_breakable(cell.text) for cell in row] for row in rows]
        else:
            columns = "l" * table.labels + "r" * (len(header) - table.labels)
            lines = [list(map(_cell, row)) for row in rows]
        headings = [*map(escape, header[: table.labels]), *map(_heading, header[table.labels :])]
        part = f" (part {number} of {len(parts)})" if len(parts) > 1 else ""
        floats.append(
            _TEMPLATES.get_template("table.tex").render(
                caption=f"{table.title}{part}. {table.note}".strip(),
                label=table.name + (f"-part-{number}" if number > 1 else ""),
                columns=columns,
                lines=[" & ".join(line) for line in (headings, *lines)],
            )
        )
    return "\n".join(floats)


def _parts(table: Table) -> Iterator[tuple[list[str], list[list[Cell]]]]:
    labels, figures = range(table.labels), range(table.labels, len(table.header))
    for chosen in _even_chunks(figures, _FIGURES_PER_FLOAT + 2 * (not table.detail)):
        columns = [*labels, *chosen]
        for rows in _even_chunks(range(len(table.rows)), _ROWS_PER_FLOAT // (2 if table.prose else 1)):
            yield [table.header[i] for i in columns], [[table.rows[r][i] for i in columns] for r in rows]


def _even_chunks(items: range, most: int) -> list[range]:
    count = -(-len(items) // most) or 1
    size = -(-len(items) // count) or 1
    return [items[start : start + size] for start in range(0, max(len(items), 1), size)]


def paper_tex(sections: Sequence[Section]) -> str:
    return _TEMPLATES.get_template("paper.tex").render(sections=sections)


_TEMPLATES = Environment(
    loader=PackageLoader("sage_bench.analysis.reporting"),
    block_start_string="((*",
    block_end_string="*))",
    variable_start_string="(((",
    variable_end_string=")))",
    comment_start_string="((=",
    comment_end_string="=))",
    trim_blocks=True,
    keep_trailing_newline=True,
    undefined=StrictUndefined,
)
_TEMPLATES.filters["tex"] = escape
_TEMPLATES.tests |= {
    "figure": lambda block: isinstance(block, Figure),
    "listing": lambda block: isinstance(block, Listing),
    "main_table": lambda block: isinstance(block, Table) and not block.detail,
    "detail_table": lambda block: isinstance(block, Table) and block.detail,
}
