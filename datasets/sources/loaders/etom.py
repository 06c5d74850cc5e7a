"""ETOM: model-written requests, in five levels, for the tools of 491 real MCP servers."""

from graphlib import TopologicalSorter

from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import Call, Challenge, Need, PlanStep
from sage_bench.datasets.sources.building import Builder, Json, read_json, server_tool
from sage_bench.datasets.sources.download import source_folder
from sage_bench.datasets.sources.splits import group_of_tools

LEVELS = (1, 2, 3, 4, 5)
_ANY_ONE_TOOL = 2


def load(name: str, challenge: Challenge) -> Corpus:
    folder = source_folder(name) / "data"
    builder = Builder(name, challenge)
    pool = [
        server_tool(
            server["server_name"],
            entry["tool_name"],
            entry["tool_description"],
            entry["input_schema"],
            category=next(iter(server["categories"]), ""),
        )
        for server in read_json(folder / "mcp_registry.json")["servers"]
        for entry in server["tools"]
    ]
    known = {tool.tool_id for tool in pool}
    for level in LEVELS:
        for row in read_json(folder / f"queries/level_{level}.json"):
            steps = _steps(level, row["ground_truth_tools"])
            if all(known.issuperset(_need(step)) for step in steps):
                _add(builder, f"etom_{level}_{row['query_id']}", row["query"], steps, f"level_{level}")
            else:
                builder.leave_out("a gold tool is not in the catalogue")
    return builder.corpus(pool)


def _steps(level: int, gold: list[Json | list[Json]]) -> list[list[Json]]:
    """The equivalent tools of each step. Level 2 wants one call, however its tools are nested."""
    steps = [entry if isinstance(entry, list) else [entry] for entry in gold]
    return [[entry for step in steps for entry in step]] if level == _ANY_ONE_TOOL else steps


def _need(step: list[Json]) -> Need:
    return list(dict.fromkeys(entry["tool_id"].strip() for entry in step))


def _add(builder: Builder, sample_id: str, request: str, steps: list[list[Json]], category: str) -> None:
    needs = [_need(step) for step in steps]
    group = group_of_tools(usual for usual, *_ in needs) if len(needs) > 1 else None
    if builder.challenge == "timing":
        if needs and not request.rstrip().endswith("?"):
            builder.leave_out("not a question, as nearly all that need no call are, so its form tells")
        else:
            # Level 5 does not say whether a request needs no tool or cannot be served.
            calls = [Call(tool_id=usual, alternatives=others) for usual, *others in needs]
            builder.timing(
                sample_id, request, "call" if calls else None, calls, category=category, group=group
            )
    elif not needs:
        builder.leave_out("no tool serves it")
    elif builder.challenge == "tool_selection":
        builder.selection(sample_id, request, needs, category=category, group=group)
    else:
        builder.planning(sample_id, request, _plan(steps), category=category, group=group)


def _plan(steps: list[list[Json]]) -> list[PlanStep]:
    """Dependencies are positions from 0, and in level 3 some point at a later step."""
    after = {position: step[0].get("dependencies", []) for position, step in enumerate(steps)}
    in_order = all(earlier < position for position in after for earlier in after[position])
    order = after if in_order else TopologicalSorter(after).static_order()
    ids = {position: step_id for step_id, position in enumerate(order, start=1)}
    plan = []
    for position, step_id in ids.items():
        usual, *others = _need(steps[position])
        depends_on = sorted(ids[earlier] for earlier in after[position])
        plan.append(PlanStep(step_id=step_id, tool_id=usual, alternatives=others, depends_on=depends_on))
    return plan
