"""The requests of all three tasks pass the rules of the OpenAI and Anthropic APIs."""

import json

import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.solver import solver

from sage_bench.datasets.external.acebench import dataset as ace_data
from sage_bench.datasets.external.bfcl import dataset as bfcl_data
from sage_bench.datasets.external.functions import as_tools
from sage_bench.solvers.agents.toolbox import Toolbox
from sage_bench.solvers.models.workarounds.native_tools import MAX_NATIVE_TOOLS
from sage_bench.tasks.acebench import acebench
from sage_bench.tasks.bfcl import bfcl
from sage_bench.tasks.wildtool import wildtool
from support.models import run, scores
from support.provider_server import ProviderServer

pytestmark = pytest.mark.parametrize("model", ["openai/gpt-4o", "anthropic/claude-sonnet-4-5"])


def call_once(request):
    return [(request.tools[0], {})] if request.tools and not request.tool_results else "finish conversation"


def assert_accepted(task, model, simulate_user=False, **settings):
    with ProviderServer(call_once) as server:
        roles = {"user": server.model(model)} if simulate_user else None
        log = run(task, server.model(model), model_roles=roles, **settings)
    assert not server.faults
    assert len(server.requests) >= len(scores(log)) == log.results.total_samples > 0
    assert any(request.tools for request in server.requests)


def test_bfcl_with_awkward_entries(public_data, model):
    listed = bfcl_data.entries("live_irrelevance").values()
    no_tool = next(entry.id for entry in listed if not entry.function)
    longest = max(listed, key=lambda entry: len(entry.question[0])).id
    assert_accepted(
        bfcl(["simple_java", "live_irrelevance"]), model, sample_id=[no_tool, longest, "simple_java_1"]
    )


def test_bfcl_multi_turn(bfcl_backends, model):
    assert_accepted(bfcl("multi_turn_miss_func"), model, limit=1)


def test_acebench_with_a_repeated_tool_and_a_simulated_user(ace_state, model):
    task = acebench(["normal_atom_number", "agent"], "zh", "native")
    assert_accepted(
        task, model, simulate_user=True, sample_id=["normal_atom_number_48", "agent_multi_turn_20"]
    )


def test_wildtool_with_its_gold_history(model):
    assert_accepted(wildtool(), model, limit=4)


def distinct_functions():
    offers = [
        entry.offered(len(entry.question))
        for category in (*bfcl_data.SINGLE_TURN, "multi_turn_base")
        for entry in bfcl_data.entries(category).values()
    ]
    offers += [
        entry.function
        for language in ("en", "zh")
        for category in ace_data.CATEGORIES
        for entry in ace_data.entries(category, language).values()
    ]
    return list({json.dumps(function): function for offer in offers for function in offer}.values())


def test_every_tool_of_every_entry(bfcl_backends, model, limit):
    """Each distinct definition is sent once, in requests as full as OpenAI allows."""
    functions = distinct_functions()[:: limit * 2 if limit else 1]
    batches = []
    for function in functions:
        room = (each for each in batches if len(each) < MAX_NATIVE_TOOLS and function["name"] not in each)
        if (batch := next(room, None)) is None:
            batches.append(batch := {})
        batch[function["name"]] = function

    @solver
    def offer_batch():
        async def solve(state, generate):
            await Toolbox(as_tools(batches[state.sample_id - 1].values()), "native").turn(state.messages)
            return state

        return solve

    with ProviderServer(lambda request: "No.") as server:
        run(Task([Sample("Hello.") for _ in batches], solver=offer_batch()), server.model(model))
    assert not server.faults
    assert sum(len(request.tools) for request in server.requests) == len(functions) > 100
