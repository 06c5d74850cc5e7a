"""Self-refine and Reflexion."""

import json

import pytest
from inspect_ai.model import ModelOutput

from sage_bench.errors import UserError
from sage_bench.solvers.remedies import prompts
from sage_bench.solvers.remedies.registry import choose_wrapped
from sage_bench.tasks.planning import planning
from sage_bench.tasks.timing import timing
from sage_bench.tasks.tool_selection import tool_selection
from support.models import answering, only_score, run, scripted
from support.oracle import asks
from support.pottery import PLAN, write_source

ADVICE = "Think again about what is asked."
FAULT = {"sound": False, "critique": ADVICE}
GOOD_PLAN = ["kiln_find", "kiln_reserve", "glaze_stock"]
GOOD_ARGUMENTS = [{"studio": "Northgate"}, {"kiln_id": "$1.kiln_id"}, {"glaze": "celadon"}]


class Pupil:
    """Gives `first` until a prompt holds the advice, and then `later`. `seen` keeps the prompts."""

    def __init__(self, first, later, critique=FAULT, calls=None, lesson=ADVICE):
        self.seen = []

        def reply(prompt):
            self.seen.append(prompt)
            for template, given in (
                (prompts.CRITIQUE, critique),
                (prompts.CALLS, calls),
                (prompts.REFLECT, lesson),
            ):
                if asks(prompt, template):
                    return given(prompt) if callable(given) else given
            return later if ADVICE in prompt else first

        self.model = answering(reply)

    def asked(self, template):
        return [prompt for prompt in self.seen if asks(prompt, template)]


def written(names, arguments):
    return [{"name": name, "arguments": given} for name, given in zip(names, arguments, strict=True)]


@pytest.mark.parametrize(
    ("task", "sample", "wrong", "right"),
    [
        (tool_selection, "selection", ["parcel_cancel"], ["parcel_track"]),
        (timing, "needs_tool", False, True),
        (planning, "plan", ["kiln_reserve"], GOOD_PLAN),
    ],
)
def test_self_refine_revises_until_the_critic_is_content(source, task, sample, wrong, right):
    pupil = Pupil(wrong, right, lambda p: {"sound": True} if f"given: {json.dumps(right)}" in p else FAULT)
    wrapper = {"name": "self_refine", "rounds": 5}
    score = only_score(run(task("llm", source, wrapper=wrapper), pupil.model, sample_id=sample))
    assert (json.loads(score.answer), score.metadata["model_calls"]) == (right, 4)
    assert f"An earlier answer was {json.dumps(wrong)}" in pupil.seen[2]


def test_advice_reaches_a_method_that_holds_a_conversation(source):
    task = timing("native", source, wrapper={"name": "self_refine", "rounds": 1})

    def reply(messages, tools):
        if not tools:
            return json.dumps(FAULT)
        return [("tide_get", {"port": "Brest"})] if ADVICE in messages[0].text else "I do not know."

    assert only_score(run(task, scripted(reply), sample_id="needs_tool")).value["accuracy"] == 1


@pytest.mark.parametrize("wrapper", ["self_refine", "reflexion"])
def test_a_model_that_never_mends_its_answer_makes_exactly_the_promised_calls(source, wrapper):
    pupil = Pupil(["kiln_reserve"], ["kiln_reserve"], calls=written(["kiln_reserve"], [{}]))
    score = only_score(run(planning("llm", source, wrapper=wrapper), pupil.model))
    bound = choose_wrapped("planning", "llm", None, wrapper).max_model_calls(9)
    assert score.metadata["model_calls"] == len(pupil.seen) == bound


def test_an_unreadable_critique_leaves_the_answer_and_is_counted(source):
    score = only_score(run(planning("llm", source, wrapper="self_refine"), Pupil(GOOD_PLAN, [], "Hm.").model))
    assert (score.value["plan_success"], score.value["unparsed"]) == (1, 1)
    assert score.metadata["notes"] == ["critique_unparsed"]


def test_an_unreadable_revision_does_not_put_the_retrievers_order_in_the_models_place(source):
    task = tool_selection("two_stage", source, options={"rerank": "llm"}, wrapper="self_refine")
    score = only_score(run(task, Pupil(["tide_get"], "Hm.").model))
    assert json.loads(score.answer)[0] == "tide_get"
    assert (score.value["unparsed"], score.value["shortlist_recall"]) == (1, 1)
    assert "retry_unparsed" in score.metadata["notes"]


def test_a_retry_does_not_hide_that_the_first_reply_was_cut_off(source):
    cut_off = ModelOutput.from_content("scripted", '["kiln_fi', stop_reason="max_tokens")
    pupil = Pupil(cut_off, GOOD_PLAN, calls=written(GOOD_PLAN, GOOD_ARGUMENTS))
    values = only_score(run(planning("llm", source, wrapper="reflexion"), pupil.model)).value
    assert (values["plan_success"], values["unparsed"], values["truncated"]) == (1, 1, 1)


def test_a_sample_that_the_rule_decides_is_not_reviewed(source):
    pupil = Pupil(True, True)
    run(timing("hybrid", source, options={"threshold": 0}, wrapper="self_refine"), pupil.model)
    assert pupil.seen == []


@pytest.mark.parametrize(
    ("kiln", "feedback"),
    [("K-7", "'K-7' came from neither the request"), ("$1.kiln_id", "$1.kiln_id is not an output")],
)
def test_reflexion_learns_of_a_missing_step_from_the_simulator(source, kiln, feedback):
    def calls(prompt):
        if json.dumps(GOOD_PLAN) in prompt:
            return written(GOOD_PLAN, GOOD_ARGUMENTS)
        return written(["kiln_reserve"], [{"kiln_id": kiln}])

    pupil = Pupil(["kiln_reserve"], GOOD_PLAN, calls=calls)
    score = only_score(run(planning("llm", source, wrapper="reflexion"), pupil.model))
    (reflection,) = pupil.asked(prompts.REFLECT)
    assert feedback in reflection
    assert (score.value["plan_success"], score.metadata["model_calls"]) == (1, 5)


def test_reflexion_cannot_tell_a_wrong_answer_that_runs(source):
    pupil = Pupil(
        ["parcel_cancel"], ["parcel_track"], calls=written(["parcel_cancel"], [{"parcel_id": "P-1182"}])
    )
    score = only_score(run(tool_selection("llm", source, wrapper="reflexion"), pupil.model))
    assert (score.value["top1"], pupil.asked(prompts.REFLECT)) == (0, [])


@pytest.mark.parametrize("wrapper", ["self_refine", "reflexion"])
def test_the_gold_changes_no_prompt(tmp_path, wrapper):
    seen = []
    for gold in (PLAN["ground_truth"], {"plan_steps": [{"step_id": 1, "tool_id": "kiln_reserve"}]}):
        source = write_source(tmp_path, planning=[PLAN | {"ground_truth": gold}])
        pupil = Pupil(["kiln_reserve"], GOOD_PLAN, calls=written(["kiln_reserve"], [{}]))
        run(planning("llm", source, wrapper=wrapper), pupil.model)
        seen.append(pupil.seen)
    assert seen[0] == seen[1] and len(seen[0]) > 3


def test_in_timing_reflexion_can_withdraw_a_call_and_cannot_add_one(source):
    eager = Pupil(True, False, calls=written(["tide_get"], [{}]))
    task = timing("llm", source, wrapper="reflexion")
    assert only_score(run(task, eager.model, sample_id="needs_none")).value["accuracy"] == 1
    assert "'port' is a required property" in eager.asked(prompts.REFLECT)[0]
    shy = Pupil(False, True)
    task = timing("llm", source, wrapper="reflexion")
    assert only_score(run(task, shy.model, sample_id="needs_tool")).value["accuracy"] == 0
    assert len(shy.seen) == 1


def test_arguments_for_another_plan_are_not_run(source):
    pupil = Pupil(GOOD_PLAN, [], calls=written(["kiln_reserve"], [{}]))
    score = only_score(run(planning("llm", source, wrapper="reflexion"), pupil.model))
    assert (score.value["plan_success"], score.value["unparsed"]) == (1, 1)
    assert score.metadata["notes"] == ["arguments_unparsed"]


@pytest.mark.parametrize(
    ("method", "wrapper", "message"),
    [
        ("greedy", "reflexion", "greedy asks none"),
        ("llm", "reflection", "Did you mean 'reflexion'"),
        ("llm", {"name": "reflexion", "method": "tot"}, "Choose from: trials."),
        ("llm", {"name": "self_refine", "rounds": 0}, "Option 'rounds' of self_refine"),
    ],
)
def test_a_bad_wrapper_is_refused_before_the_run(source, method, wrapper, message):
    with pytest.raises(UserError, match=message):
        planning(method, source, wrapper=wrapper)
