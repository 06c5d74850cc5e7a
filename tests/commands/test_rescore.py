import shutil
from pathlib import Path

import anyio
import pytest
from inspect_ai import Epochs, task_with
from inspect_ai.agent import as_solver, react
from inspect_ai.log import edit_score, read_eval_log, transcript, write_eval_log
from inspect_ai.scorer import Score, ScoreEdit, mean, scorer
from inspect_ai.solver import generate, solver

from sage_bench.solvers import task_tools
from sage_bench.tasks.agent import agent
from sage_bench.tasks.planning import planning
from sage_bench.tasks.timing import VERSION, timing
from sage_bench.tasks.tool_selection import tool_selection
from sage_bench.tasks.wildtool import wildtool
from support import pottery
from support.models import in_turn, results, run, saying, scores, scripted
from support.studies import sage_bench

RELEASED = Path(__file__).parents[1] / "fixtures" / "release_1" / "stored"
CALLS = ([("search_tools", {"query": "parcel"})], [("parcel_track", {"parcel_id": "P-1182"})])
TURNS = [{"role": "user", "content": "I sail from Brest."}, {"role": "assistant", "content": "Noted."}]


@pytest.fixture
def source(tmp_path):
    (tmp_path / "data").mkdir()
    timed = [pottery.NEEDS_TOOL | {"history": TURNS}, pottery.NEEDS_NONE]
    return pottery.write_source(
        tmp_path / "data", tool_selection=[pottery.SELECTION], timing=timed, planning=[pottery.PLAN]
    )


def rescored(*arguments):
    result = sage_bench("rescore", *arguments)
    assert result.exit_code == 0, result.output
    return [read_eval_log(line.partition("] ")[2]) for line in result.stdout.splitlines()]


def verdicts(log):
    return {
        name: (repr(sorted(s.value.items())), s.explanation, s.metadata) for name, s in scores(log).items()
    }


@pytest.mark.parametrize(
    ("task", "model", "solver"),
    [
        (lambda source: tool_selection("native", source, top_k=2), in_turn([("parcel_cancel", {})]), None),
        (lambda source: timing("native", source), in_turn([("parcel_cancel", {})]), None),
        (lambda source: planning("llm", source), saying('["kiln_find", "kiln_release", "nothing"]'), None),
        (agent, in_turn(*CALLS, "Done."), None),
        (agent, in_turn(*CALLS, [("submit", {"answer": "Done."})]), as_solver(react(tools=[task_tools()]))),
        (lambda source: wildtool(), saying("Hello."), None),
    ],
)
def test_a_moved_log_is_scored_the_same_without_its_data(source, tmp_path, task, model, solver):
    log = run(task(source), model, solver=solver, log_dir=str(tmp_path / "logs"), limit=4)
    log = read_eval_log(log.location)
    shutil.rmtree(source)
    moved = (tmp_path / "logs").rename(tmp_path / "moved")
    before = next(moved.glob("*.eval")).read_bytes()
    (copy,) = rescored(moved)
    (again,) = rescored(tmp_path / "moved-rescored")
    assert verdicts(again) == verdicts(copy) == verdicts(log)
    assert repr(sorted(results(copy).items())) == repr(sorted(results(log).items()))
    assert next(moved.glob("*.eval")).read_bytes() == before


def test_a_log_holds_the_earlier_turns(source):
    (sample,) = run(timing("rule", source), sample_id="needs_tool").samples
    assert [message.text for message in sample.input[:2]] == [turn["content"] for turn in TURNS]


def test_corrected_labels_come_from_the_source_only_when_asked_for(source, tmp_path):
    log = run(timing("llm", source), saying("true"), log_dir=str(tmp_path / "logs"))
    needed = pottery.NEEDS_NONE | {"ground_truth": {"should_call_tool": True}}
    pottery.write_source(Path(source), timing=[pottery.NEEDS_TOOL, needed])
    assert results(*rescored(log.location, "--overwrite"))["accuracy"] == 0.5
    (corrected,) = rescored(log.location, "--from-source", "--overwrite")
    assert results(corrected)["accuracy"] == results(*rescored(log.location))["accuracy"] == 1
    versions = corrected.eval.metadata
    assert (
        versions["data_version"]
        != versions["rescored_from"]["data_version"]
        == log.eval.metadata["data_version"]
    )
    assert (
        results(*rescored(log.location, "--source", Path(source).rename(tmp_path / "new")))["accuracy"] == 1
    )


def test_a_providers_error_stays_an_error(source, tmp_path):
    def reply(messages, tools):
        if "Explain" in messages[-1].text:
            raise RuntimeError("The server is down.")
        return "true"

    log = run(timing("llm", source), scripted(reply), log_dir=str(tmp_path / "logs"), fail_on_error=False)
    (copy,) = rescored(log.location)
    assert (results(copy)["accuracy"], copy.results.completed_samples, copy.results.total_samples) == (
        1,
        1,
        2,
    )
    assert [bool(sample.scores) for sample in copy.samples] == [not sample.error for sample in copy.samples]


def test_logs_of_the_first_release_get_their_gold_from_the_source(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "stored"))
    names = ("timing", "tool-selection", "planning", "agent", "wildtool")
    paths = [next(Path("evals").glob(f"*_{name}_*")) for name in names]
    for path, copy in zip(paths, rescored(*paths), strict=True):
        old = read_eval_log(path)
        assert (copy.eval.task_version, copy.eval.metadata["rescored_from"]["task_version"]) == (VERSION, 1)
        assert {k: s.answer for k, s in scores(copy).items()} == {k: s.answer for k, s in scores(old).items()}
    assert sage_bench("report", "evals-rescored").exit_code == 0
    assert "run_under_version=1" in Path("evals-rescored/report/results.csv").read_text()


def test_a_bad_log_is_named_and_the_others_are_done(source, tmp_path):
    run(timing("rule", source), log_dir=str(tmp_path / "logs"))
    (tmp_path / "logs" / "cut.eval").write_bytes(b"PK")
    result = sage_bench("rescore", tmp_path / "logs")
    assert result.exit_code == 1 and "cut.eval: It could not be read" in result.output
    assert len(list((tmp_path / "logs-rescored").iterdir())) == 1


@scorer(metrics=[mean()])
def brevity():
    async def score(state, target):
        transcript().info("Counted.", source="brevity")
        return Score(value=len(state.output.completion))

    return score


def test_other_scorers_and_the_reduction_of_epochs_are_kept(source, tmp_path):
    task, replies = timing("llm", source), iter(["true", "false"] * 2)
    task_with(task, scorer=[*task.scorer, brevity()], epochs=Epochs(2, ["max", "mean"]))
    log = run(task, scripted(lambda *_: next(replies)), log_dir=str(tmp_path / "logs"), max_samples=1)
    log = read_eval_log(log.location)
    (copy,) = rescored(rescored(log.location)[0].location)

    def summary(log):
        metrics = {
            (s.scorer, s.name, s.reducer): [m.value for m in s.metrics.values()] for s in log.results.scores
        }
        reductions = {(each.scorer, each.reducer) for each in log.reductions}
        return (
            metrics,
            reductions,
            [each.name for each in log.eval.scorers],
            [list(s.scores) for s in log.samples],
        )

    assert summary(copy) == summary(log) and verdicts(copy) == verdicts(log)
    assert all(any(e.event == "info" and e.source == "brevity" for e in s.events) for s in copy.samples)


def test_long_texts_and_epochs_survive(tmp_path):
    port = "Brest " * 40
    truth = {"should_call_tool": True, "calls": [{"tool_id": "tide_get", "arguments": {"port": port}}]}
    source = pottery.write_source(tmp_path, timing=[pottery.NEEDS_TOOL | {"ground_truth": truth}])
    model = in_turn([("search_tools", {"query": "tide"})], [("tide_get", {"port": port})], "At noon. " * 40)
    log = run(
        agent(source), model, solver=generate(), log_dir=str(tmp_path / "logs"), epochs=Epochs(2, "max")
    )
    (copy,) = rescored(rescored(log.location)[0].location)
    assert results(copy) == results(log) and results(copy)["success"] == 1
    assert verdicts(copy) == verdicts(log) and copy.results.scores[0].reducer == "max"


def test_an_edited_score_is_not_overwritten(source, tmp_path):
    log = read_eval_log(run(timing("rule", source), log_dir=str(tmp_path / "logs")).location)
    edit_score(log, "needs_tool", next(iter(log.samples[0].scores)), ScoreEdit(explanation="Checked."))
    write_eval_log(log)
    assert "edited scores" in sage_bench("rescore", log.location, "--overwrite").output
    assert scores(read_eval_log(log.location))["needs_tool"].explanation == "Checked."


@solver
def slow_to_call():
    async def solve(state, generate):
        await anyio.sleep(60 * (state.sample_id == "needs_tool"))
        return await generate(state)

    return solve


@pytest.mark.parametrize("scored", [True, False])
def test_a_plain_solver_that_ran_out_of_time_is_an_error_and_not_wrong(source, tmp_path, scored):
    settings = {"time_limit": 2, "score": scored, "fail_on_error": False, "log_dir": str(tmp_path / "logs")}
    log = run(timing("llm", source), saying("false"), solver=slow_to_call(), **settings)
    log = log if scored else rescored(log.location)[0]
    assert ([s.id for s in log.samples if s.error], results(log)["accuracy"]) == (["needs_tool"], 1)
