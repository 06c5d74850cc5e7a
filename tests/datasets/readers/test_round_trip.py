import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sage_bench.datasets.catalog import load_catalog
from sage_bench.datasets.readers.files import write_jsonl
from sage_bench.datasets.readers.samples import load_samples
from sage_bench.datasets.records import (
    Call,
    PlanningRecord,
    PlanningTruth,
    PlanStep,
    SelectionRecord,
    SelectionTruth,
    TimingRecord,
    TimingTruth,
    Turn,
)
from sage_bench.datasets.tool import Example, Parameter, Tool

names = st.text(st.sampled_from('aé字 ,;"\n\u2028'), min_size=1, max_size=6)
keys = st.sampled_from(["tools", "name", "metadata", "task_type", "category", "top_k", "function"])
metadata = st.dictionaries(keys, st.none() | st.booleans() | names | st.lists(names, max_size=2), max_size=2)
parameters = st.builds(
    Parameter,
    name=names,
    type=st.sampled_from(["string", "array", "any"]),
    required=st.booleans(),
    default=st.sampled_from([None, 0, False, "", []]),
    items=st.sampled_from([None, {}, {"type": "string", "minLength": 1}]),
    metadata=metadata,
)
tools = st.builds(
    Tool,
    tool_id=names,
    capabilities=st.lists(names, max_size=2),
    inputs=st.lists(parameters, max_size=1),
    invoke_examples=st.lists(st.builds(Example, arguments=metadata), max_size=1),
    metadata=metadata,
)


@st.composite
def records(draw):
    tool = draw(tools)
    call = {"tool_id": tool.tool_id, "arguments": draw(st.none() | metadata), "metadata": draw(metadata)}
    shared = {
        "sample_id": draw(names),
        "split": draw(st.sampled_from(["test", "extra"])),
        "instruction": draw(names) + "?",
        "history": draw(st.sampled_from([[], [Turn(role="tool", content="")]])),
        "candidate_tools": draw(st.sampled_from([None, [tool.tool_id]])),
        "tools": draw(st.sampled_from([[], [tool]])),
        "tags": draw(st.lists(names, max_size=2)),
        "metadata": draw(metadata),
    }
    steps = [PlanStep(step_id=0, **call), PlanStep(step_id=1, depends_on=[0] * draw(st.booleans()), **call)]
    selection = SelectionTruth(top_k=[tool.tool_id], calls=[Call(**call)], metadata=draw(metadata))
    timing = TimingTruth(should_call_tool=False, action="decline", direct_answer="")
    return tool, {
        "tool_selection": SelectionRecord(**shared, ground_truth=selection),
        "timing": TimingRecord(**shared | {"candidate_tools": []}, ground_truth=timing),
        "planning": PlanningRecord(**shared, ground_truth=PlanningTruth(plan_steps=steps)),
    }


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("round_trip") / "train.jsonl"


@settings(max_examples=60)
@given(records())
def test_what_is_written_reads_back_equal(path, drawn):
    tool, by_challenge = drawn
    write_jsonl(path, [tool])
    assert load_catalog(path).tools == [tool]
    for challenge, record in by_challenge.items():
        write_jsonl(path, [record])
        assert load_samples(path, challenge) == [record]
