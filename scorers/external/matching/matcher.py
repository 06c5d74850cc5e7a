"""The one matcher of calls against gold calls. A set of rules makes it one benchmark's or another's."""

import json
import reprlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sage_bench.datasets.external.bfcl.dataset import SourceLanguage
from sage_bench.datasets.external.transcript import Reply, keyword_arguments
from sage_bench.datasets.records import Call
from sage_bench.scorers.external.bfcl.source_text import mended_value, official_value
from sage_bench.scorers.external.matching.rules import Rule
from sage_bench.scorers.external.matching.values import (
    Choice,
    Schema,
    choice,
    part,
    required,
    value_fault,
    with_defaults,
)
from sage_bench.scorers.external.verdict import UNREADABLE, Cause, Fault
from sage_bench.scorers.external.wildtool.schema_check import schema_fault


@dataclass(frozen=True)
class Expected:
    """A gold call. Each of `arguments` is a value or a `Choice`; `schema` is in the benchmark's dialect."""

    name: str
    arguments: Mapping[str, Any]
    schema: Schema
    language: SourceLanguage | None = None


def judge_calls(reply: Reply, alternatives: Sequence[Sequence[Expected]], rules: Rule) -> Fault | None:
    """None if the reply's calls match one of the alternatives, else their fault against the first."""
    if reply.unreadable:
        return UNREADABLE
    faults = [match_calls(reply.calls, gold, rules) for gold in alternatives]
    return faults[0] if all(faults) else None


def match_calls(calls: Sequence[Call], gold: Sequence[Expected], rules: Rule) -> Fault | None:
    """Why `calls` are not the gold calls, or None."""
    if fault := names_fault([call.tool_id for call in calls], [each.name for each in gold]):
        return fault
    if Rule.PAIRED_BY_TEXT in rules:
        calls = sorted(calls, key=lambda call: (call.tool_id, json.dumps(call.arguments, ensure_ascii=False)))
        gold = sorted(gold, key=lambda each: (each.name, json.dumps(each.arguments, ensure_ascii=False)))
        return next(filter(None, (call_fault(*pair, rules) for pair in zip(calls, gold, strict=True))), None)

    faults = [
        {at: call_fault(call, each, rules) for at, call in enumerate(calls) if call.tool_id == each.name}
        for each in gold
    ]
    fits = [[at for at, fault in row.items() if fault is None] for row in faults]
    serves: dict[int, int] = {}

    def assign(wanted: int, tried: set[int]) -> bool:
        """Find a call for a gold call, moving earlier ones where that helps (an augmenting path)."""
        for at in fits[wanted]:
            if at in tried:
                continue
            tried.add(at)
            free = at not in serves or Rule.REUSED_CALLS in rules
            if free or (Rule.FIRST_FIT not in rules and assign(serves[at], tried)):
                serves[at] = wanted
                return True
        return False

    unserved = [wanted for wanted in range(len(gold)) if not assign(wanted, set())]
    if not unserved:
        return None
    # The names agree, so a call to this tool is left over, and its fault is the one to report.
    return next(fault for at, fault in faults[unserved[0]].items() if at not in serves and fault)


def names_fault(called: list[str], wanted: list[str]) -> Fault | None:
    if Counter(called) == Counter(wanted):
        return None
    stray = bool(wanted) and not set(called) <= set(wanted)
    cause: Cause = "wrong_tool" if stray or len(called) == len(wanted) else "wrong_count"
    return Fault(cause, f"called {reprlib.repr(called)} where gold calls {wanted}")


def call_fault(call: Call, gold: Expected, rules: Rule) -> Fault | None:
    """Why the arguments of `call` are not those of `gold`, or None."""
    fields = part(gold.schema, "properties")
    given = keyword_arguments(call, list(fields)) if Rule.POSITIONAL in rules else call.arguments or {}
    if given is None:
        return Fault("extra_parameter", f"{gold.name} has too many positional arguments")
    if Rule.DEFAULTS in rules:
        choices = with_defaults(given, gold.arguments, gold.schema)
    else:
        choices = {name: choice(each) for name, each in gold.arguments.items()}

    needed = list(required(gold.schema))
    if Rule.OPTIONAL_UNCHECKED not in rules or not given:
        needed += [name for name, each in choices.items() if not each.optional]
    if missing := [name for name in needed if name not in given]:
        return Fault("missing_parameter", f"{gold.name} lacks {missing[0]}")
    if extra := [name for name in given if name not in fields or name not in choices]:
        return Fault("extra_parameter", f"{gold.name} should not have {reprlib.repr(extra[0])}")

    for name, value in given.items():
        wanted = choices[name]
        if wanted.optional and name in required(gold.schema):
            wanted = Choice(
                [*wanted.values, ""], optional=True
            )  # It cannot be left out, so "" stands for that.
        if cause := _argument_fault(value, wanted, part(fields, name), gold.language, rules):
            return Fault(cause, f"{gold.name} has {name}={reprlib.repr(value)}")
    waived = Rule.TRUSTED_GOLD in rules and schema_fault(gold.name, gold.arguments, gold.schema)
    return schema_fault(gold.name, given, gold.schema) if Rule.SCHEMA in rules and not waived else None


def _argument_fault(
    value: Any, gold: Choice, schema: Schema, language: SourceLanguage | None, rules: Rule
) -> Cause | None:
    if language is None:
        return value_fault(value, gold, schema, rules)
    if not isinstance(value, str):
        return "wrong_type"
    cause = value_fault(official_value(value, schema, language), gold, schema, rules)
    if cause and Rule.MENDED_SOURCE in rules:
        return value_fault(mended_value(value, schema), gold, schema, rules)
    return cause
