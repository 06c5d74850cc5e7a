"""The real OpenAI and Anthropic clients, against a loopback server that enforces their rules."""

import json

import pytest
from inspect_ai import eval
from inspect_ai.model import ChatMessageUser, ModelOutput, ModelUsage

from sage_bench.datasets.load import load_corpus
from sage_bench.datasets.sources.registry import SOURCES
from sage_bench.datasets.text import request_hash
from sage_bench.datasets.tool import Tool
from sage_bench.solvers.agents.toolbox import Toolbox
from sage_bench.solvers.models.checkpoint import TRAINING_REQUESTS_FILE
from sage_bench.solvers.models.workarounds.native_tools import Aliases
from sage_bench.tasks.agent import agent
from sage_bench.tasks.timing import timing
from sage_bench.tasks.tool_selection import tool_selection
from support import provider_rules
from support.models import in_turn, only_score, own, results, run, scripted
from support.oracle import shown_tools
from support.pottery import NEEDS_TOOL
from support.provider_server import ProviderServer

MODELS = [
    ("openai/gpt-4o", {"responses_api": False}),
    ("openai/gpt-4o", {"responses_api": True}),
    ("openai/o3", {}),
    ("anthropic/claude-sonnet-4-5", {}),
]
AWKWARD = {
    "type": "dict",
    "properties": {
        "litres left": {"type": "float"},
        "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        "stops": {"type": "array"},
    },
    "required": ["litres left"],
}


def vllm_name(server):
    """Inspect remembers one server for each model name."""
    return f"vllm/small-{server.server_port}"


@pytest.mark.parametrize(("name", "model_args"), MODELS)
def test_selection_runs(source, name, model_args):
    with ProviderServer(lambda request: '["parcel_track"]') as server:
        log = run(tool_selection("llm", source), server.model(name, **model_args))
    assert (results(log)["top1"], server.faults) == (1, [])
    assert server.requests[0].body.get("temperature") == (0 if "gpt-4o" in name else None)


def test_the_users_settings_stand(source):
    with ProviderServer(lambda request: "true") as server:
        run(timing("llm", source), server.model(vllm_name(server)), temperature=0.7, max_tokens=4000)
    assert {(r.body["temperature"], r.body["max_tokens"]) for r in server.requests} == {(0.7, 4000)}


def test_tools_move_to_the_prompt_on_a_vllm_server_that_refuses_them(source):
    refusal = (400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set')
    with ProviderServer(lambda request: refusal if request.tools else "The moon.") as server:
        result = only_score(
            run(timing("native", source), server.model(vllm_name(server)), sample_id="needs_none")
        )
    assert (result.value["accuracy"], result.metadata["notes"]) == (1, ["tools_in_prompt"])


def test_a_local_servers_overflow_leads_to_rounds(source):
    def reply(request):
        shown = shown_tools(request.text)
        return (400, "request exceeds the available context size") if len(shown) > 5 else json.dumps(shown)

    with ProviderServer(reply) as server:
        assert (
            "rounds"
            in only_score(run(tool_selection("llm", source), server.model(vllm_name(server)))).metadata[
                "notes"
            ]
        )


def test_a_vllm_adapters_training_requests_are_known(source, tmp_path):
    (tmp_path / "adapter_config.json").write_text('{"r": 8}')
    (tmp_path / TRAINING_REQUESTS_FILE).write_text(json.dumps([request_hash(NEEDS_TOOL["instruction"])]))
    with ProviderServer(lambda request: "true", served=[str(tmp_path)]) as server:
        assert (
            results(run(timing("llm", source), server.model(f"{vllm_name(server)}:{tmp_path}")))[
                "train_overlap"
            ]
            == 0.5
        )


@pytest.mark.parametrize(("name", "model_args"), MODELS)
def test_illegal_names_and_schemas_are_made_legal_and_mapped_back(tmp_path, name, model_args):
    tools = [{"name": tool_id, "parameters": AWKWARD} for tool_id in ("fleet.locate", "fleet_locate")]
    (tmp_path / "tools.json").write_text(json.dumps(tools))
    call = {"tool_id": "fleet.locate", "arguments": {"litres left": 2.5}}
    row = {"instruction": "Locate the fleet.", "ground_truth": {"top_k": ["fleet.locate"], "calls": [call]}}
    (tmp_path / "tool_selection.jsonl").write_text(json.dumps(row))

    def reply(request):
        if request.tool_results == 0:
            return [("search_tools", {"query": "fleet"})]
        (alias,) = set(request.tools) - {"search_tools", "fleet_locate"}
        assert alias in request.text
        return [(alias, {"litres_left": 2.5})] if request.tool_results == 1 else "Located."

    with ProviderServer(reply) as server:
        result = only_score(run(agent(str(tmp_path)), server.model(name, **model_args)))
    assert (result.value["success"], result.answer, server.faults) == (1, '["fleet.locate"]', [])


def test_an_alias_keeps_its_tool_when_a_namesake_is_found_later():
    toolbox = Toolbox([Tool(tool_id="fleet.locate")], "native")
    toolbox.add([Tool(tool_id="fleet_locate")])

    async def called(problem):
        return (await toolbox.turn([ChatMessageUser(content="Go")])).calls[0].name == "fleet.locate"

    log = run(timing(split="dev"), in_turn([("fleet_locate", {})]), solver=own(called), limit=1)
    assert only_score(log).answer == "true"


def test_a_rejected_request_is_an_error_and_not_a_reply(source):
    rejected = ModelOutput.from_content("m", "Invalid prompt.", stop_reason="content_filter")
    rejected.usage = ModelUsage()
    (log,) = eval(timing("native", source), scripted(lambda *_: rejected))
    assert "Invalid prompt" in log.error.message


def test_time_that_runs_out_during_an_outage_is_an_error(source):
    with ProviderServer(lambda request: 503) as server:
        (log,) = eval(timing("llm", source), server.model("openai/gpt-4o"), time_limit=1, fail_on_error=False)
    assert [(bool(sample.error), bool(sample.scores)) for sample in log.samples] == [(True, False)] * 2


def test_aliases_never_collide():
    names = ["a.b", "a_b", "a b", "天气", "邮件", "x" * 70, "x" * 71]
    aliases = Aliases(names)
    assert aliases.legal["a_b"] == "a_b"
    assert [aliases.original[aliases.legal[name]] for name in names] == names
    assert max(map(len, aliases.original)) == 64


@pytest.mark.parametrize("name", ["toolbench", "toolalpaca", "apibank", "metatool"])
def test_every_tool_of_a_public_catalogue_can_be_offered(public_data, name):
    catalog = load_corpus(SOURCES[name].challenges[0], name).catalog
    for start in range(0, len(catalog), 128):
        infos = Toolbox(catalog.tools[start : start + 128]).infos()
        schemas = [(info.name, info.parameters.model_dump(exclude_none=True)) for info in infos]
        body = {"model": "m", "max_tokens": 1, "messages": [{"role": "user", "content": "Hello"}]}
        as_openai = [{"function": {"name": alias, "parameters": schema}} for alias, schema in schemas]
        as_anthropic = [{"name": alias, "input_schema": schema} for alias, schema in schemas]
        assert list(provider_rules.chat_faults(body | {"tools": as_openai})) == []
        assert list(provider_rules.anthropic_faults(body | {"tools": as_anthropic})) == []


def test_the_rules_can_fail():
    tool = {"name": "a.b", "input_schema": {"type": "dict", "properties": {"a b": {}}}}
    assert len(list(provider_rules.anthropic_faults({"tools": [tool], "messages": []}))) == 6


@pytest.mark.parametrize("name", ["openai/gpt-4o", "anthropic/claude-sonnet-4-5"])
def test_an_outage_is_an_error_and_not_a_decision(source, name):
    with ProviderServer(lambda request: 503 if "Explain" in request.text else "true") as server:
        (log,) = eval(timing("llm", source), server.model(name), max_retries=0, fail_on_error=False)
    failed = next(sample for sample in log.samples if sample.id == "needs_none")
    assert failed.error
    assert not failed.scores
    assert (log.results.completed_samples, log.results.total_samples) == (1, 2)
