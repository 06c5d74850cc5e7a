"""When two strings count as the same."""

import re
from difflib import SequenceMatcher
from itertools import chain, product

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
        return _similar(text, gold, rules)
    if Rule.NORMALISED in rules:
        text, gold = normalise(text, rules), normalise(gold, rules)
    return gold in text if Rule.SUBSTRING in rules else text == gold


def _similar(text: str, gold: str, rules: Rule) -> bool:
    if "".join(text.lower().split()) == "".join(gold.lower().split()):
        return True
    if Rule.ROUGE_PACKAGE in rules:
        score = sentence_rouge_l(text, gold)
    else:
        text, gold = text.lower(), gold.lower()
        score = rouge_l(_words(text), _words(gold))
    if score < MIN_ROUGE or (Rule.SAME_FACTS in rules and _FACT.findall(text) != _FACT.findall(gold)):
        return False
    return len(gold) >= SHORT_STRING or SequenceMatcher(None, text, gold).ratio() >= MIN_SHORT_RATIO


def _words(text: str) -> list[str]:
    """Without the marks that end a clause."""
    return [bare for word in _WORD.findall(text) if (bare := word.rstrip(".,;:!?。，；：！？"))]


def rouge_l(words: list[str], gold: list[str]) -> float:
    """The F1 score of the longest common subsequence (Lin, 2004)."""
    common = len(_common_subsequence(words, gold))
    return 2 * common / (len(words) + len(gold)) if common else 0.0


def sentence_rouge_l(text: str, gold: str) -> float:
    """Summary-level ROUGE-L over distinct words, as version 1.0.1 of the `rouge` package computes it."""
    # There, a sentence of white space alone holds one empty word.
    ours, theirs = ([_WORD.findall(s) or [""] for s in each.split(".") if s] for each in (text, gold))
    common = {word for a, b in product(ours, theirs) for word in _common_subsequence(a, b)}
    if not common:
        return 0.0
    precision, recall = (len(common) / len(set(chain(*each))) for each in (ours, theirs))
    # The package's guard against dividing by zero puts a score of exactly 0.7 under the threshold.
    return 2 * precision * recall / (precision + recall + 1e-8)


def _common_subsequence(words: list[str], gold: list[str]) -> list[str]:
    """The longest, last word first. Of several, it is the one that the `rouge` package finds."""
    lengths = [[0] * (len(gold) + 1)]
    for word in words:
        previous, row = lengths[-1], [0]
        for at, gold_word in enumerate(gold):
            row.append(previous[at] + 1 if word == gold_word else max(previous[at + 1], row[at]))
        lengths.append(row)
    common, i, j = [], len(words), len(gold)
    while i and j:
        if words[i - 1] == gold[j - 1]:
            common.append(gold[j - 1])
            i, j = i - 1, j - 1
        elif lengths[i][j - 1] > lengths[i - 1][j]:
            j -= 1
        else:
            i -= 1
    return common
