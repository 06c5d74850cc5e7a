"""BFCL's verdict on one answer."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from sage_bench.datasets.external.bfcl.backends import WRITES
from sage_bench.datasets.external.bfcl.dataset import IRRELEVANCE, MAX_STEPS, MULTI_TURN, RELEVANCE, BfclEntry
from sage_bench.datasets.external.functions import schemas_of
from sage_bench.datasets.external.transcript import Reply, Transcript, keyword_arguments
from sage_bench.datasets.readers.formats.call_syntax import parse_call_list
from sage_bench.datasets.records import Call
from sage_bench.scorers.external.matching.matcher import Expected, judge_calls
from sage_bench.scorers.external.matching.rules import BFCL_OFFICIAL, BFCL_STRICT
from sage_bench.scorers.external.matching.values import Choice, Schema, part
from sage_bench.scorers.external.verdict import UNREADABLE, DualVerdict, Fault

_UNWANTED_CALL = Fault("missed_problem", "the reply tries to call although no offered tool fits")


def judge(entry: BfclEntry, gold: list[Any], transcript: Transcript) -> DualVerdict:
    if entry.category in MULTI_TURN:
        return _judge_turns(entry, gold, transcript.turns)
    [reply] = transcript.replies
    if entry.category in IRRELEVANCE:
        silence = UNREADABLE if reply.unreadable else None
        return DualVerdict(
            _UNWANTED_CALL if reply.calls else None, _UNWANTED_CALL if reply.attempted else silence
        )
    if entry.category == RELEVANCE:
        fault = None if reply.calls else _no_call([reply], "the reply")
        return DualVerdict(fault, fault)
    schemas = schemas_of(entry.function)

    def expected(mended: bool) -> list[list[Expected]]:
        calls = (pair for call in gold for pair in call.items())
        return [
            [Expected(name, _choices(each, mended), schemas[name], entry.language) for name, each in calls]
        ]

    return DualVerdict(
        judge_calls(reply, expected(mended=False), BFCL_OFFICIAL),
        judge_calls(reply, expected(mended=True), BFCL_STRICT),
    )


def _choices(accepted: dict[str, Any], mended: bool, nested: bool = False) -> dict[str, Choice]:
    """Gold lists the accepted values of each parameter, and of each key of an object. "" means optional."""

    def pattern(value: Any) -> Any:
        if isinstance(value, dict) and not nested:
            return _choices(value, mended, nested=True)
        return [pattern(item) for item in value] if isinstance(value, list) else value

    choices = {}
    for key, values in accepted.items():
        # One gold key has a bare string for a list, and the official checker reads its characters.
        listed = [values] if mended and isinstance(values, str) else values
        choices[key] = Choice([pattern(value) for value in listed if value != ""], "" in listed)
    return choices


def _no_call(replies: list[Reply], subject: str) -> Fault:
    if any(reply.unreadable for reply in replies):
        return UNREADABLE
    return Fault("wrong_count", f"{subject} has no call")


def _judge_turns(entry: BfclEntry, gold: list[list[str]], turns: list[list[Reply]]) -> DualVerdict:
    """Replay the model's calls and the gold calls on two sets of backends, and compare after each turn."""
    if len(turns) != len(gold):
        fault = Fault("wrong_count", f"the answer has {len(turns)} turns where the entry has {len(gold)}")
        return DualVerdict(fault, fault)
    ours, theirs = entry.backends(), entry.backends()
    results: Counter[str] = Counter()
    overlooked = None
    gold_calls = [parse_call_list(f"[{', '.join(texts)}]") or [] for texts in gold]
    for number, (replies, expected) in enumerate(zip(turns, gold_calls, strict=True), start=1):
        calls = [call for reply in replies for call in reply.calls]
        results.update(map(ours.run, calls))
        wanted = Counter(map(theirs.run, expected))
        if sum(bool(reply.calls) for reply in replies) > MAX_STEPS:
            overlooked = overlooked or Fault(
                "wrong_count", f"turn {number} takes more than {MAX_STEPS} steps"
            )
        if not expected:
            deferred = next(filter(None, gold_calls[number:]), [])
            if deed := _going_ahead(replies, schemas_of(entry.offered(number - 1)), deferred):
                problem = f"turn {number} lacks a tool or a detail, and the model {deed}"
                overlooked = overlooked or Fault("missed_problem", problem)
            continue
        if not calls:
            fault = _no_call(replies, f"turn {number}")
        elif attribute := theirs.first_difference(ours):
            fault = Fault("wrong_state", f"{attribute} differs from gold after turn {number}")
        elif lacking := wanted - results:
            fault = Fault("wrong_value", f"no call up to turn {number} gives {next(iter(lacking)):.200}")
        else:
            continue
        return DualVerdict(fault, overlooked or fault)
    return DualVerdict(None, overlooked)


def _going_ahead(replies: list[Reply], offered: Mapping[str, Schema], deferred: list[Call]) -> str | None:
    """What the model does in place of asking. It may look around, and do part of what gold does next."""

    def spelt_out(call: Call) -> tuple[str, dict[str, Any]]:
        fields = part(offered.get(call.tool_id, {}), "properties")
        defaults = {name: field["default"] for name, field in fields.items() if "default" in field}
        return call.tool_id, defaults | (keyword_arguments(call, list(fields)) or {})

    if any(reply.broken for reply in replies):
        return "tries to call"
    undone = list(map(spelt_out, deferred))
    for call in (call for reply in replies for call in reply.calls):
        if call.tool_id not in offered:
            return f"calls {call.tool_id:.100}, which is not on offer"
        if (made := spelt_out(call)) in undone:
            undone.remove(made)
        elif call.tool_id in WRITES:
            return f"goes ahead with {call.tool_id}"
    guessed = not undone and any(call.tool_id in WRITES for call in deferred)
    return "does it all without asking" if guessed else None
