"""How the cost of reading a reply grows with its length, and with the number of tools on offer.

python benchmarks/parser_speed.py
"""

from functools import partial

from measuring import cpu_seconds, in_turns, print_header, print_row

from sage_bench.solvers.parsing.tool_calls import calls_in_text

LENGTH = 10_000
PROSE = "The ferry [usually] leaves at nine (weather permitting), and it's slow. "
UNITS = [
    PROSE,
    *("<function=", "<tool_call>", "<tool_call>{", "<parameter=a>", "<function=f><parameter=a>", "<escape>"),
    *(
        "call:f{",
        "<think>",
        "</think>",
        "<think><parameter=a></think>",
        "to=functions.",
        "[TOOL_CALLS]f[ARGS]{}",
    ),
    *(
        "tool_1{}",
        "tool_1(a=",
        "tool_1(a=1) x ",
        "[",
        "[a(",
        '{"a":',
        ':"',
        "='",
        "a",
        " ",
        "\n",
        "```\n",
        "Action: ",
    ),
]


def cost(reply: str, names: set[str]) -> float:
    return cpu_seconds(lambda: calls_in_text(reply, names))


def main() -> None:
    few, many = ({f"tool_{number}" for number in range(count)} for count in (20, 1200))
    print_header(
        ["Repeated to 40 KB", "Against 10 KB (linear: 4)", "1,200 tools against 20", "Against prose"]
    )
    for unit in UNITS:
        short = unit * (LENGTH // len(unit))
        cases = [(short, few), (short * 4, few), (short * 4, many), (PROSE * (4 * LENGTH // len(PROSE)), few)]
        quarter, whole, crowded, prose = in_turns(*(partial(cost, *case) for case in cases), rounds=3)
        print_row(
            f"`{unit[:30]!r}`", *(f"{r:.1f}" for r in (whole / quarter, crowded / whole, whole / prose))
        )


if __name__ == "__main__":
    main()
