"""ACEBench's data, in English and in Chinese, mapped to the three challenges."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import Action, Call, Challenge, PlanStep, Turn
from sage_bench.datasets.sources.building import Builder, Json, read_lines
from sage_bench.datasets.sources.download import read_manifest, source_folder
from sage_bench.datasets.sources.plans import plan_steps

_LANGUAGE_FOLDERS = {"acebench": "data_all/data_en", "acebench_zh": "data_all/data_zh"}
_POOLED = ("normal_single_turn_single_function", "normal_single_turn_parallel_function")
_NO_CALL: dict[str, Action] = {
    "special_incomplete": "ask",
    "special_error_param": "ask",
    "special_irrelevant": "decline",
}
# The multi-step tasks are variants of seven scenarios, which start at these numbers in both languages.
_SCENARIO_STARTS = (0, 2, 4, 6, 10, 14, 18)


def load(name: str, challenge: Challenge) -> Corpus:
    builder = Builder(name, challenge)
    add = {"tool_selection": _selection, "timing": _timing, "planning": _planning}[challenge]
    categories = dict(_categories(name))
    for category, rows in categories.items():
        for row in rows:
            add(builder, category, row)
    functions = (function for key in _POOLED for row in categories[key] for function in row["function"])
    return builder.corpus(builder.pool(functions))


def _categories(name: str) -> Iterator[tuple[str, list[Json]]]:
    """Each category's rows, joined with their answers."""
    root = source_folder(name)
    for path in map(Path, read_manifest(name).files):
        if path.parent == Path(_LANGUAGE_FOLDERS[name]):
            answers = {
                row["id"]: row for row in read_lines(root / path.parent / "possible_answer" / path.name)
            }
            rows = [row | answers[row["id"]] for row in read_lines(root / path)]
            for row in rows:
                row["sample_id"] = f"{name}_{row['id']}"
                for function in row["function"]:
                    function.setdefault("parameters", function.get("arguments", function.get("_arguments")))
            yield path.stem.removeprefix("data_"), rows


def _called(row: Json) -> list[str]:
    """The names in the answer, in which a repeated call is keyed `tool_1`, `tool_2`."""
    offered = {function["name"] for function in row["function"]}
    answer = row["ground_truth"][0] if isinstance(row["ground_truth"], list) else row["ground_truth"]
    return [key if key in offered else re.sub(r"_\d+$", "", key) for key in answer]


def _selection(builder: Builder, category: str, row: Json) -> None:
    if category not in _POOLED:
        builder.leave_out("outside the two pooled categories")
        return
    builder.selection(
        row["sample_id"],
        row["question"].removeprefix("user:"),
        _called(row),
        candidate_tools=[function["name"] for function in row["function"]],
        category=category,
    )


def _timing(builder: Builder, category: str, row: Json) -> None:
    if category.startswith("agent"):
        builder.leave_out("an agent task")
    elif "profile" in row or re.search(r"\n(user|system):", row["question"]):
        builder.leave_out("has earlier turns or a user profile, as only requests that need a call do")
    elif row["time"].startswith("Today is"):
        builder.leave_out("words its date as only requests that need a call do")
    else:
        action = _NO_CALL.get(category, "call")
        builder.timing(
            row["sample_id"],
            row["question"].removeprefix("user:"),
            action,
            [Call(tool_id=name) for name in _called(row)] if action == "call" else [],
            history=[Turn(role="system", content=row["time"].strip(" 。"))] if row["time"] else [],
            tools=[builder.tool(function) for function in row["function"]],
            category=category,
        )


def _planning(builder: Builder, category: str, row: Json) -> None:
    if category != "agent_multi_step":
        is_agent = category == "agent_multi_turn"
        builder.leave_out("needs a simulated user" if is_agent else "its answer is no sequence of calls")
        return
    scenario = bisect_right(_SCENARIO_STARTS, int(row["id"].rpartition("_")[2]))
    # Tasks with the same words need different plans, by whether the device is online and logged in.
    state = json.dumps(row["initial_config"], ensure_ascii=False)
    builder.planning(
        row["sample_id"],
        row["question"],
        _steps(row["mile_stone"]),
        history=[Turn(role="system", content=f"State of the device: {state}")],
        tools=[builder.tool(function) for function in row["function"]],
        category=category,
        group=f"acebench:{scenario}",
    )


def _steps(milestones: list[Any]) -> list[PlanStep]:
    """The first sequence. Two of its steps are ordered unless an accepted reordering of it swaps them."""
    first, *others = map(_numbered_names, milestones if isinstance(milestones[0], list) else [milestones])
    reorderings = [order for order in others if sorted(order) == sorted(first)]

    def must_precede(earlier: int, later: int) -> bool:
        return all(order.index(first[earlier]) < order.index(first[later]) for order in reorderings)

    return plan_steps([Call(tool_id=name) for name, _ in first], must_precede)


def _numbered_names(calls: list[str]) -> list[tuple[str, int]]:
    """Each call's name, and how often that name came before. Some calls are not valid Python."""
    names = [call.partition("(")[0].strip("[ ") for call in calls]
    return [(name, names[:position].count(name)) for position, name in enumerate(names)]
