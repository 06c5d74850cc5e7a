import json
from pathlib import Path

import pytest

from sage_bench.analysis.running.experiment import load_experiment
from sage_bench.analysis.running.narrowing import narrowed
from support.studies import sage_bench

EXAMPLES = Path(__file__).parents[3] / "examples"
OWN = {"catalog": str(EXAMPLES / "tools.json"), "source": str(EXAMPLES / "requests.csv")}


def kinds(experiment="baselines", **changes):
    runs, _ = narrowed(load_experiment(experiment, (), changes), changes)
    assert len(set(map(str, runs))) == len(runs)
    return {(run.task, str(run.args["split"]), run.limit) for run in runs}


def test_a_file_gets_the_tasks_and_splits_that_it_has(tmp_path):
    assert kinds(**OWN) == {("tool_selection", "test", None)}
    assert kinds(**OWN, method=["bm25", "gorilla"]) == kinds(**OWN)
    assert {task for task, *_ in kinds(method=["bm25", "rule"])} == {"timing", "tool_selection"}
    assert kinds(**OWN, task="planning") == {("planning", "test", None)}
    assert {task for task, *_ in kinds("models", **OWN)} == {"tool_selection", "agent"}
    (tmp_path / "a.csv").write_text("instruction,should_call_tool\nHello,no\n")
    assert kinds(source=str(tmp_path / "a.csv")) == {("timing", "test", None)}
    plan = {"instruction": "Go", "ground_truth": {"plan_steps": [{"tool_id": "train_search"}]}}
    (tmp_path / "a.jsonl").write_text(json.dumps(plan))
    assert kinds(**OWN | {"source": str(tmp_path / "a.jsonl")}) == {("planning", "test", None)}


def test_a_split_runs_once_and_whole_where_it_exists():
    found = kinds(split="wild")
    assert found >= {("timing", "wild", None), ("tool_selection", "wild", None)}
    assert {limit for *_, limit in found} == {None}


@pytest.mark.parametrize(
    ("text", "setting", "message"),
    [
        ("Rain?,weather_forecast\nParcel?,parcel_trak", "seed=0", "line 3, field 'tools'"),
        ("Rain?,", "seed=0", "As tool_selection: "),
        ("Rain?,weather_forecast", "split=wild", "no tool_selection sample in split wild. It has: test"),
        ("Rain?,weather_forecast", "split=wilt", "Did you mean 'wild'"),
        ("Rain?,weather_forecast", "method=bm26", "Did you mean 'bm25'"),
        ("Rain?,weather_forecast", "catalogue=x", "Did you mean 'catalog'"),
    ],
)
def test_a_fault_is_not_taken_for_a_task_that_does_not_fit(tmp_path, text, setting, message):
    (source := tmp_path / "mine.csv").write_text(f"instruction,tools\n{text}\n")
    result = sage_bench("run", f"source={source}", f"catalog={OWN['catalog']}", setting, "--dry-run")
    assert result.exit_code == 1 and message in result.output, result.output
