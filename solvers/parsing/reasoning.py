"""A reply without the model's reasoning."""

import re

from sage_bench.solvers.parsing.markup import CALL_OPENING
from sage_bench.solvers.parsing.strings import Scanner

_TAG = r"(?:\w{1,20}:)?(?:think|thinking|thought|reasoning)"
_START = (
    rf"(?i:<{_TAG}>)|\[THINK\]|◁think▷|<\|(?:START_THINKING|inner_prefix|begin_of_thought)\|>|<\|channel>"
)
_END = rf"(?i:</{_TAG}>)|\[/THINK\]|◁/think▷|<\|(?:END_THINKING|inner_suffix|end_of_thought)\|>|<channel\|>"
_ASSISTANT = r"(?:<\|start\|>assistant)?"
_BOUNDARY = re.compile(
    rf"(?P<tagged>{_START})|(?P<end>{_END})"
    # Harmony may address a tool from its analysis channel, which is then a call.
    r"|(?P<call>\bto=[\w.-]{1,200}+\s*+<\|channel\|>analysis)"
    rf"|(?P<harmony>{_ASSISTANT}<\|channel\|>analysis\s*+<\|message\|>)"
    # A server that drops special tokens leaves Harmony's role and channel glued to the text.
    r"|(?P<bare_harmony>assistantanalysis(?! to=)|\A\s*+analysis(?! to=|[\w.]*+\s*+[({])"
    r"(?=[A-Z]|(?s:.*)assistant(?:final|commentary)))"
    r"|(?P<granite>\A\s*+Here(?: is|'s) my thought process:)"
    rf"|(?P<answer>{_ASSISTANT}<\|channel\|>(?:final|commentary)\s*+(?:<\|constrain\|>\w*+\s*+)?<\|message\|>"
    r"|assistantfinal|<\|(?:(?:START|END)_(?:RESPONSE|TEXT)|(?:begin|end)_of_solution)\|>"
    r"|<\|(?:return|end|im_end|eot_id|eom_id|eot|endoftext|END_OF_TURN_TOKEN)\|>|<end_of_turn>|<turn\|>)"
)
_BLOCK_END = {
    # Kimi may go from its reasoning straight to its calls.
    "tagged": re.compile(rf"{_END}|(?=<\|tool_calls_section_begin\|>)"),
    "harmony": re.compile(r"<\|end\|>|(?=<\|start\|>|<\|channel\|>)"),
    "bare_harmony": re.compile(r"(?=assistant(?:final|analysis(?! to=)))|assistant(?=commentary|\w* to=)"),
    "granite": re.compile(r"Here(?: is|'s) my response:"),
}
_WRAPPED = re.compile(r"<(answer|response)>(.*)</\1>", re.DOTALL)
_ANSWER_START = re.compile(
    rf"(?i:\A(?:true|false)\b)|^[ \t]*+(?:[\[{{]|```|{CALL_OPENING.pattern})", re.MULTILINE
)


def without_reasoning(text: str) -> str:
    """The reply without its reasoning blocks, and without the tokens around its answer.

    A block that never closes holds no answer. A closing tag on its own ends a block that the template opened.
    """
    return _split(text)[0]


def one_line(text: str) -> str | None:
    """Free text without its line breaks; None if it is blank."""
    return " ".join(text.split()) or None


def before_the_cut(text: str) -> str:
    """What can be trusted of a reply that hit the token limit.

    Some templates open the reasoning block themselves, so a cut reply with no tag may be all reasoning. Only
    an answer that opens the reply or a line of it counts.
    """
    text, reasoning_ended = _split(text)
    if reasoning_ended:
        return text
    start = _ANSWER_START.search(text)
    return text[start.start() :] if start else ""


def _split(text: str) -> tuple[str, bool]:
    """The answer, and whether the reply marks where it begins."""
    scanner, ended = Scanner(text), False
    kept: list[str] = []
    start = position = 0
    while boundary := scanner.find_outside_strings(_BOUNDARY, position):
        kind, position = boundary.lastgroup or "", boundary.end()
        if kind == "call":
            continue
        if kind == "end":
            kept.clear()
        else:
            kept.append(text[start : boundary.start()])
        if kind in _BLOCK_END:
            closing = scanner.find(_BLOCK_END[kind], position)
            if closing is None:
                start = len(text)
                break
            position = closing.end()
        start, ended = position, True
    answer = "\n".join(filter(None, map(str.strip, [*kept, text[start:]])))
    wrapped = _WRAPPED.fullmatch(answer)
    return wrapped[2].strip() if wrapped else answer, ended
