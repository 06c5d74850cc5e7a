"""ToolAlpaca: instructions for ten simulated web services."""

import json
import re

from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import Call, Challenge, PlanStep
from sage_bench.datasets.schemas.parameters import json_type
from sage_bench.datasets.sources.building import Builder, Json, read_json
from sage_bench.datasets.sources.download import source_folder
from sage_bench.datasets.sources.plans import plan_steps, stated_arguments
from sage_bench.datasets.tool import Parameter, Tool

_PARAMETER = re.compile(r"(?P<required>Required\. )?(?P<type>\w+)(?:\[.*?\])?\.\s*(?P<text>.*)", re.DOTALL)


def load(name: str, challenge: Challenge) -> Corpus:
    builder = Builder(name, challenge)
    pool: list[Tool] = []
    for service_index, service in enumerate(read_json(source_folder(name) / "data/eval_simulated.json")):
        tools = {function: _tool(service, function) for function in service["Function_Projection"]}
        pool += tools.values()
        fields = {"candidate_tools": [tool.tool_id for tool in tools.values()], "category": service["Name"]}
        pairs = zip(service["Instructions"], service["Golden_Answers"], strict=True)
        for index, (request, answer) in enumerate(pairs):
            sample_id = f"toolalpaca_{service_index}_{index}"
            known = [tools[step["Action"]].tool_id for step in answer if step["Action"] in tools]
            if challenge == "tool_selection":
                builder.selection(sample_id, request, known, **fields)
            elif len(known) < len(answer):
                builder.leave_out("a step asks the user or is optional")
            else:
                builder.planning(sample_id, request, _steps(service, tools, request, answer), **fields)
    return builder.corpus(pool)


def _tool(service: Json, function: str) -> Tool:
    description, _, rest = service["Function_Description"][function].partition("\nParameters: ")
    parameters, _ = json.JSONDecoder().raw_decode(rest)
    return Tool(
        tool_id=f"{service['Name']}/{function}",
        name=f"{service['Name']} {function}",
        category=service["Category"],
        family=service["Name"],
        description=description.strip(),
        inputs=[_parameter(name, prose) for name, prose in parameters.items()],
    )


def _parameter(name: str, prose: str) -> Parameter:
    match = _PARAMETER.fullmatch(prose)
    assert match, "every parameter of the pinned file has this form"
    kind = json_type(match["type"])
    return Parameter(name=name, type=kind, required=bool(match["required"]), description=match["text"])


def _steps(service: Json, tools: dict[str, Tool], request: str, answer: list[Json]) -> list[PlanStep]:
    """Steps keep their order, unless both only read and the later one uses nothing from the earlier."""
    reads = [service["Function_Projection"][step["Action"]][1] == "get" for step in answer]

    def must_precede(earlier: int, later: int) -> bool:
        uses_result = re.search(rf"from {answer[earlier]['Action']}\b", answer[later]["Action_Input"])
        return bool(uses_result) or not (reads[earlier] and reads[later])

    calls = [_call(tools[step["Action"]], step["Action_Input"], request) for step in answer]
    return plan_steps(calls, must_precede)


def _call(tool: Tool, written: str, request: str) -> Call:
    try:
        arguments = json.loads(written)
    except json.JSONDecodeError:  # Mostly a placeholder, such as ${id from search}.
        return Call(tool_id=tool.tool_id)
    return Call(tool_id=tool.tool_id, arguments=stated_arguments(arguments, tool, request))
