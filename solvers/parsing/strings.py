"""Where the strings of a call lie. They are data: a tag or a tool's name inside one means nothing."""

import re

# DeepSeek puts `｜DSML｜` before the name of each tag, and others a namespace.
NAMESPACE = r"(?:[|｜]{1,2}DSML[|｜]{1,2} ?|\w{1,20}+:)?"
PARAMETER = rf"<{NAMESPACE}param(?:eter)?(?:=|\s++name=)[^<>\n]{{1,300}}+>"
FUNCTION_END = rf"</{NAMESPACE}(?:function|invoke)>"

# These formats escape nothing, so a closing tag ends a value only where the call goes on after it.
PARAMETER_END = re.compile(
    rf"</{NAMESPACE}param(?:eter)?>(?=\s*+(?:{PARAMETER}|{FUNCTION_END}|</{NAMESPACE}tool_call>|\Z))"
)
ARG_VALUE_END = re.compile(r"</(?:\w+_)?arg_value>(?=\s*+(?:<(?:\w+_)?arg_key>|</(?:\w+_)?tool_call>|\Z))")
GEMMA_STRING_END = {
    quote: re.compile(rf"{re.escape(quote)}(?=\s*+[,:\]}}])") for quote in ("<escape>", '<|"|>')
}

# Quotes make a string only where a value or a key can stand: prose has stray ones.
_QUOTED = r"""
    (?<=[:=,(\[{]) \s*+ [rRuU]?
    (?: "{3} (?P<a>(?:[^"\\]++|\\.|"(?!""))*+) "{3} | '{3} (?P<b>(?:[^'\\]++|\\.|'(?!''))*+) '{3}
      | " (?P<c>(?:[^"\\]++|\\.)*+) " | ' (?P<d>(?:[^'\\]++|\\.|(?<=\w)'(?=[^\W\d]))*+) '
    ) (?=\s*+(?:[,:)\]}]|\Z))
    | (?:(?<=":)\s*+|(?<==)) " (?P<cut_short>(?:[^"\\\n]++|\\.)*+) \Z
"""
_OPENING = re.compile(
    rf"""(?sx:{_QUOTED})|(?P<parameter>{PARAMETER})|(?P<arg><(?:\w+_)?arg_value>)|(?P<gemma><escape>|<\|"\|>)"""
)


class Scanner:
    """Searches one text from left to right, in linear time. `start` must never go back."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._ahead: dict[re.Pattern[str], re.Match[str] | None] = {}

    def find(self, pattern: re.Pattern[str], start: int) -> re.Match[str] | None:
        """The next match, in a string or not."""
        match = self._ahead.get(pattern)
        if pattern not in self._ahead or (match and match.start() < start):
            match = self._ahead[pattern] = pattern.search(self.text, start)
        return match

    def find_outside_strings(self, pattern: re.Pattern[str], start: int) -> re.Match[str] | None:
        while match := self.find(pattern, start):
            string = self.next_string(start, before=match.start())
            if string is None:
                break
            start = string[2]
        return match

    def next_string(self, start: int, before: int) -> tuple[int, int, int] | None:
        """Where the content of the next string starts and ends, and where its closing mark ends."""
        while (opening := self.find(_OPENING, start)) and opening.start() < before:
            kind = opening.lastgroup or ""
            ends = {"parameter": PARAMETER_END, "arg": ARG_VALUE_END}
            end = GEMMA_STRING_END[opening[0]] if kind == "gemma" else ends.get(kind)
            if end is None:
                return *opening.span(kind), opening.end()
            if closing := self.find(end, opening.end()):
                return opening.end(), closing.start(), closing.end()
            start = opening.end()
        return None


def without_strings(text: str) -> str:
    """The text with the content of its strings blanked. Every position stays as it was."""
    scanner, pieces, copied, position = Scanner(text), [], 0, 0
    while string := scanner.next_string(position, before=len(text)):
        start, end, position = string
        pieces += [text[copied:start], "~" * (end - start)]
        copied = end
    return "".join(pieces) + text[copied:]
