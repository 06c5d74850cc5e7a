"""A reply without the model's reasoning."""

import re

_REASONING_START = re.compile(r"<(?:think|thinking|reasoning)>", re.IGNORECASE)
_REASONING_END = re.compile(r"</(?:think|thinking|reasoning)>", re.IGNORECASE)
_ANSWER_START = re.compile(
    r"\A(?:true|false)\b|^[ \t]*+(?:[\[{]|```|<tool_call>)", re.MULTILINE | re.IGNORECASE
)


def without_reasoning(text: str) -> str:
    """What follows the last reasoning block. A block that never closes holds no answer."""
    after = _REASONING_END.split(text)[-1]
    return _REASONING_START.split(after, maxsplit=1)[0].strip()


def one_line(text: str) -> str | None:
    """Free text without its line breaks; None if it is blank."""
    return " ".join(text.split()) or None


def before_the_cut(text: str) -> str:
    """What can be trusted of a reply that hit the token limit.

    Some templates open the reasoning block themselves, so a cut reply with no tag may be all reasoning. Only
    an answer that opens the reply or a line of it counts.
    """
    if _REASONING_END.search(text):
        return without_reasoning(text)
    text = without_reasoning(text)
    start = _ANSWER_START.search(text)
    return text[start.start() :] if start else ""
