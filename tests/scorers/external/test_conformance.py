"""`sage-bench score` against the recorded verdicts of the official checkers."""

import json

import pytest
from click.testing import CliRunner

from sage_bench.cli import main
from sage_bench.datasets.external.acebench.dataset import entries
from sage_bench.datasets.external.acebench.world import World
from sage_bench.datasets.records import Call


def recorded(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def judged(benchmark, path, folder):
    """Each recorded row with our verdict. The command is given neither the label nor the outcome."""
    rows = recorded(path)
    hidden = ("valid", "mutation", "reason", "process", "final_state")
    answers = folder / "answers.jsonl"
    answers.write_text("\n".join(json.dumps({k: row[k] for k in row if k not in hidden}) for row in rows))
    result = CliRunner().invoke(main, ["score", benchmark, str(answers)])
    assert result.exit_code == 0, result.output
    pairs = list(zip(rows, map(json.loads, result.stdout.splitlines()), strict=True))
    assert [(row["id"], row["valid"]) for row, _ in pairs] == [
        (ours["id"], ours["valid"]) for _, ours in pairs
    ]
    assert all(ours["valid"] == (ours["error"] is None) for _, ours in pairs)
    return pairs


def strict_verdicts(pairs, *mutations):
    """What `strict` says of the rows with these mutations that `official` accepts."""
    return {ours["strict"] for row, ours in pairs if row["valid"] and row["mutation"] in mutations}


def test_bfcl(public_data, conformance, tmp_path):
    pairs = judged("bfcl", conformance / "bfcl.jsonl", tmp_path)
    assert strict_verdicts(pairs, "gold", "string_case", "string_spaces", "calls_reversed") == {True}
    assert strict_verdicts(pairs, "string_empty", "list_empty", "nested_int_for_bool") == {False}


def test_bfcl_multi_turn(bfcl_backends, conformance, tmp_path):
    pairs = judged("bfcl", conformance / "bfcl_multi_turn.jsonl", tmp_path)
    causes = {None: None, "no_calls": "wrong_count", "state": "wrong_state", "response": "wrong_value"}
    assert all(
        causes[row["reason"]] == (ours["error"] and ours["error"].split(":")[0]) for row, ours in pairs
    )
    # Those calls in an empty turn are all look-ups.
    assert strict_verdicts(pairs, "gold", "extra_read", "call_in_empty_turn") == {True}


def test_acebench(public_data, conformance, tmp_path):
    pairs = judged("acebench", conformance / "acebench.jsonl", tmp_path)
    assert strict_verdicts(pairs, "gold", "in_prose", "string_case", "float_for_int") == {True}
    wrong = [
        "number_wrong",
        "bool_flipped",
        "string_extended",
        "nested_string_extended",
        "unrequired_omitted",
    ]
    wrong += ["nested_number_digit_prefixed", "all_markers", "call_then_gold", "value_extra", "name_wrong"]
    for mutation in wrong:
        assert strict_verdicts(pairs, mutation) == {False}, mutation


def test_acebench_agent(ace_state, conformance, tmp_path):
    pairs = judged("acebench", conformance / "acebench_agent.jsonl", tmp_path)
    assert [row["process"] for row, _ in pairs] == [ours["process"] for _, ours in pairs]
    assert strict_verdicts(pairs, "milestones", "solution") == {True}
    # Officially these pass without the reminder, because gold misspells its class.
    assert strict_verdicts(pairs, "last_dropped") == {False}
    requoted = [ours for row, ours in pairs if row["mutation"] == "double_quotes" and not row["valid"]]
    assert sum(ours["strict_process"] for ours in requoted) > sum(ours["process"] for ours in requoted)


def without_sentences(result):
    if isinstance(result, dict) and "status" in result:
        return {key: value for key, value in result.items() if key != "message"}
    return None if isinstance(result, str) else result


def test_acebench_backends_give_the_recorded_results_and_states(ace_state, conformance):
    for row in recorded(conformance / "acebench_agent.jsonl"):
        world = World(entries(row["category"], row["language"])[row["id"]])
        for step in range(len(row["steps"])):
            calls = [call for call in row["calls"] if call["step"] == step]
            outcomes = world.run([Call(tool_id=call["name"], arguments=call["arguments"]) for call in calls])
            for call, outcome in zip(calls, outcomes, strict=True):
                assert outcome.failed == ("result" not in call), (row["id"], call)
                if without_sentences(call.get("result")) is not None:
                    assert without_sentences(json.loads(outcome.text)) == without_sentences(call["result"])
        assert world.state() == {name: state for each in row["final_state"] for name, state in each.items()}


@pytest.mark.parametrize("dropped", ["steps", "calls"])
def test_an_agent_row_needs_only_its_steps_or_its_calls(ace_state, conformance, tmp_path, dropped):
    rows = [
        {k: row[k] for k in row if k != dropped} for row in recorded(conformance / "acebench_agent.jsonl")
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert len(judged("acebench", tmp_path / "rows.jsonl", tmp_path)) == len(rows)
