"""What must hold for every public source and challenge, on the real files."""

from collections import Counter, defaultdict
from statistics import mean

import pytest

from sage_bench.datasets.sources.building import read_lines
from sage_bench.datasets.sources.loaders import bfcl, when2call
from sage_bench.datasets.sources.registry import SOURCES, load_source
from sage_bench.datasets.sources.splits import group_of, split_of
from sage_bench.errors import UserError

# Samples, rows left out, tools.
COUNTS = {
    ("acebench", "tool_selection"): (200, 823, 469),
    ("acebench", "timing"): (479, 544, 1303),
    ("acebench", "planning"): (20, 1003, 484),
    ("acebench_zh", "tool_selection"): (200, 817, 496),
    ("acebench_zh", "timing"): (482, 535, 1183),
    ("acebench_zh", "planning"): (20, 997, 511),
    ("apibank", "tool_selection"): (261, 3, 101),
    ("apibank", "timing"): (854, 11, 101),
    ("apibank", "planning"): (146, 118, 101),
    ("bfcl", "tool_selection"): (1911, 2530, 1096),
    ("bfcl", "timing"): (3641, 800, 1853),
    ("bfcl", "planning"): (257, 4718, 1217),
    ("etom", "tool_selection"): (1983, 92, 2375),
    ("etom", "timing"): (279, 1796, 2375),
    ("etom", "planning"): (430, 1645, 2375),
    ("livemcpbench", "tool_selection"): (90, 5, 527),
    ("metatool", "tool_selection"): (21111, 0, 199),
    ("metatool", "timing"): (1040, 0, 199),
    ("nestful", "planning"): (286, 14, 133),
    ("restbench", "tool_selection"): (155, 2, 94),
    ("restbench", "planning"): (142, 15, 94),
    ("toolalpaca", "tool_selection"): (100, 0, 54),
    ("toolalpaca", "planning"): (34, 66, 54),
    ("toolbench", "tool_selection"): (496, 0, 1133),
    ("when2call", "timing"): (300, 0, 237),
}
OFFERED = [
    (name, each) for name, source in SOURCES.items() for each in source.challenges if name != "toolace"
]


@pytest.mark.parametrize(("name", "challenge"), OFFERED)
def test_a_corpus_is_whole_and_consistent(corpus_of, name, challenge):
    corpus = corpus_of(name, challenge)
    assert (len(corpus.records), sum(corpus.left_out.values()), len(corpus.catalog)) == COUNTS[
        name, challenge
    ]
    assert len({record.sample_id for record in corpus.records}) == len(corpus.records)
    splits = {"test"} if name in ("livemcpbench", "restbench") else {"train", "dev", "test"}
    assert {record.split for record in corpus.records} == splits
    known = set(corpus.catalog.ids)
    for record in corpus.records:
        offered = known if record.candidate_tools is None else set(record.candidate_tools)
        assert set(record.accepted_tools) <= offered and (offered is known or offered <= known)
        assert record.instruction == record.instruction.strip()
        if challenge == "timing":
            assert record.ground_truth.action is not None or record.category == "level_5"
            assert record.ground_truth.should_call_tool == (record.ground_truth.action == "call")
        if challenge == "planning":
            steps = record.ground_truth.plan_steps
            assert all(0 < earlier < step.step_id for step in steps for earlier in step.depends_on)


def test_a_request_has_one_split_in_every_source_and_challenge(corpus_of):
    splits = defaultdict(set)
    for record in (record for pair in OFFERED for record in corpus_of(*pair).records):
        opening = next((turn.content for turn in record.history if turn.role == "user"), record.instruction)
        splits["request", opening.strip().casefold()].add(record.split)
        splits["group", record.group].add(record.split)
    assert not [key for key, found in splits.items() if len(found) > 1]


def test_when2call_shares_the_group_of_its_bfcl_record(corpus_of, public_data):
    groups = {record.sample_id: record.group for record in corpus_of("bfcl", "timing").records}
    assert all(r.group == groups[r.metadata["bfcl_id"]] for r in corpus_of("when2call", "timing").records)
    for row in read_lines(public_data / "when2call" / when2call.FILE):
        assert group_of(row.get("orig_question", row["question"])) == groups[row["source_id"]]


@pytest.mark.parametrize(("name", "challenge"), [("apibank", "timing"), ("bfcl", "planning")])
def test_a_dialogue_stays_in_one_group(corpus_of, name, challenge):
    groups = defaultdict(set)
    for record in corpus_of(name, challenge).records:
        groups[record.sample_id.rsplit("_turn_", 1)[0]].add(record.group)
    assert all(len(found) == 1 for found in groups.values())


def test_requests_made_from_one_pattern_are_relatives():
    assert (
        group_of("Track parcel 1182.") == group_of(" track  parcel 9047") != group_of("Cancel parcel 1182.")
    )
    assert group_of("Un caf\u00e9") == group_of("Un cafe\u0301")
    assert group_of("今天天气怎么样？") != group_of("明天会下雨吗？")


def test_splits_do_not_move_between_releases():
    group = group_of("Track parcel 1182.")
    assert (group, split_of(group)) == ("4a613d8331b8d0cd", "train")
    assert [number for number in range(40) if split_of(str(number)) == "test"] == [6, 14, 17, 24]


def test_groups_split_70_15_15():
    shares = Counter(split_of(str(number)) for number in range(10_000))
    assert shares == pytest.approx({"train": 7000, "dev": 1500, "test": 1500}, abs=120)


@pytest.mark.parametrize("name", ["acebench", "bfcl", "metatool", "when2call"])
def test_the_order_of_records_says_nothing_of_their_labels(corpus_of, name):
    labels = [record.ground_truth.should_call_tool for record in corpus_of(name, "timing").records]
    for part in (labels[:100], labels[-100:], labels[::2]):
        assert mean(part) == pytest.approx(mean(labels), abs=0.12)


@pytest.mark.parametrize("name", ["acebench", "bfcl", "toolbench"])
@pytest.mark.parametrize("position", [0, -1])
def test_a_candidates_position_says_nothing_of_the_gold(corpus_of, name, position):
    records = corpus_of(name, "tool_selection").records
    chance = mean(len(record.gold_tools) / len(record.candidate_tools) for record in records)
    guessed = mean(record.candidate_tools[position] in record.gold_tools for record in records)
    assert guessed == pytest.approx(chance, abs=0.06)


def test_a_record_keeps_its_own_definition_of_a_tool(corpus_of, public_data):
    records = {record.sample_id: record for record in corpus_of("bfcl", "timing").records}
    for row in read_lines(public_data / "bfcl" / bfcl.DATA / "BFCL_v4_live_simple.json"):
        (function,), (tool,) = row["function"], records[row["id"]].tools
        assert tool.description == function["description"]
        assert [parameter.name for parameter in tool.inputs] == list(function["parameters"]["properties"])


def test_an_unsupported_challenge_says_why_and_what_works(mirror):
    with pytest.raises(UserError, match=r"no order.*supports tool_selection\..*for planning: acebench"):
        load_source("toolbench", "planning")
    with pytest.raises(UserError, match="Did you mean 'toolbench'"):
        load_source("ToolBench", "tool_selection")
    assert not mirror.requests
