import json

import pytest
from click.testing import CliRunner

from sage_bench.cli import main
from sage_bench.datasets.readers.formats.call_syntax import write_call_list
from support.gold_replies import acebench_replies, bfcl_replies

pytestmark = pytest.mark.usefixtures("public_data")


def score(folder, benchmark, *rows):
    (folder / "answers.jsonl").write_text("\r\n\r\n".join(map(json.dumps, rows)), "utf-8-sig")
    return CliRunner().invoke(main, ["score", benchmark, str(folder / "answers.jsonl")])


def test_an_answer_may_be_calls_or_the_text_of_a_reply(tmp_path):
    [[call]] = bfcl_replies("simple_python_0")
    forms = [
        {"calls": [{"name": call.tool_id, "arguments": call.arguments}]},
        {"calls": [{"name": call.tool_id, "arguments": json.dumps(call.arguments)}]},
        {"text": f"Sure:\n```python\n{write_call_list([call])}\n```"},
        {"text": write_call_list([call])[:-3]},
    ]
    result = score(tmp_path, "bfcl", *({"id": "simple_python_0", **form} for form in forms))
    *right, cut = map(json.loads, result.stdout.splitlines())
    assert (
        right
        == [{"id": "simple_python_0", "valid": True, "strict": True, "error": None, "strict_error": None}] * 3
    )
    assert not cut["valid"] and cut["error"].startswith("format")


def test_a_call_in_markup_is_no_abstention_and_is_typed_by_the_schema(tmp_path):
    [[call]] = bfcl_replies("simple_python_0")
    values = "".join(f"<parameter={key}>{value}</parameter>" for key, value in call.arguments.items())
    result = score(
        tmp_path,
        "bfcl",
        {"id": "simple_python_0", "text": f"<function={call.tool_id}>{values}</function>"},
        {"id": "irrelevance_0", "text": 'commentary to=functions.ferry_times json{"port":"Oban"}'},
        {"id": "irrelevance_0", "text": 'ferry_times\n{"port":"Oban"}'},
        {"id": "irrelevance_0", "text": "<|python_tag|>import math"},
        {"id": "irrelevance_0", "text": "No tool fits."},
    )
    verdicts = [json.loads(line)["strict"] for line in result.stdout.splitlines()]
    assert verdicts == [True, False, False, False, True]


def test_a_missing_parameter_must_be_named_exactly(tmp_path):
    [gold] = acebench_replies("special_incomplete_1", "en")
    texts = [
        gold,
        "Missing necessary parameters: time_period, for analyze_diplomatic_impact.",
        gold.replace("time_period", "time_periods"),
        gold.replace("time_period", "time_period, country"),
    ]
    result = score(
        tmp_path, "acebench", *({"id": "special_incomplete_1", "language": "en", "text": t} for t in texts)
    )
    lines = list(map(json.loads, result.stdout.splitlines()))
    assert [(line["valid"], line["strict"]) for line in lines] == [(True, True)] * 2 + [(True, False)] * 2


@pytest.mark.parametrize(
    "benchmark, row, message",
    [
        ("bfcl", {"id": "simple_python_9999", "calls": []}, "field 'id': simple_python has no entry"),
        ("bfcl", {"id": "memory_kv_0", "calls": []}, "field 'id': Unknown category 'memory_kv'"),
        ("bfcl", {"id": "simple_python_0"}, "field 'calls': it is missing"),
        ("bfcl", {"id": "multi_turn_base_0", "calls": []}, "field 'turns': it is missing"),
        (
            "bfcl",
            {"id": "multiple_0", "calls": [{"name": "f", "arguments": "{"}]},
            "field 'calls[0].arguments'",
        ),
        ("acebench", {"id": "normal_atom_bool_0", "calls": []}, "field 'language': it is missing"),
        ("acebench", {"id": "agent_multi_step_0", "language": "en"}, "field 'steps': it is missing"),
    ],
)
def test_a_bad_row_gives_one_error_and_no_partial_result(tmp_path, benchmark, row, message):
    good = {
        "id": "multiple_0" if benchmark == "bfcl" else "normal_atom_bool_0",
        "language": "en",
        "calls": [],
    }
    result = score(tmp_path, benchmark, good, row)
    assert (result.exit_code, result.stdout) == (1, "")
    assert f"answers.jsonl, line 3, {message}" in result.stderr
