from pathlib import Path

import pytest
from inspect_ai import eval

from sage_bench.analysis.reporting.findings.gains import diagnose
from sage_bench.analysis.reporting.report import write_report
from sage_bench.datasets.agent_requests import load_mixed
from sage_bench.datasets.load import select_split
from sage_bench.tasks.agent import agent
from support.models import scripted
from support.studies import result_rows

ARMS = [("timing",), ("tools",), ("plan",), ("timing", "tools", "plan")]


def found(plain, *assisted):
    def solved(count):
        return {str(n): float(n < count) for n in range(100)}

    runs = {arm: solved(count) for arm, count in zip(ARMS, assisted, strict=False)}
    return diagnose(solved(plain), runs, {str(n): n for n in range(100)})


@pytest.mark.parametrize(
    ("solved", "skill", "says"),
    [
        ((50, 50, 51, 74, 74), "planning", "Diagnosis: planning. Given the plan, success rises 24 points."),
        ((50, 70, 65, 72, 74), "timing", "Given whether to act, success rises 20 points."),
        ((50, 59, 80, 80, 80), "selection", "Given only the needed tools"),
        ((50, 50, 50, 50, 80), "several", "Given all three, success rises 30 points."),
        ((50, 52, 49, 53, 53), None, "no assist stands out from chance"),
        ((50, 20, 20, 20, 20), None, "no assist stands out from chance"),
        ((100, 100, 100, 100, 100), None, "nothing failed"),
        ((50, 90), None, "needs a run with assist=tools, and one with plan."),
    ],
)
def test_the_diagnosis_is_the_narrowest_assist_that_explains_the_gain(solved, skill, says):
    assert found(*solved).skill == skill and says in found(*solved).sentence


def test_a_gain_is_told_with_its_doubt():
    assert [gain.sentence for gain in found(50, 51, 50, 20).gains] == [
        "Given whether to act, success rises 1 point, which may be chance.",
        "Given only the needed tools, success stays level.",
        "Given the plan, success falls 30 points.",
    ]


def test_a_sample_that_one_run_did_not_score_is_in_no_gain():
    result = diagnose({"a": 0, "b": 1}, {ARMS[0]: {"a": 1, "b": 0}, ARMS[1]: {"a": 1}}, {"a": 1, "b": 2})
    assert (result.pairs, [gain.interval.value for gain in result.gains]) == (1, [1, 1])


def test_a_planted_fault_is_named_from_real_runs_and_assisted_runs_are_marked(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[4] / "benchmarks")
    from planted_agents import next_move

    corpus = load_mixed("sage")
    records = [r for r in select_split(corpus, "dev") if len(r.gold_tools) == 1 and not r.history][:10]
    known = {record.instruction: record for record in records}

    def reply(messages, tools):
        results = [(m.function, m.text) for m in messages if m.role == "tool"]
        offered = [tool.name for tool in tools]
        move = next_move(known, corpus.catalog, "selection", messages[1].text, results, offered)
        return move if isinstance(move, str) else [move]

    tasks = [agent(split="dev", assist=name) for name in ("none", "timing", "tools", "plan", "all")]
    ids = [record.sample_id for record in records]
    eval(tasks, scripted(reply), sample_id=ids, log_dir=str(tmp_path / "logs"), log_realtime=False)
    report = write_report(tmp_path / "logs", tmp_path / "out")

    (verdict,) = result_rows(tmp_path / "out", "diagnosis")
    assert verdict["note"] == "Diagnosis: selection. Given only the needed tools, success rises 100 points."
    assert verdict["note"] in report.index.read_text()
    gains = {row["assist"]: row["value"] for row in result_rows(tmp_path / "out", "gain")}
    assert gains == {"timing": "0", "tools": "1", "plan": "1", "timing+tools+plan": "1"}
    assert {row["assist"] for row in result_rows(tmp_path / "out", "success")} == {"", *gains}
    assert [len(each.results) for each in report.study.comparisons] == [1] * 5
    assert [("assisted" in result.label) for result in report.study.results] == [False, *[True] * 4]
