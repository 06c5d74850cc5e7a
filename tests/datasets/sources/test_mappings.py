"""The particular traps of each source, on the real files."""

from collections import Counter

import pytest

from sage_bench.datasets.sources.plans import stated_arguments
from sage_bench.datasets.tool import Parameter, Tool


def record_of(corpus, sample_id):
    return next(record for record in corpus.records if record.sample_id == sample_id)


@pytest.mark.parametrize(
    ("name", "actions"),
    [
        ("metatool", {"call": 520, "answer": 520}),
        ("when2call", {"call": 100, "ask": 100, "decline": 100}),
        ("bfcl", {"call": 2517, "decline": 1124}),
        ("acebench", {"call": 329, "ask": 100, "decline": 50}),
        ("apibank", {"call": 435, "ask": 383, "answer": 36}),
    ],
)
def test_timing_keeps_the_reason_for_no_call(corpus_of, name, actions):
    assert Counter(record.ground_truth.action for record in corpus_of(name, "timing").records) == actions


def test_metatool_offers_no_list_that_only_positives_would_have(corpus_of):
    assert all(r.candidate_tools is None and not r.tools for r in corpus_of("metatool", "timing").records)


def test_when2call_tells_no_tools_from_no_list(corpus_of):
    assert sum(record.candidate_tools == [] for record in corpus_of("when2call", "timing").records) == 17


def test_bfcl_keeps_system_and_assistant_messages_as_history(corpus_of):
    records = corpus_of("bfcl", "timing").records
    assert sum(any(turn.role == "assistant" for turn in record.history) for record in records) == 8
    assert sum(any(turn.role == "system" for turn in record.history) for record in records) == 92


def test_a_bfcl_turn_sees_earlier_turns_only(corpus_of):
    record = record_of(corpus_of("bfcl", "planning"), "multi_turn_base_0_turn_1")
    assert [turn.role for turn in record.history] == ["user", "assistant"]
    assert "mkdir(" in record.history[1].content and "grep" not in record.history[1].content
    assert [(step.tool_id, step.arguments, step.depends_on) for step in record.ground_truth.plan_steps] == [
        ("cd", {"folder": "temp"}, []),
        ("grep", {"file_name": "final_report.pdf", "pattern": "budget analysis"}, [1]),
    ]
    assert "cp" not in record.candidate_tools and "mv" in record.candidate_tools


@pytest.mark.parametrize("name", ["acebench", "acebench_zh"])
def test_acebench_timing_shows_nothing_that_only_one_label_has(corpus_of, name):
    records = corpus_of(name, "timing").records
    assert not [r for r in records if r.instruction.startswith("user:") or "system:" in r.instruction]
    dates = {(turn.content[:3], r.ground_truth.action) for r in records for turn in r.history}
    assert Counter(wording for wording, _ in dates) in ({"The": 3}, {"今天是": 3})
    # The tools of four files, all of them positives, list their inputs under `arguments`.
    assert all(any(tool.inputs for tool in r.tools) for r in records if r.category == "normal_atom_enum")


def test_acebench_plans_show_the_state_and_allow_the_listed_reorderings(corpus_of):
    corpus = corpus_of("acebench", "planning")
    online, offline = (record_of(corpus, f"acebench_agent_multi_step_{number}") for number in (0, 1))
    assert online.group == offline.group and online.history != offline.history
    assert offline.gold_tools == ["turn_on_wifi", *online.gold_tools]
    steps = record_of(corpus, "acebench_agent_multi_step_7").ground_truth.plan_steps
    assert [step.depends_on for step in steps] == [[], [1], [1], [1, 3], [1, 2, 3, 4]]


def test_apibank_hides_its_search_tool_and_file_names(corpus_of):
    corpus = corpus_of("apibank", "timing")
    assert not [r for r in corpus.records if "level" in r.sample_id or "ToolSearcher" in r.gold_tools]
    results = [turn.content for record in corpus.records for turn in record.history if turn.role == "tool"]
    assert results and not [text for text in results if "input_parameters" in text]
    assert all(tool.metadata == {"unchecked_arguments": True} for tool in corpus.catalog)
    assert corpus.catalog["ImageCaption"].text == "ImageCaption"


def test_apibank_steps_wait_for_a_token_and_not_for_unrelated_requests(corpus_of):
    plans = {
        tuple((step.tool_id, *step.depends_on) for step in record.ground_truth.plan_steps)
        for record in corpus_of("apibank", "planning").records
    }
    assert (("GetUserToken",), ("AddAgenda", 1), ("AddAlarm", 1)) in plans
    assert (("QueryHistoryToday",), ("Calculator",)) in plans


def test_toolalpaca_placeholders_become_dependencies(corpus_of):
    plans = [record.ground_truth.plan_steps for record in corpus_of("toolalpaca", "planning").records]
    after_search = [steps[1] for steps in plans if steps[0].tool_id == "AniAPI/searchAnime"]
    assert after_search and all(step.depends_on == [1] and step.arguments is None for step in after_search)
    searches = [step for steps in plans for step in steps if step.tool_id == "Axolotl/searchAxolotlImages"]
    assert searches and not any(step.depends_on for step in searches)


@pytest.mark.parametrize(
    ("arguments", "trusted"),
    [
        ({"file": "report.pdf"}, True),
        ({"file": "report.pdf", "copies": 3}, True),
        ({"file": "report"}, False),
        ({"file": "report.pdf", "copies": 5}, False),
        ({"file": "report.pdf", "copies": "3"}, False),
        ({"file": "report.pdf", "tray": 3}, False),
        ({"copies": 3}, False),
    ],
)
def test_arguments_are_trusted_only_if_the_request_states_them(arguments, trusted):
    copies = Parameter(name="copies", type="integer", required=False)
    tool = Tool(tool_id="print", inputs=[Parameter(name="file"), copies])
    found = stated_arguments(arguments, tool, "Print 3 copies, with a 2.5 cm margin, of report.pdf.")
    assert found == (arguments if trusted else None)
