import json
import re
from copy import deepcopy
from itertools import combinations
from typing import get_args

import pytest
from inspect_ai.model import ModelOutput

from sage_bench.datasets.bundled import bundled_catalog
from sage_bench.datasets.external.transcript import Reply
from sage_bench.datasets.external.wildtool.dialogues import (
    EXAMPLES_FILE,
    Node,
    Subtype,
    TaskType,
    read_dialogues,
)
from sage_bench.datasets.external.wildtool.walk import Walk
from sage_bench.datasets.readers.formats.call_syntax import parse_call_list
from sage_bench.datasets.records import Call
from sage_bench.datasets.schemas.parameters import input_schema
from sage_bench.errors import UserError
from sage_bench.scorers.external.wildtool.verdicts import OfficialWalk, chance, judge
from sage_bench.tasks.wildtool import wildtool
from support.gold_replies import replay, wildtool_replies
from support.models import results, run, saying, scores


def node(name, *after, observation="ok", **arguments):
    return {
        "action": {"name": name, "arguments": arguments},
        "observation": observation,
        "dependency_list": after,
    }


def tool(name):
    return {
        "type": "function",
        "function": {"name": name, "parameters": {"properties": {"x": {"type": "float"}}}},
    }


DIALOGUE = {
    "id": "mill",
    "english_env_info": "2030-01-01",
    "english_tools": [tool("mill.weigh"), tool("sift"), tool("bag")],
    "english_tasks": ["Weigh and bag lot 1, and sift lot 2.", "Weigh two more."],
    "english_task_types": ["Mixed Multi-Tool", "Clarify"],
    "english_turn_subtypes": ["Partial Information"],
    "english_answer_list": [
        [node("mill.weigh", x=1), node("sift", x=2), node("bag", 0, x=1), node("prepare_to_answer", 1, 2)],
        [
            node("ask_user_for_required_parameters") | {"user_input": "Lots 3 and 4."},
            node("mill.weigh", 0, observation="three", x=3),
            node("mill.weigh", 0, observation="four", x=4),
            node("prepare_to_answer", 1, 2),
        ],
    ],
    "some_other_field": 1,
}


def saved(folder, *dialogues):
    (folder / "dialogues.jsonl").write_text("\n".join(map(json.dumps, dialogues)))
    return folder / "dialogues.jsonl"


@pytest.fixture
def tasks(tmp_path):
    return read_dialogues(saved(tmp_path, DIALOGUE))[0]


def verdict(task, *texts):
    return judge(task, [Reply(text=text, calls=parse_call_list(text) or []) for text in texts])


def count_paths(walk):
    if len(walk.done) == len(walk.nodes):
        return 1
    names = sorted(walk.nodes[index].action.name for index in walk.ready())
    total = 0
    for step in {step for size in range(len(names)) for step in combinations(names, size + 1)}:
        onward = deepcopy(walk)
        if onward.take(Reply(calls=[Call(tool_id=name) for name in step])):
            total += count_paths(onward)
    return total


@pytest.mark.parametrize(
    "names, official, strict", [("abc", 13, 13), ("abcd", 75, 75), ("aaa", 2, 4), ("aab", 5, 8)]
)
def test_the_number_of_valid_paths(names, official, strict):
    nodes = [Node.model_validate(node(name)) for name in names]
    assert (count_paths(OfficialWalk(nodes)), count_paths(Walk(nodes))) == (official, strict)


@pytest.mark.parametrize(
    "names, steps, taken",
    [
        ("baa", "ba a", [[0, 1], [2]]),
        ("baaa", "aba a", [[0, 1, 2], [3]]),
        ("aab", "ab", [[]]),
        ("aaba", "ab", [[2, 3]]),
        ("aabb", "aab b", [[0, 1, 2], [3]]),
        ("aabb", "abb", [[]]),
        ("aaba", "aaa", [[0, 1, 3]]),
        ("aab", "a b", [[0], []]),
    ],
)
def test_officially_a_step_may_split_any_run_but_its_first(names, steps, taken):
    walk = OfficialWalk([Node.model_validate(node(name)) for name in names])
    replies = (Reply(calls=[Call(tool_id=name) for name in step]) for step in steps.split())
    assert [sorted(walk.take(reply)) for reply in replies] == taken


@pytest.mark.parametrize(
    "texts, cause, optimal, turns, right_nodes",
    [
        (["[sift(x=2), mill.weigh(x=1)]", "[bag(x=1)]", "Done."], None, 1, 3, 4),
        (["[mill.weigh(x=1)]", "[bag(x=1), sift(x=2)]", "Done."], None, 1, 3, 4),
        (["[mill.weigh(x=1)]", "[bag(x=1)]", "[sift(x=2)]", "Done."], None, 0, 4, 4),
        (["[bag(x=1)]"], "wrong_tool", 0, 1, 0),
        (["[sift(x=2), sift(x=2)]"], "wrong_count", 0, 1, 0),
        (["[sift(x=2)]", "Done."], "wrong_count", 0, 2, 1),
        (["[sift(x=2)]", ""], "format", 0, 2, 1),
        (["[sift(x=2), mill.weigh(x=9)]", "[bag(x=1)]", "Done."], "wrong_value", 0, 2, 1),
    ],
)
def test_a_mixed_task(tasks, texts, cause, optimal, turns, right_nodes):
    found = verdict(tasks[0], *texts)
    assert [fault and fault.cause for fault in (found.official, found.strict)] == [cause, cause]
    assert found.measures["official_optimal_path"] == found.measures["strict_optimal_path"] == optimal
    assert (found.counts["official_progress"], found.counts["strict_progress"]) == (turns, right_nodes)


def test_calling_before_asking_misses_the_problem(tasks):
    assert verdict(tasks[1], "[mill.weigh(x=3)]").official.cause == "missed_problem"


def test_chance_is_that_of_guessing_each_move(tasks):
    assert chance(tasks[1]) == pytest.approx(1 / 4**4)
    assert chance(tasks[0]) == pytest.approx(3 / 4**4, rel=0.1)


@pytest.mark.parametrize("mode", ["native", "prompt"])
def test_a_run_has_gold_history_and_gives_each_call_its_own_result(tmp_path, mode):
    script = {
        "mill_0": ["I would rather not."],
        "mill_1": [
            "Which?",
            parse_call_list("[mill.weigh(x=4)]"),
            parse_call_list("[mill.weigh(x=3)]"),
            "Done.",
        ],
    }
    log = replay(wildtool(str(saved(tmp_path, DIALOGUE)), mode), script.get, lambda name: {"mill.weigh": {}})
    said = [re.sub("</?tool_response>", "", message.text) for message in log.samples[1].messages]
    assert "I would rather not." not in said
    assert (said[-6], said[-4], said[-2]) == ("Lots 3 and 4.", "four", "three")
    found = results(log)
    # Officially, single calls to one tool must follow gold's order.
    assert (found["official_type_clarify"], found["strict_type_clarify"]) == (0, 1)
    assert (found["strict_task_accuracy"], found["strict_session_accuracy"]) == (0.5, 0)
    assert (found["strict_first_turn"], found["strict_position_1"], found["strict_partial_information"]) == (
        0,
        1,
        1,
    )
    assert (found["official_progress_rate"], found["strict_progress_rate"]) == (0.25, 0)
    assert scores(log)["mill_0"].metadata["cause"] == "wrong_count"


def test_a_dialogue_that_was_cut_short_has_no_session_accuracy():
    found = results(run(wildtool(), saying("Hello."), limit=3))
    assert found["official_task_accuracy"] == pytest.approx(1 / 3)
    assert "official_session_accuracy" not in found


def test_a_session_must_pass_within_one_epoch(tmp_path):
    chat = {"english_task_types": ["Chat"] * 2, "english_answer_list": [[node("prepare_to_answer")]] * 2}
    right, wrong = "Hello.", ModelOutput.from_content("m", "")
    replies = {"mill_0": iter([right, wrong]), "mill_1": iter([wrong, right])}
    task = wildtool(str(saved(tmp_path, DIALOGUE | chat)))
    found = results(replay(task, lambda name: [next(replies[name])], epochs=2, max_samples=1))
    assert (found["strict_task_accuracy"], found["strict_session_accuracy"]) == (0.5, 0)


def test_the_examples_cover_every_kind_of_task_with_tools_of_the_catalogue():
    dialogues = read_dialogues(EXAMPLES_FILE)
    examples = [task for dialogue in dialogues for task in dialogue]
    assert len(dialogues) == 12
    assert {task.type for task in examples} == set(get_args(TaskType))
    assert {task.subtype for task in examples} == {None, *get_args(Subtype)}
    for function in (function for dialogue in dialogues for function in dialogue[0].functions):
        assert function["parameters"] == input_schema(bundled_catalog()[function["name"]])


@pytest.mark.parametrize("mode", ["native", "prompt"])
def test_the_examples_pass_on_their_gold(mode):
    examples = {
        f"{t.dialogue}_{len(t.earlier)}": t for dialogue in read_dialogues(EXAMPLES_FILE) for t in dialogue
    }
    log = replay(wildtool(mode=mode), lambda name: wildtool_replies(examples[name]))
    found = results(log)
    assert log.eval.metadata["source"] == "sage_examples"
    assert found["official_session_accuracy"] == found["strict_session_accuracy"] == 1
    assert found["official_optimal_path_rate"] == found["strict_progress_rate"] == 1
    assert 0 < found["random_task_accuracy"] < 0.1


def first_task(*nodes):
    return {"english_answer_list": [list(nodes), DIALOGUE["english_answer_list"][1]]}


@pytest.mark.parametrize(
    "change, message",
    [
        ({}, "'id': 'mill' occurs twice"),
        ({"english_tasks": None}, "'english_tasks'"),
        ({"english_task_types": ["Chat", "Talk"]}, r"'english_task_types\[1\]'.*'Talk'"),
        ({"english_turn_subtypes": []}, "expected 1 items for 2 tasks; got 0"),
        (first_task(node("sift")), "needs one prepare_to_answer"),
        (first_task(node("sift", 7), node("prepare_to_answer")), r"\[0\]\[0\].dependency_list.*7 is no node"),
        (first_task(node("sift", 1), node("bag", 0), node("prepare_to_answer")), "in a circle"),
        (first_task(node("ask_user_for_required_parameters"), node("prepare_to_answer")), "user_input"),
        (
            {"english_tools": [{"function": {"name": "f", "parameters": {"type": "array"}}}]},
            r"english_tools\[0\]",
        ),
    ],
)
def test_a_bad_dialogue_is_refused_with_its_line_and_field(tmp_path, change, message):
    second = DIALOGUE | {"id": "other"} | change if change else DIALOGUE
    with pytest.raises(UserError, match=f"dialogues.jsonl, line 2, field .*{message}"):
        read_dialogues(saved(tmp_path, DIALOGUE, second))
