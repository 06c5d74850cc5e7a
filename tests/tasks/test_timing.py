import math
from itertools import cycle

import pytest
from sklearn.metrics import precision_recall_fscore_support

from sage_bench.tasks.timing import timing
from support import pottery
from support.models import answering, only_score, results, run, saying, scores, scripted


def test_the_metrics_are_over_the_set_and_right_with_several_epochs():
    replies = cycle(["true", "true", "false", "true", "false", "eh?", "false"])
    log = run(timing(split="dev"), answering(lambda prompt: next(replies)), limit=10, epochs=3)
    gold = [sample.target == "true" for sample in log.samples]
    said = [sample.scores["timing_scorer"].answer for sample in log.samples]
    expected = precision_recall_fscore_support(gold, [answer == "true" for answer in said], average="binary")
    found = results(log)
    assert [found[name] for name in ("precision", "recall", "f1")] == pytest.approx(expected[:3])
    right = [answer == sample.target for answer, sample in zip(said, log.samples, strict=True)]
    assert found["accuracy"] == pytest.approx(sum(right) / 30)
    assert found["unparsed"] == pytest.approx(said.count("null") / 30)


def test_accuracy_is_broken_down_and_an_undefined_precision_is_not_zero(source):
    found = results(run(timing(source=source), saying("false")))
    assert (found["accuracy_call"], found["accuracy_no_call"], found["accuracy_answer"]) == (0, 1, 1)
    assert math.isnan(found["precision"])


@pytest.mark.parametrize(
    ("reply", "answer", "unparsed"),
    [
        ("The moon pulls the water.", "false", 0),
        ([("tide_get", {"port": "Brest"})], "true", 0),
        ('<tool_call>{"name": "tide_get", "argum', "true", 1),
        ("<think>Let me see", "null", 1),
    ],
)
def test_native_tells_answering_from_calling_from_the_unreadable(source, reply, answer, unparsed):
    result = only_score(run(timing("native", source), scripted(lambda *_: reply), sample_id="needs_none"))
    assert (result.answer, result.value["unparsed"]) == (answer, unparsed)
    assert result.value["accuracy"] == (answer == "false")


def test_a_call_recovered_from_text_is_recorded(source):
    model = saying('<tool_call>{"name": "tide_get", "arguments": {"port": "Brest"}}</tool_call>')
    result = only_score(run(timing("native", source), model, sample_id="needs_tool"))
    assert (result.value["accuracy"], result.metadata["notes"]) == (1, ["call_recovered_from_text"])


@pytest.mark.parametrize(("options", "size"), [({}, 12), ({"retriever": "bm25"}, 10)])
def test_native_offers_as_many_tools_to_either_class(options, size):
    offered = []
    model = scripted(lambda _, tools: offered.append(len(tools)) or "ok")
    log = run(timing("native", split="dev", options=options), model, limit=8)
    assert offered == [size] * 8
    assert {sample.target for sample in log.samples} == {"true", "false"}


@pytest.mark.parametrize("method", ["llm", "native"])
def test_the_samples_tools_and_earlier_turns_are_shown(tmp_path, method):
    history = [
        {"role": "user", "content": "I sail from Roscoff."},
        {"role": "assistant", "content": "Noted."},
    ]
    row = pottery.NEEDS_TOOL | {"history": history, "candidate_tools": ["tide_get"]}
    seen = []
    model = scripted(lambda messages, tools: seen.append(str((messages, tools))) or "true")
    run(timing(method, pottery.write_source(tmp_path, timing=[row])), model)
    assert ["Roscoff" in seen[0], "tide_get" in seen[0], "kiln_find" in seen[0]] == [True, True, False]


def test_hybrid_asks_only_where_the_rule_is_unsure(source):
    assert results(run(timing("rule", source)))["accuracy"] == 1
    log = run(timing("hybrid", source), saying("false"))
    assert {i: s.value["sent_to_model"] for i, s in scores(log).items()} == {"needs_tool": 1, "needs_none": 0}
    assert (results(log)["sent_to_model"], results(log)["accuracy"]) == (0.5, 0.5)


def test_majority_counts_the_train_split_alone(tmp_path):
    train = pottery.NEEDS_NONE | {"split": "train"}
    source = pottery.write_source(tmp_path, timing=[train, pottery.NEEDS_TOOL])
    assert only_score(run(timing("majority", source))).answer == "false"
