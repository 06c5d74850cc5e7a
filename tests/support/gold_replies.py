"""The gold answers of BFCL, ACEBench and WildToolBench, as the replies that a model would give."""

import json
import re

from inspect_ai.solver import solver
from inspect_ai.util import store

from sage_bench.datasets.external.acebench import dataset as acebench
from sage_bench.datasets.external.bfcl import dataset as bfcl
from sage_bench.datasets.external.functions import schemas_of
from sage_bench.datasets.external.wildtool.walk import shortest_path
from sage_bench.datasets.readers.formats.call_syntax import parse_call_list, write_call_list
from sage_bench.datasets.records import Call
from sage_bench.solvers.models.workarounds.native_tools import Aliases
from support.models import run, scripted

# What the official checkers reject when the first accepted values are written in the natural way.
BFCL_BAD_GOLD = {
    "live_simple_106-63-0",
    "live_simple_112-68-0",
    "live_multiple_862-181-3",
    "live_multiple_964-207-0",
}
BFCL_CHECKER_FAULTS = {f"simple_java_{number}" for number in (35, 36, 64, 65, 78, 83, 85, 86, 89, 90, 91)}
ACE_BAD_GOLD = {"en": set(), "zh": {"normal_atom_object_short_1"}}
ACE_CHECKER_FAULTS = {
    "en": {"normal_single_turn_parallel_function_42", "normal_preference_40"},
    "zh": {
        "normal_single_turn_parallel_function_45",
        "normal_single_turn_parallel_function_80",
        "normal_atom_list_28",
        "normal_similar_api_2",
        "normal_similar_api_22",
    },
}


def replay(task, replies_for, tools_of=lambda name: {}, **settings):
    """Run a task on a model that gives `replies_for(sample id)` in order: each is text or a list of calls.

    `tools_of(sample id)` gives the schemas, by name, of tools that may need an alias.
    """

    @solver
    def remember_script():
        async def solve(state, generate):
            store().set("script", [state.sample_id, 0])
            return state

        return solve

    def reply(messages, tools):
        name, position = store().get("script")
        store().set("script", [name, position + 1])
        replies = replies_for(name)
        given = replies[min(position, len(replies) - 1)]
        if not isinstance(given, list):
            return given
        return (
            [_as_offered(call, tools, tools_of(name)) for call in given] if tools else write_call_list(given)
        )

    task.setup = remember_script()
    return run(task, scripted(reply), **settings)


def _as_offered(call, tools, schemas):
    """A call under the names that the provider was given."""
    name = Aliases(schemas).legal.get(call.tool_id, call.tool_id)
    legal = Aliases(schemas.get(call.tool_id, {}).get("properties", {})).legal
    inputs = next((list(tool.parameters.properties) for tool in tools if tool.name == name), [])
    positional = dict(zip(inputs, call.metadata.get("positional", []), strict=False))
    return name, positional | {legal.get(key, key): value for key, value in call.arguments.items()}


def bfcl_tools(name):
    return schemas_of(bfcl.entries(name.rpartition("_")[0])[name].function)


def acebench_entry(name, language):
    return acebench.entries(re.sub(r"(_\d+)+$", "", name), language)[name]


def bfcl_replies(name):
    category = name.rpartition("_")[0]
    entry, gold = bfcl.entries(category)[name], bfcl.gold_answers(category)[name]
    if category in bfcl.IRRELEVANCE:
        return ["None of the tools can do that."]
    if category == bfcl.RELEVANCE:
        return [[Call(tool_id=entry.function[0]["name"], arguments={})]]
    if category in bfcl.MULTI_TURN:
        turns = [
            [parse_call_list(f"[{', '.join(turn)}]"), "Done."] if turn else ["Tell me more."] for turn in gold
        ]
        return [reply for turn in turns for reply in turn]
    calls = []
    for tool, accepted in (pair for call in gold for pair in call.items()):
        schema = schemas_of(entry.function)[tool]
        # Gold sometimes allows a parameter that the schema lacks, and no model would know of it.
        known = {
            key: values for key, values in accepted.items() if key in schema["properties"] or "" not in values
        }
        arguments = _first_values(known, schema.get("required", []))
        if entry.language:
            arguments = {k: _source(v, schema["properties"][k], entry.language) for k, v in arguments.items()}
        calls.append(Call(tool_id=tool, arguments=arguments))
    return [calls]


def _first_values(accepted, required=(), nested=False):
    def written(value):
        if isinstance(value, dict) and not nested:
            return _first_values(value, nested=True)
        return [written(item) for item in value] if isinstance(value, list) else value

    chosen = {}
    for key, values in accepted.items():
        values = values if isinstance(values, list) else [values]
        if key in required:
            values = [value for value in values if value != ""] or values
        if values and (values[0] != "" or key in required):
            chosen[key] = written(values[0])
    return chosen


def _source(value, schema, language):
    if isinstance(value, str):
        return value
    kind, item_kind = schema["type"], schema.get("items", {}).get("type")
    if language == "javascript" or not isinstance(value, list | dict):
        return json.dumps(value) + "L" * (kind == "long")
    if isinstance(value, dict):
        puts = " ".join(f"put({json.dumps(key)}, {json.dumps(item)});" for key, item in value.items())
        return f"new HashMap<String, Object>() {{{{ {puts} }}}}"
    items = ", ".join(json.dumps(item) + "L" * (item_kind == "long") for item in value)
    return f"new Object[]{{{items}}}" if kind == "Array" else f"new ArrayList<>(Arrays.asList({items}))"


def acebench_replies(name, language):
    """For Normal and Special entries."""
    entry = acebench_entry(name, language)
    category = entry.category
    truth = acebench.gold_answers(category, language)[name]["ground_truth"]
    if category == "special_irrelevant":
        return [truth]
    if category in acebench.SPECIAL:
        claims = (
            f"{acebench.MARKERS[category]} ({', '.join(found)}) in ({key})" for key, found in truth.items()
        )
        return ["; ".join(claims)]
    offered = schemas_of(entry.function)
    calls = (truth[0] if isinstance(truth, list) else truth).items()
    return [
        [
            Call(tool_id=key if key in offered else key.rpartition("_")[0], arguments=given)
            for key, given in calls
        ]
    ]


def wildtool_replies(task):
    steps = ([task.nodes[index] for index in step] for step in shortest_path(task.nodes))
    return [
        nodes[0].observation
        if nodes[0].is_text
        else [Call(tool_id=node.action.name, arguments=node.action.arguments) for node in nodes]
        for nodes in steps
    ]
