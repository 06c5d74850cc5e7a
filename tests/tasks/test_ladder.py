"""The ladder, through real Inspect runs."""

import math

import pytest
from inspect_ai import score
from inspect_ai.agent import react
from inspect_ai.log import read_eval_log
from inspect_ai.model import ModelOutput, ModelUsage
from inspect_ai.solver import generate

from sage_bench.datasets.worlds.ladder.game import reference_moves
from sage_bench.datasets.worlds.ladder.instances import FAMILIES, Instance
from sage_bench.errors import UserError
from sage_bench.scorers.ladder.scorer import ladder_scorer
from sage_bench.solvers import task_tools
from sage_bench.solvers.agents.ladder import reference, reference_trajectory
from sage_bench.tasks.ladder import ladder, max_model_calls
from support.models import in_turn, only_score, results, run, saying, scores


def replies(instance):
    return [m if isinstance(m, str) else [(m.tool_id, m.arguments)] for m in reference_moves(instance)]


def test_the_reference_scores_full_marks_and_its_log_stands_alone():
    log = run(ladder(["rota", "dialogue", "bulk"], [1, 3], 1), solver=reference())
    found = results(log)
    assert [found[name] for name in ("success", "partial", "harm", "cost_ratio")] == [1, 1, 0, 1]
    assert found["success_rota_3"] == found["partial_bulk"] == found["cost_ratio_level_1"] == 1
    assert "assist" not in log.eval.metadata
    for sample in log.samples:
        replayed = reference_trajectory(Instance.of(sample.metadata))
        assert [message.text for message in sample.messages] == [message.text for message in replayed]
    again = score(read_eval_log(log.location), ladder_scorer(), model="none", action="overwrite")
    assert results(again) == found


def test_a_model_that_only_talks_scores_nothing():
    log = run(ladder(level=2, instances=1), saying("All done."))
    assert results(log)["success"] == results(log)["harm"] == 0
    assert all(math.isnan(each.value["cost_ratio"]) for each in scores(log).values())
    assert results(log)["tokens_rota"] == 100


def test_a_model_is_told_its_budget_and_its_assists_and_pays_for_extra_reads():
    moves = replies(Instance("dialogue", 2))
    log = run(ladder("dialogue", 2, 1, assist="all"), in_turn([("list_orders", {})], *moves))
    calls = sum(not isinstance(move, str) for move in moves)
    assert (results(log)["success"], results(log)["cost_ratio"]) == (1, (calls + 1) / calls)
    assert log.eval.metadata["assist"] == ["timing", "tools", "plan"]
    system, request = (message.text for message in log.samples[0].messages[:2])
    assert "at most 24 tool calls" in system and "[Hint:" in request and "[Plan:" in request


@pytest.mark.parametrize("solver", [generate, lambda: react(tools=[task_tools()], submit=False)])
def test_any_inspect_agent_is_scored(solver):
    # Its last reply is an answer, which only the scorer sees.
    seed = next(s for s in range(99) if reference_moves(Instance("dialogue", 2, s))[-1].startswith("ANSWER"))
    *moves, last = replies(Instance("dialogue", 2, seed))
    moves = [[("reply_to_user", {"message": move})] if isinstance(move, str) else move for move in moves]
    log = run(ladder("dialogue", 2, 1, seed), in_turn(*moves, last), solver=solver())
    assert (results(log)["success"], results(log)["cost_ratio"]) == (1, 1)


FULL = ModelOutput.from_content("scripted", "", stop_reason="model_length")
FULL.usage = ModelUsage(input_tokens=90, total_tokens=90)


@pytest.mark.parametrize("solver", [None, generate])
@pytest.mark.parametrize(("then", "cause"), [([("view_rota", {})], "budget"), (FULL, "context_full")])
def test_a_game_cut_short_has_its_own_cause(solver, then, cause):
    log = run(ladder("rota", 1, 1, budget=2), in_turn([("view_rota", {})], then), solver=solver and solver())
    assert only_score(log).metadata["cause"] == cause


def test_samples_are_the_same_whatever_else_is_chosen():
    every = {sample.id: sample for sample in ladder(instances=2).dataset}
    assert len(every) == 2 * 6 * len(FAMILIES)
    for sample in ladder("policy,bulk", "5,2", 1).dataset:
        assert (sample.input, sample.metadata) == (every[sample.id].input, every[sample.id].metadata)
    assert every.keys().isdisjoint(sample.id for sample in ladder(level=1, seed=1).dataset)


def test_a_budget_of_tokens_leaves_the_calls_to_grow():
    (sample,) = ladder("rota", 6, 1, budget={"tokens": 9000}).dataset
    assert sample.metadata["budget"] == {"calls": 264, "tokens": 9000}
    assert max_model_calls(sample) == 265


def test_an_instance_that_is_drawn_differently_now_is_not_scored():
    with pytest.raises(UserError, match="another version"):
        Instance.of(ladder("rota", 1, 1).dataset[0].metadata | {"fingerprint": "0"})


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"family": "rotas"}, "Did you mean 'rota'"),
        ({"family": []}, "at least one"),
        ({"level": 0}, "whole number from 1"),
        ({"level": [1, 2.5]}, "whole number from 1"),
        ({"level": []}, "whole number from 1"),
        ({"level": 10**6}, "the limit is 12"),
        ({"instances": 0}, "instances is"),
        ({"seed": "x"}, "seed is"),
        ({"assist": "plans"}, "Did you mean 'plan'"),
        ({"budget": 0}, "budget is"),
        ({"budget": {"latency_ms": 5}}, "no latency_ms"),
        ({"mode": "json"}, "Unknown mode"),
    ],
)
def test_a_bad_parameter_is_named(given, message):
    with pytest.raises(UserError, match=message):
        ladder(**{"level": 1} | given)
