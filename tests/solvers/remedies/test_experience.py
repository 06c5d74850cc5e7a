import json
import random
import re

import anyio
import pytest
from inspect_ai import eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model

from sage_bench.datasets.text import request_hash
from sage_bench.solvers.remedies import prompts
from sage_bench.solvers.remedies.registry import choose_wrapped
from sage_bench.tasks.timing import timing
from sage_bench.tasks.tool_selection import tool_selection
from support.models import results, run, saying, scores
from support.oracle import asks
from support.pottery import NEEDS_TOOL, write_source

TOPICS = {"parcel": "parcel_track", "glaze": "glaze_stock", "kiln": "kiln_find"}


def row(topic, number, split):
    return {
        "sample_id": f"{topic}_{number}",
        "split": split,
        "instruction": f"About my {topic}, case {number}.",
        "ground_truth": {"top_k": [TOPICS[topic]]},
    }


TRAIN = [row(topic, n, "train") for topic, count in zip(TOPICS, (6, 4, 2), strict=True) for n in range(count)]
TEST = [row(topic, 99, "test") for topic in TOPICS]


class Pupil:
    """Right only when a lesson tells it the tool. Its replies take a random time."""

    def __init__(self, merge=None):
        self.seen, self._merge = [], merge or self._merge_same_topic
        self.model = get_model("mockllm/pupil", custom_outputs=self._output, memoize=False)

    def __repr__(self):
        return "Pupil"

    async def _output(self, messages, tools, tool_choice, config):
        await anyio.sleep(random.random() / 500)
        self.seen.append((messages[-1].text, config))
        output = ModelOutput.from_content("pupil", self._reply(messages[-1].text))
        output.usage = ModelUsage()
        return output

    def _reply(self, prompt):
        if asks(prompt, prompts.MERGE):
            return json.dumps(self._merge(prompt))
        topic, case = re.search(r"Request: About my (\w+), case (\d+)", prompt).groups()
        if asks(prompt, prompts.DISTIL):
            return f"For a {topic} use {json.loads(re.search('right answer: (.*)', prompt)[1])[0]} ({case})."
        return json.dumps(re.findall(rf"- For a {topic} use (\w+)", prompt) or ["tide_get"])

    @staticmethod
    def _merge_same_topic(prompt):
        new = re.search(r"New lesson: (.*) \(", prompt)[1]
        old = re.search(rf"^(\d+)\. {new}", prompt, re.MULTILINE)
        return {"action": "merge", "with": int(old[1]), "lesson": new} if old else {"action": "add"}


def experience(folder, rows=(*TRAIN, *TEST), split="test", **options):
    source = write_source(folder, tool_selection=rows)
    wrapper = {"name": "experience", "library": str(folder / "lessons.json"), "attempts": 2} | options
    return tool_selection("llm", source, split=split, wrapper=wrapper)


def library_in(folder):
    return json.loads((folder / "lessons.json").read_text())


def test_lessons_come_from_train_alone_and_the_nearest_is_shown(tmp_path):
    pupil = Pupil()
    log = run(experience(tmp_path, shown=1), pupil.model)
    assert (results(log)["top1"], results(log)["train_overlap"]) == (1, 0)
    assert [score.metadata["model_calls"] for score in scores(log).values()] == [1, 1, 1]
    library = library_in(tmp_path)
    assert library["request_hashes"] == sorted(request_hash(r["instruction"]) for r in TRAIN)
    assert len(library["lessons"]) == library["counts"]["lessons added"] == 3
    assert library["counts"]["attempts right"] > 0, "the second batch has the lessons of the first"
    learning, answering = pupil.seen[:-3], pupil.seen[-3:]
    assert not any("case 99" in prompt for prompt, _ in learning)
    assert [(p.count("- For a"), config.temperature) for p, config in answering] == [(1, 0)] * 3
    sampled = [config.seed for _, config in learning if config.temperature == 0.7]
    assert len(set(sampled)) == len(sampled) == 2 * len(TRAIN)


def test_the_library_depends_on_neither_order_nor_concurrency(tmp_path):
    libraries = []
    for rows, connections in (([*TRAIN, *TEST], 1), ([*TEST, *TRAIN][::-1], 16)):
        (folder := tmp_path / str(connections)).mkdir()
        run(experience(folder, rows), Pupil(lambda _: {"action": "add"}).model, max_connections=connections)
        libraries.append(library_in(folder))
    assert libraries[0] == libraries[1] and len(libraries[0]["lessons"]) > 3


def test_pruning_keeps_the_lesson_that_most_requests_taught(tmp_path):
    run(experience(tmp_path, max_lessons=1), Pupil().model)
    assert [lesson["text"] for lesson in library_in(tmp_path)["lessons"]] == ["For a parcel use parcel_track"]


def test_learning_stays_within_the_promised_calls_and_an_empty_library_is_noted(tmp_path):
    pupil = Pupil(lambda _: {"action": "discard"})
    log = run(experience(tmp_path, max_train=5), pupil.model)
    method = choose_wrapped(
        "tool_selection", "llm", None, {"name": "experience", "attempts": 2, "max_train": 5}
    )
    assert len(pupil.seen) == method.max_fitting_calls(9) + len(TEST) * method.max_model_calls(9)
    assert all("no_lessons" in score.metadata["notes"] for score in scores(log).values())


def test_a_saved_library_is_not_learnt_again_and_flags_the_requests_that_it_saw(tmp_path):
    run(experience(tmp_path), Pupil().model)
    heir = Pupil()
    log = run(experience(tmp_path, [TRAIN[0] | {"split": "test"}, TEST[0]]), heir.model)
    assert {i: score.value["train_overlap"] for i, score in scores(log).items()} == {
        "parcel_0": 1,
        "parcel_99": 0,
    }
    assert (len(heir.seen), results(log)["top1"]) == (2, 1)


def test_the_cached_library_serves_the_same_run_and_no_other(tmp_path):
    learnt = []
    for options in ({}, {}, {"temperature": 0.9}):
        pupil = Pupil()
        run(experience(tmp_path, library=None, max_train=2, **options), pupil.model)
        learnt.append(len(pupil.seen) > len(TEST))
    assert learnt == [True, False, True]


@pytest.mark.parametrize(
    ("library", "message"),
    [
        (None, "this source has none"),
        ({"challenge": "planning", "lessons": []}, "holds lessons for planning"),
        ({"challenge": "timing", "lessons": [{"txet": "x"}]}, "line 1, field 'lessons[0].txet'"),
    ],
)
def test_a_run_without_a_fitting_library_fails(tmp_path, library, message):
    path = tmp_path / "lessons.json"
    if library:
        path.write_text(json.dumps(library | {"written_by": "me", "request_hashes": []}))
    source = write_source(tmp_path, timing=[NEEDS_TOOL])
    (log,) = eval(timing("llm", source, wrapper={"name": "experience", "library": str(path)}), saying("true"))
    assert log.status == "error" and message in log.error.message.replace("\\", "")
