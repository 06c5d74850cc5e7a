"""When two strings count as the same."""

import re
from difflib import SequenceMatcher

from sage_bench.scorers.external.matching.rules import Rule

_IGNORED = re.compile(r"[ ,./\-_*^]")
# The first two groups are what a number needs: a mark between digits, and a leading sign or point.
_IGNORED_OUTSIDE_NUMBERS = re.compile(
    rf"(?<=\d)({_IGNORED.pattern}++)(?=\d)|(?<![a-z)])(-\.?|\.)(?=\d)|{_IGNORED.pattern}"
)
_WORD = re.compile(r"[\u4e00-\u9fff]|[^\s\u4e00-\u9fff]+")
_FACT = re.compile(r"-?\d+(?:\.\d+)?|\b(?:not|no|never|without)\b|n't\b")

MIN_ROUGE = 0.7
SHORT_STRING = 10
MIN_SHORT_RATIO = 0.8


def normalise(text: str, rules: Rule) -> str:
    text = text.lower().replace("'", '"')
    if Rule.NUMERALS not in rules:
        return _IGNORED.sub("", text)
    return _IGNORED_OUTSIDE_NUMBERS.sub(_numeric_part, text)


def _numeric_part(marks: re.Match[str]) -> str:
    between = (marks[1] or "").strip()
    if "-" in between or "/" in between:
        return "-"
    return "." if between == "." else marks[2] or ""


def same_string(text: str, gold: str, rules: Rule) -> bool:
    if Rule.SIMILAR_WORDING in rules:
        return _similar(text.lower(), gold.lower(), rules)
    if Rule.NORMALISED in rules:
        text, gold = normalise(text, rules), normalise(gold, rules)
    return gold in text if Rule.SUBSTRING in rules else text == gold


def _similar(text: str, gold: str, rules: Rule) -> bool:
    if "".join(text.split()) == "".join(gold.split()):
        return True
    if Rule.SAME_FACTS in rules and _FACT.findall(text) != _FACT.findall(gold):
        return False
    if rouge_l(_WORD.findall(text), _WORD.findall(gold)) < MIN_ROUGE:
        return False
    return len(gold) >= SHORT_STRING or SequenceMatcher(None, text, gold).ratio() >= MIN_SHORT_RATIO


def rouge_l(words: list[str], gold: list[str]) -> float:
    """The F1 score of the longest common subsequence (Lin, 2004)."""
    lengths = [0] * (len(gold) + 1)
    for word in words:
        previous, lengths = lengths, [0]
        for position, gold_word in enumerate(gold):
            extended = previous[position] + (word == gold_word)
            lengths.append(max(extended, previous[position + 1], lengths[position]))
    return 2 * lengths[-1] / (len(words) + len(gold)) if lengths[-1] else 0.0
