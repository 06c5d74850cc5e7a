"""What open models and their servers send, through Inspect's real clients and a loopback server."""

import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser
from inspect_ai.solver import solver

from sage_bench.datasets.tool import Parameter, Tool
from sage_bench.solvers.agents.toolbox import Toolbox
from sage_bench.solvers.trace import tracing
from sage_bench.tasks.timing import timing
from support.models import only_score, run
from support.provider_server import ProviderServer

FERRY = Tool(
    tool_id="ferry.times",
    inputs=[Parameter(name="port code"), Parameter(name="days", type="integer", required=False)],
)
ARGUMENTS = '{"port_code": "12", "days": 2}'
WANTED = [("ferry.times", {"port code": "12", "days": 2})]


def turns(replies, name="openai/gpt-4o", **model_args):
    """One conversation: for each reply its calls and its trace, and then the requests."""
    read, script = [], iter(replies)

    @solver
    def converse():
        async def solve(state, generate):
            toolbox = Toolbox([FERRY], "native")
            for _ in replies:
                with tracing() as trace:
                    turn = await toolbox.turn(state.messages)
                results = turn.results(["ok"] * len(turn.calls))
                state.messages += [turn.message, *results, ChatMessageUser(content="Go on")]
                read.append((turn.calls, trace))
            return state

        return solve

    with ProviderServer(lambda request: next(script)) as server:
        model = server.model(name.format(port=server.server_port), **model_args)
        run(Task([Sample("Go")], solver=converse()), model)
    assert server.faults == []
    return read, server.requests


def as_pairs(calls):
    return [(call.name, call.arguments) for call in calls]


def test_calls_that_a_server_garbled_or_left_as_text_are_recovered():
    tags = "<think>a</think> and </think>"
    read, requests = turns(
        [
            [("ferry_times", ARGUMENTS)],
            [("ferry_times<|channel|>commentary", {"port_code": "12", "days": 2})],
            "<function=ferry_times><parameter=port_code>12</parameter><parameter=days>2</parameter></function>",
            [("ferry_times", {"port_code": '{"quay": 1}'})],
            [("assistant<|channel|>commentary", {})],
            'I ran ferry_times(port_code="12"). The result of ferry_times: {"leaves": 9}',
            f'<tool_call>{{"name": "ferry_times", "arguments": {{"port_code": "{tags}"}}}}</tool_call>',
        ],
        "vllm/small-{port}",
    )
    assert [(as_pairs(calls), trace.notes, trace.unparsed) for calls, trace in read] == [
        (WANTED, ["call_arguments_recovered"], False),
        (WANTED, ["call_name_recovered"], False),
        (WANTED, ["call_recovered_from_text"], False),
        ([("ferry.times", {"port code": '{"quay": 1}'})], [], False),
        ([("assistant", {})], [], True),
        ([], [], False),
        ([("ferry.times", {"port code": tags})], ["call_recovered_from_text"], False),
    ]
    assert "<|channel|>" not in str(requests[-1].body)


@pytest.mark.parametrize(
    ("name", "model_args", "strict"),
    [
        ("vllm/small-{port}", {}, False),
        ("vllm/small-{port}", {"strict_tools": False}, False),
        ("vllm/small-{port}", {"strict_tools": True}, True),
        ("openai-api/local/small", {}, False),
        ("ollama/small", {}, False),
        ("openai/gpt-4o", {"responses_api": False}, False),
        ("openai/gpt-4o", {"responses_api": True}, False),
        ("anthropic/claude-sonnet-4-5", {}, False),
    ],
)
def test_no_provider_constrains_calls_unless_asked_to(name, model_args, strict):
    [(_, trace)], [request] = turns(["Hello."], name, **model_args)
    (tool,) = request.body["tools"]
    assert tool.get("function", tool).get("strict", False) is strict
    assert trace.decoding["strict_tools"] is strict


def test_markup_is_a_decision_to_call_and_the_log_says_that_it_was_free(source):
    with ProviderServer(lambda request: 'commentary to=functions.made_up json{"a": 1}') as server:
        model = server.model("openai-api/local/small")
        score = only_score(run(timing("native", source), model, sample_id="needs_none"))
    assert (score.value["accuracy"], score.value["unparsed"]) == (0, 0)
    assert score.metadata["decoding"]["strict_tools"] is False
