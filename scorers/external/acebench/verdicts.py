"""ACEBench's verdict on one answer."""

import re
from collections.abc import Container
from typing import Any

from sage_bench.datasets.external.acebench.dataset import AGENT, MARKERS, SPECIAL, AceEntry
from sage_bench.datasets.external.functions import schemas_of
from sage_bench.datasets.external.transcript import Reply, Transcript
from sage_bench.scorers.external.acebench.agent import judge_agent
from sage_bench.scorers.external.matching.matcher import Expected, judge_calls
from sage_bench.scorers.external.matching.rules import ACEBENCH_OFFICIAL, ACEBENCH_STRICT
from sage_bench.scorers.external.matching.values import Schema, part
from sage_bench.scorers.external.verdict import UNREADABLE, DualVerdict, Fault


def judge(entry: AceEntry, gold: dict[str, Any], transcript: Transcript) -> DualVerdict:
    if entry.category in AGENT:
        return judge_agent(entry, gold, transcript.replies)
    [reply] = transcript.replies
    truth = gold["ground_truth"]
    if entry.category in SPECIAL:
        return DualVerdict(_official_problem(entry, truth, reply), _strict_problem(entry, truth, reply))
    schemas = schemas_of(entry.function)
    alternatives = truth if isinstance(truth, list) else [truth]
    official = [_expected(calls, schemas, real_names=()) for calls in alternatives]
    strict = [_expected(calls, schemas, real_names=schemas) for calls in alternatives]
    return DualVerdict(
        judge_calls(reply, official, ACEBENCH_OFFICIAL), judge_calls(reply, strict, ACEBENCH_STRICT)
    )


def _expected(
    calls: dict[str, Any], schemas: dict[str, Schema], real_names: Container[str]
) -> list[Expected]:
    """Repeated calls are keyed `tool_1`, `tool_2`. Officially even a real name loses such an ending."""
    names = [key if key in real_names else re.sub(r"_\d+$", "", key) for key in calls]
    return [
        Expected(name, each, schemas.get(name, {})) for name, each in zip(names, calls.values(), strict=True)
    ]


def _official_problem(entry: AceEntry, truth: Any, reply: Reply) -> Fault | None:
    if fault := _marker_fault(entry, reply):
        return fault
    wanted = [each for values in _subjects(truth).values() for each in values]
    if entry.category == "special_incomplete":
        wanted += list(truth)
    return _unnamed([each for each in wanted if each not in reply.text])


def _strict_problem(entry: AceEntry, truth: Any, reply: Reply) -> Fault | None:
    """The reply must state this problem alone, name all of what is at fault and no more, and call nothing."""
    if reply.attempted:
        return Fault("missed_problem", "the reply tries to call a tool")
    if fault := _marker_fault(entry, reply):
        return fault
    if sum(marker in reply.text for marker in MARKERS.values()) > 1:
        return Fault("misnamed_problem", "the reply states several kinds of problem")
    culprits = [each.strip() for values in _subjects(truth).values() for each in values]
    if not culprits:
        return None
    if fault := _unnamed([each for each in (*culprits, *truth) if not _whole(each).search(reply.text)]):
        return fault
    declared = [name for schema in schemas_of(entry.function).values() for name in part(schema, "properties")]
    for claim in reply.text.split(MARKERS[entry.category])[1:]:
        for each in sorted((*culprits, *truth), key=len, reverse=True):
            claim = _whole(each).sub("", claim)
        if listed := re.match(r"\s*[(（]([^)）]*)", claim):
            surplus = [word for word in re.findall(r"\w+", listed[1]) if word not in ("and", "和")]
        else:
            sentence = re.split(r"[.。\n]", claim, maxsplit=1)[0]
            surplus = [name for name in declared if _whole(name).search(sentence)]
        if surplus:
            return Fault("misnamed_problem", f"the reply also blames {surplus[0]!r:.80}")
    return None


def _subjects(truth: Any) -> dict[str, list[str]]:
    """Each tool's missing parameters, or each parameter's bad values. A refusal has no subject."""
    return truth if isinstance(truth, dict) else {}


def _marker_fault(entry: AceEntry, reply: Reply) -> Fault | None:
    if MARKERS[entry.category] in reply.text:
        return None
    if any(marker in reply.text for marker in MARKERS.values()):
        return Fault("misnamed_problem", "the reply states another kind of problem")
    if reply.unreadable and not reply.attempted:
        return UNREADABLE
    return Fault("missed_problem", f"the reply does not say {MARKERS[entry.category]!r}")


def _unnamed(names: list[str]) -> Fault | None:
    return Fault("misnamed_problem", f"the reply does not name {names[0]!r}") if names else None


def _whole(name: str) -> re.Pattern[str]:
    """Chinese has no spaces, so only Latin letters and digits can extend a name."""
    return re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.ASCII)
