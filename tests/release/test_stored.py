"""What a release wrote, and what its users wrote for it, still opens and gives the same figures."""

import csv
import json
from dataclasses import asdict
from pathlib import Path

import pytest
from inspect_ai.log import read_eval_log
from inspect_ai.model import get_model

from sage_bench.analysis.experiment import load_experiment
from sage_bench.datasets.load import load_corpus
from sage_bench.tasks.planning import planning
from sage_bench.tasks.timing import timing
from sage_bench.tasks.tool_selection import tool_selection
from sage_bench.training.recipe import load_config
from support.models import answering, results, run, scores
from support.releases import RELEASES
from support.studies import result_rows, sage_bench

TASKS = {"timing": timing, "tool_selection": tool_selection, "planning": planning}
FIGURES = ("value", "low", "high")


@pytest.fixture(autouse=True, params=RELEASES, ids=lambda release: release.name)
def release(request, enter):
    enter(request.param / "stored", request.param / "docs")


def expected(name):
    return json.loads(Path("expected", f"{name}.json").read_bytes())


def holds(now, before):
    """A later release may add keys."""
    if isinstance(now, dict) and isinstance(before, dict):
        return all(key in now and holds(now[key], value) for key, value in before.items())
    return now == before


def succeed(*arguments):
    shown = sage_bench(*arguments)
    assert shown.exit_code == 0, shown.output


def assert_same_figures(name):
    def parsed(row):
        return row | {column: float(row[column]) for column in FIGURES if row[column]}

    now = {(row["log"], row["metric"]): parsed(row) for row in result_rows(Path("report"))}
    with open(f"expected/{name}.csv", newline="", encoding="utf-8") as file:
        before = list(map(parsed, csv.DictReader(file)))
    assert before
    for row in before:
        found = now.get((row["log"], row["metric"]), {})
        assert {column: found.get(column) for column in row} == pytest.approx(row)


def study_logs():
    return {path: read_eval_log(path) for path in Path("study").rglob("*.eval")}


def is_current(log):
    """Once a task has a new version, its runs rightly start afresh, beside their old logs."""
    task = TASKS[log.eval.metadata["challenge"]](source="export", split="dev")
    return log.eval.task_version == task.version


def test_a_log_of_each_task_gives_the_same_figures():
    succeed("report", "evals", "--out", "report")
    assert len({row["task"] for row in result_rows(Path("report"))}) >= 7
    assert_same_figures("evals")


def test_a_resumed_experiment_keeps_its_logs_and_runs_what_is_left():
    before = study_logs()
    contents = {path: path.read_bytes() for path in before}
    succeed("run", "experiment.yaml", "--log-dir", "study", "--out", "report", "--limit", 4)
    assert {path: path.read_bytes() for path in before} == contents
    assert_same_figures("study")
    added = [log.eval.metadata["challenge"] for path, log in study_logs().items() if path not in before]
    outdated = [log.eval.metadata["challenge"] for log in before.values() if not is_current(log)]
    assert sorted(added) == sorted(["planning", *outdated])


def test_a_larger_limit_repeats_no_finished_sample():
    def tries():
        return {
            (s.id, log.eval.task_version, s.completed_at)
            for log in study_logs().values()
            for s in log.samples
        }

    before = tries()
    succeed("run", "experiment.yaml", "--log-dir", "study", "--out", "report", "--limit", 6)
    after = tries()
    assert before <= after
    assert len({(sample, version) for sample, version, _ in after}) == len(after)
    assert {row["task"] for row in result_rows(Path("report")) if row["scored"] == "6"} == set(TASKS)


@pytest.mark.parametrize("challenge", TASKS)
def test_an_export_is_the_same_data(challenge):
    corpus = load_corpus(challenge, "export")
    gold = {record.sample_id: list(record.gold_tools) for record in corpus.records}
    assert {"version": corpus.fingerprint, "gold": gold} == expected("export")[challenge]


def test_an_experience_library_is_used_as_it_is():
    stored, prompts = Path("lessons.json").read_bytes(), []
    (lesson,) = json.loads(stored)["lessons"]
    model = answering(lambda prompt: prompts.append(prompt) or "true")
    wrapper = {"name": "experience", "library": "lessons.json"}
    log = run(timing("llm", "export", split="train", wrapper=wrapper), model, limit=2)
    assert [lesson["text"] in prompt for prompt in prompts] == [True, True]
    assert all(expected("library") in score.metadata["notes"] for score in scores(log).values())
    assert results(log)["train_overlap"] == 1
    assert Path("lessons.json").read_bytes() == stored


def test_a_checkpoint_answers_the_same_and_remembers_its_requests():
    pytest.importorskip("peft")
    model = get_model("hf/stored", model_path="checkpoint", dtype="float32", memoize=False)
    dev, train = (
        run(timing(source="export", split=split), model, limit=6, max_connections=6, max_tokens=4)
        for split in ("dev", "train")
    )
    assert (results(dev)["train_overlap"], results(train)["train_overlap"]) == (0, 1)
    if dev.eval.task_version == expected("checkpoint")["task_version"]:
        assert results(dev)["accuracy"] == expected("checkpoint")["accuracy"]


def test_a_recipe_trains_on_from_a_checkpoint():
    pytest.importorskip("trl")
    from sage_bench.training.run import train

    train(
        load_config(
            "recipe.yaml", ["model=checkpoint", "output_dir=later", "challenges=planning", "max_steps=1"]
        )
    )
    before, after = (
        set(json.loads(Path(run, "training_requests.json").read_bytes())) for run in ("checkpoint", "later")
    )
    assert set() < before < after


def test_an_experiment_file_asks_for_the_same_runs():
    for file, runs in expected("experiments").items():
        now = [json.loads(json.dumps(asdict(each))) for each in load_experiment(file)]
        assert [before for before in runs if not any(holds(each, before) for each in now)] == []


def test_a_recipe_file_gives_the_same_settings():
    for file, before in expected("recipes").items():
        now = load_config(file).resolved()
        assert Path(now["output_dir"]) == Path(before.pop("output_dir")).resolve()
        assert {key: value for key, value in before.items() if not holds(now.get(key), value)} == {}
