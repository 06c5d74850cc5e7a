"""NESTFUL's first release: plans in which one call's output is another's input."""

import re

from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import Challenge, PlanStep, reference
from sage_bench.datasets.schemas.arguments import argument_error
from sage_bench.datasets.schemas.parameters import parameters_from_schema
from sage_bench.datasets.sources.building import Builder, Json, first_of_each, read_json
from sage_bench.datasets.sources.download import source_folder
from sage_bench.datasets.sources.splits import group_of_tools
from sage_bench.datasets.tool import Parameter, Tool
from sage_bench.datasets.worlds.gold_calls import resolved
from sage_bench.datasets.worlds.simulated_results import simulated_output
from sage_bench.datasets.worlds.simulator import Outcome

PARTS = {
    "executable": "executable/executable",
    "glaive": "non-executable/non-executable-glaive",
    "sgd": "non-executable/non-executable-sgd",
}
_INPUTS = ("path_parameters", "query_parameters", "parameters", "arguments")
_LABEL = re.compile(r"\bvar\d+\b")
_WHOLE_REFERENCE = re.compile(r"\$(var\d+)\.([A-Za-z_]\w*)\$")


def load(name: str, challenge: Challenge) -> Corpus:
    folder = source_folder(name) / "data"
    builder = Builder(name, challenge)
    pool: list[Tool] = []
    for part, stem in PARTS.items():
        offered = first_of_each(_tool(spec, part) for spec in read_json(folder / f"{stem}-spec.json"))
        pool += offered
        tools = {tool.tool_id: tool for tool in offered}
        for index, row in enumerate(read_json(folder / f"{stem}-data.json")):
            calls = [call for call in row["output"] if call["name"] != "var_result"]
            if fault := _plan_fault(calls, tools):
                builder.leave_out(fault)
            else:
                group = group_of_tools(call["name"] for call in calls)
                fields = {"candidate_tools": list(tools), "category": part, "group": group}
                builder.planning(f"nestful_{part}_{index}", row["input"], _steps(calls, tools), **fields)
    return builder.corpus(pool)


def _tool(spec: Json, part: str) -> Tool:
    inputs = {name: field for key in _INPUTS for name, field in spec.get(key, {}).items()}
    return Tool(
        tool_id=spec["name"],
        category=part,
        description=spec["description"].strip(),
        inputs=_parameters({name: _with_choices(field) for name, field in inputs.items()}),
        outputs=_parameters(spec["output_parameters"]),
        effect="read" if spec.get("method") == "GET" else "write",
    )


def _with_choices(field: Json) -> Json:
    choices = field.get("enum") or field.get("allowed_values") or field.get("possible_values")
    default = field.get("default", field.get("default_value"))
    return field | {"enum": choices if isinstance(choices, list) else None, "default": default}


def _parameters(fields: Json) -> list[Parameter]:
    """The `sgd` part states no types, and all its values are strings."""
    keywords = ("type", "description", "required", "default", "enum", "format", "items", "properties")
    properties = {
        name: {"type": "string"} | {key: field[key] for key in keywords if key in field}
        for name, field in fields.items()
    }
    return parameters_from_schema({"properties": properties}, lenient=True)


def _labels_used(call: Json) -> list[str]:
    return _LABEL.findall(str(list(call["arguments"].values())))


def _plan_fault(calls: list[Json], tools: dict[str, Tool]) -> str | None:
    labels = [call["label"] for call in calls]
    if any(call["name"] not in tools for call in calls):
        return "a gold tool is not in the catalogue"
    if len(set(labels)) < len(labels):
        return "two steps share a label, so their references are ambiguous"
    if any(label not in labels[:at] for at, call in enumerate(calls) for label in _labels_used(call)):
        return "a reference names no earlier step"
    return None


def _steps(calls: list[Json], tools: dict[str, Tool]) -> list[PlanStep]:
    """A step whose arguments cannot be scored keeps its tool and its dependencies, and says why."""
    ids = {call["label"]: step_id for step_id, call in enumerate(calls, start=1)}
    called = {ids[call["label"]]: tools[call["name"]] for call in calls}
    steps = []
    done: dict[int, Outcome] = {}
    for step_id, call in enumerate(calls, start=1):
        arguments = {name: _renumbered(value, ids) for name, value in call["arguments"].items()}
        tool, given = called[step_id], resolved(arguments, done)
        fault = _arguments_fault(arguments, tool, called)
        if not fault and argument_error(tool, given):
            fault = "an output does not fit the input that it feeds"
        output = simulated_output(tool, {} if fault else given, {}, seed=0)
        done[step_id] = Outcome(tool_id=tool.tool_id, output=output)
        steps.append(
            PlanStep(
                step_id=step_id,
                tool_id=call["name"],
                arguments=None if fault else arguments,
                depends_on=sorted({ids[label] for label in _labels_used(call)}),
                metadata={"arguments_left_out": fault} if fault else {},
            )
        )
    return steps


def _renumbered(value: object, ids: dict[str, int]) -> object:
    match = _WHOLE_REFERENCE.fullmatch(value) if isinstance(value, str) else None
    return f"${ids[match[1]]}.{match[2]}" if match else value


def _arguments_fault(arguments: Json, tool: Tool, called: dict[int, Tool]) -> str | None:
    if _LABEL.search(str(list(arguments.values()))):
        return "a reference is not to one whole output"
    links = {name: link for name, value in arguments.items() if (link := reference(value))}
    if any(all(field.name != output for field in called[step].outputs) for step, output in links.values()):
        return "a reference is to an undeclared output"
    # A reference has no value yet, so only the other arguments can be held to the schema.
    unlinked = [parameter for parameter in tool.inputs if parameter.name not in links]
    literals = {name: value for name, value in arguments.items() if name not in links}
    all_declared = len(unlinked) + len(links) == len(tool.inputs)
    if not all_declared or argument_error(tool.model_copy(update={"inputs": unlinked}), literals):
        return "they do not fit the tool's schema"
    return None
