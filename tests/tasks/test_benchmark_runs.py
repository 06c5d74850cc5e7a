"""What a run of bfcl or acebench does with replies that are not the gold ones."""

import decimal
import json

import pytest
from inspect_ai import eval
from inspect_ai.model import ModelOutput

from sage_bench.datasets.external.acebench import dataset as ace_data
from sage_bench.datasets.external.bfcl.backends import Backends
from sage_bench.datasets.external.bfcl.dataset import MAX_STEPS, entries
from sage_bench.datasets.readers.formats.call_syntax import parse_call_list
from sage_bench.errors import UserError
from sage_bench.solvers.external import prompts
from sage_bench.tasks.acebench import acebench
from sage_bench.tasks.bfcl import bfcl
from support.gold_replies import acebench_replies, bfcl_replies, replay
from support.models import in_turn, only_score, results, run, saying, scores, scripted

pytestmark = pytest.mark.usefixtures("public_data")


def verdicts(score):
    return score.value["official"], score.value["strict"], score.metadata.get("cause")


def test_an_attempt_to_call_is_no_abstention_under_strict():
    deep = json.dumps({"name": "f", "arguments": {"a": json.loads("[" * 400 + "]" * 400)}})
    script = {
        "irrelevance_0": ("No tool fits.", (1, 1, None)),
        "irrelevance_1": ("[made_up(a=1)]", (0, 0, "missed_problem")),
        "irrelevance_2": ('<tool_call>{"name": "f", "argum', (1, 0, "missed_problem")),
        "irrelevance_3": ("Sure! [made_up(a=1, b=", (1, 0, "missed_problem")),
        "irrelevance_4": ("<think>Perhaps [f(a=1)]? No.</think>None fits.", (1, 1, None)),
        "irrelevance_5": ("<think>Perhaps", (1, 0, "format")),
        "irrelevance_6": (f"<tool_call>{deep}</tool_call>", (1, 0, "missed_problem")),
    }
    log = replay(bfcl("irrelevance", "prompt"), lambda name: [script[name][0]], limit=len(script))
    assert {name: verdicts(score) for name, score in scores(log).items()} == {
        k: v[1] for k, v in script.items()
    }
    assert results(log)["unparsed"] == pytest.approx(4 / 7)


def test_java_values_in_a_written_call_need_no_quotes():
    [[call]] = bfcl_replies("simple_java_25")
    reply = f"[{call.tool_id}({', '.join(f'{key}={value}' for key, value in call.arguments.items())})]"
    assert verdicts(
        only_score(run(bfcl("simple_java", "prompt"), saying(reply), sample_id="simple_java_25"))
    ) == (1, 1, None)


def test_bfcl_averages_need_all_their_categories():
    wrong = {"simple_java_0", "parallel_0", "live_multiple_0-0-0"}
    task = bfcl(["non_live", "live", "irrelevance"], "prompt")
    log = replay(task, lambda name: ["No."] if name in wrong else bfcl_replies(name), limit=11)
    found = results(log)
    assert found["official_non_live"] == pytest.approx((2 / 3 + 1 + 0 + 1) / 4)
    assert found["official_live"] == pytest.approx(1 - 1053 / 1351)
    assert not [name for name in found if "detection" in name or "multi_turn" in name or "overall" in name]
    assert log.eval.metadata["split"] == "non_live+live+irrelevance"


def test_acebench_overall_is_weighted_and_a_dialogue_passes_as_a_whole(ace_state):
    def replies(name):
        spoilt = name.startswith("agent") or name in (
            "normal_multi_turn_user_adjust_0_1",
            "special_irrelevant_0",
        )
        return ["finish conversation"] if spoilt else acebench_replies(name, "en")

    found = results(replay(acebench("all"), replies, limit=19, model_roles={"user": saying("Hello.")}))
    assert found["strict_normal_multi_turn_user_adjust"] == 0
    assert found["strict_normal_multi_turn_user_adjust_process"] == 0.5
    assert (found["strict_normal"], found["strict_special"], found["strict_agent"]) == (0.917, 0.667, 0)
    assert found["strict_overall"] == round(0.578 * 0.917 + 0.2676 * 0.667, 3)


def test_a_native_tool_keeps_the_constraint_that_a_value_breaks():
    seen = []
    model = scripted(lambda messages, tools: seen.append(tools) or "No.")
    run(acebench("special_error_param", mode="native"), model, limit=1)
    function = ace_data.entries("special_error_param", "en")["special_error_param_0"].function[0]
    pattern = function["parameters"]["properties"]["plan_id"]["pattern"]
    assert pattern in seen[0][0].parameters.properties["plan_id"].description


def test_a_limit_before_the_first_reply_is_not_an_abstention():
    score = only_score(run(bfcl("irrelevance"), saying("No."), limit=1, token_limit=1))
    assert verdicts(score) == (0, 0, "format")


def test_withheld_tools_appear_at_their_turn(bfcl_backends):
    offered = []
    model = scripted(
        lambda messages, tools: offered.append((messages[-1].text, {t.name for t in tools})) or "No."
    )
    run(bfcl("multi_turn_miss_func"), model, limit=1)
    [(turn, withheld)] = entries("multi_turn_miss_func")["multi_turn_miss_func_0"].missed_function.items()
    assert offered[turn] == (prompts.BFCL_MORE_TOOLS, offered[turn - 1][1] | set(withheld))
    assert offered[turn - 1][1].isdisjoint(withheld)


def test_the_step_cap_is_overlooked_officially_in_the_last_turn_alone(bfcl_backends):
    looking = [parse_call_list("[pwd()]")]
    script = {
        "multi_turn_base_0": bfcl_replies("multi_turn_base_0")[:-1] + looking,
        "multi_turn_base_1": looking,
    }
    found = scores(replay(bfcl("multi_turn_base", "prompt"), script.get, limit=2))
    assert verdicts(found["multi_turn_base_0"]) == (1, 0, "wrong_count")
    assert verdicts(found["multi_turn_base_1"]) == (0, 0, "wrong_count")
    assert found["multi_turn_base_1"].metadata["model_calls"] == MAX_STEPS + 1


def test_bfcl_backends_run_only_public_tools_and_bounded_work(bfcl_backends):
    backends = Backends(["MathAPI", "GorillaFileSystem"], {}, long_context=False)
    calls = (
        "[_load_scenario({}), __class__(), root(), power(9, 999999999), round_number(5, -999999999), mean()]"
    )
    assert all(backends.run(call).startswith("The call failed") for call in parse_call_list(calls))
    precision = decimal.getcontext().prec
    assert backends.run(*parse_call_list("[square_root(2, 3)]")) == """{"result": "Decimal('1.41')"}"""
    assert decimal.getcontext().prec == precision


def test_only_the_user_knows_the_brief_and_only_the_agent_sees_results(ace_state):
    heard = []
    user = scripted(
        lambda messages, tools: heard.append(messages) or ["Hi.", "finish conversation"][len(heard) - 1]
    )
    agent = in_turn("[turn_on_wifi()]", "To whom?")
    log = run(acebench("agent_multi_turn"), agent, limit=1, model_roles={"user": user})
    brief = ace_data.entries("agent_multi_turn", "en")["agent_multi_turn_0"].question
    assert not any(brief in message.text for message in log.samples[0].messages)
    assert brief in heard[-1][0].text
    assert [message.text for message in heard[-1][1:]] == [prompts.ACE_GREETING["en"], "Hi.", "To whom?"]
    score = only_score(log)
    assert verdicts(score) == (0, 0, "wrong_state")
    assert (score.value["official_process"], score.metadata["model_calls"]) == (0.25, 2)


def test_an_agent_that_never_finishes_is_stopped(ace_state):
    log = run(acebench("agent_multi_step"), saying("Which pizza?"), limit=1)
    assert log.samples[0].messages[-1].text == prompts.ACE_REMINDER["en"]
    assert only_score(log).metadata["model_calls"] == 20
    assert "step_limit_reached" in only_score(log).metadata["notes"]


@pytest.mark.parametrize(
    "roles, message",
    [({}, "--model-role user=MODEL"), ({"user": ModelOutput(model="m", error="overloaded")}, "overloaded")],
)
def test_a_missing_or_failing_user_is_an_error_and_no_wrong_answer(ace_state, roles, message):
    roles = {role: saying(output) for role, output in roles.items()}
    (log,) = eval(acebench("agent_multi_turn"), model=saying("Hello."), limit=1, model_roles=roles)
    assert log.status == "error" and message in log.error.message


@pytest.mark.parametrize(
    "build, message",
    [
        (lambda: bfcl("simple_pyton"), "Did you mean 'simple_python'"),
        (lambda: bfcl([]), "at least one"),
        (lambda: bfcl("parallel", "fc"), "Unknown mode"),
        (lambda: acebench(language="fr"), "en, zh"),
    ],
)
def test_a_bad_option_lists_the_valid_ones(build, message):
    with pytest.raises(UserError, match=message):
        build()
