"""A sample's gold answer, from `ground_truth` or from fields beside the request."""

from typing import Any

from sage_bench.datasets.readers.fields import (
    Fields,
    as_call,
    as_gold,
    as_need,
    as_text,
    read_list,
    with_alternatives,
    with_metadata,
)
from sage_bench.datasets.readers.plans import read_plan
from sage_bench.datasets.readers.rows import FieldError, within
from sage_bench.datasets.records import Call, Challenge, PlanningTruth, SelectionTruth, TimingTruth, as_needs

Truth = SelectionTruth | TimingTruth | PlanningTruth

GOLD_TOOLS = "tools tool tool_id tool_ids gold_tool gold_tools expected_tool expected_tools"
TRUTH_FIELDS: dict[Challenge, Fields] = {
    "tool_selection": Fields(SelectionTruth.model_fields, top_k=GOLD_TOOLS),
    "timing": Fields(TimingTruth.model_fields, reasoning="reasoning_chain", calls=GOLD_TOOLS),
    "planning": Fields(
        [*PlanningTruth.model_fields, "tool_sequence", "ground_truth_steps"],
        plan_steps="steps plan",
        tool_sequence=GOLD_TOOLS,
    ),
}

_CALL_FIELDS = Fields(Call.model_fields, tool_id="name tool", arguments="args")
_BARE_ANSWER: dict[Challenge, str] = {
    "tool_selection": "top_k",
    "timing": "should_call_tool",
    "planning": "plan_steps",
}


def read_truth(challenge: Challenge, nested: Any, others: dict[str, Any]) -> tuple[Truth, dict[str, Any]]:
    """The gold answer, and those of the sample's other fields that are no part of it."""
    names = TRUTH_FIELDS[challenge]
    flat = names.read(others)
    left = flat.pop("metadata", {})
    with within("" if nested is None else "ground_truth"):
        fields = names.read(nested if isinstance(nested, dict) else {_BARE_ANSWER[challenge]: nested})
    asks = str(fields.get("action", flat.get("action"))).strip().lower() == "ask"
    # Older files may use `about` for anything, and it names a tool only where the action is to ask.
    if "about" in fields and not (asks and isinstance(fields["about"], str)):
        fields["metadata"] = with_metadata(fields.get("metadata", {}), {"about": fields.pop("about")})
    if "about" in flat and ("about" in fields or not (asks and isinstance(flat["about"], str))):
        left["about"] = flat.pop("about")
    for name, value in flat.items():
        if name in fields and name in ("reasoning", "explanation", "direct_answer"):
            left |= {} if value == fields[name] else {name: value}
        elif fields.setdefault(name, value) != value:
            raise FieldError(name, "it disagrees with `ground_truth`.")
    with within("" if nested is None else "ground_truth"):
        if challenge == "tool_selection":
            return _selection(fields, "tools" if nested is None else "top_k"), left
        return _timing(fields) if challenge == "timing" else _planning(fields), left


def _calls(fields: dict[str, Any]) -> list[Call]:
    def read(entry: Any) -> Call:
        return Call.model_validate(with_alternatives(_CALL_FIELDS.read(as_call(entry))))

    return read_list({"calls": as_gold(fields.get("calls", []))}, "calls", read)


def _selection(fields: dict[str, Any], gold_field: str) -> SelectionTruth:
    calls = _calls(fields)
    gold = as_gold(fields.get("top_k", [call.need for call in calls]))
    if not gold:
        raise FieldError(gold_field, "no gold tool is named. Give `tools`, or `top_k` under `ground_truth`.")
    needs = list(map(as_need, gold)) if isinstance(gold, list) else gold
    truth = SelectionTruth.model_validate(fields | {"top_k": needs, "calls": calls})
    distinct = {frozenset(need): need for need in reversed(as_needs(truth.top_k))}
    in_order = dict.fromkeys(map(frozenset, as_needs(truth.top_k)))
    truth.top_k = [as_need(distinct[key]) for key in in_order]
    return truth


def _timing(fields: dict[str, Any]) -> TimingTruth:
    if isinstance(fields.get("action"), str):
        fields["action"] = fields["action"].strip().lower()
        fields.setdefault("should_call_tool", fields["action"] == "call")
    if "should_call_tool" not in fields:
        raise FieldError("should_call_tool", "it is missing. Give true or false.")
    if fields["should_call_tool"] in ("1.0", "0.0", "1,0", "0,0", "1.00", "0.00"):
        # Pandas and spreadsheets write a column of flags as decimals once it has had an empty cell.
        fields["should_call_tool"] = fields["should_call_tool"][0]
    if isinstance(fields.get("reasoning"), list):
        fields["reasoning"] = "\n".join(map(str, fields["reasoning"]))
    fields |= {"calls": _calls(fields), "direct_answer": as_text(fields.get("direct_answer"))}
    truth = TimingTruth.model_validate(fields)
    if truth.action and (truth.action == "call") != truth.should_call_tool:
        raise FieldError(
            "action", f"{truth.action!r} disagrees with should_call_tool: {truth.should_call_tool}."
        )
    if truth.calls and not truth.should_call_tool:
        problem = "it is false, yet gold tools are named. Tools on offer belong in `candidate_tools`."
        raise FieldError("should_call_tool", problem)
    return truth


def _planning(fields: dict[str, Any]) -> PlanningTruth:
    """The original gives one plan up to three times, and its flat layout counts steps from 0."""
    names = [name for name in ("ground_truth_steps", "plan_steps", "tool_sequence") if name in fields]
    if not names:
        raise FieldError(
            "plan_steps", "no plan is given. Give `plan_steps` under `ground_truth`, or `tools`."
        )
    steps, *others = (read_plan({name: as_gold(fields[name])}, name) for name in names)
    for name, other in zip(names[1:], others, strict=True):
        if [step.tool_id for step in other] != [step.tool_id for step in steps]:
            raise FieldError(name, f"its tools disagree with those of `{names[0]}`.")
    if (
        names[0] == "ground_truth_steps"
        and steps[0].step_id == 0
        and not any(step.arguments for step in steps)
    ):
        for step in steps:
            step.step_id += 1
            step.depends_on = [step_id + 1 for step_id in step.depends_on]
    return PlanningTruth(plan_steps=steps, metadata=fields.get("metadata", {}))
