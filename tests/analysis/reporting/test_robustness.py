from pathlib import Path

import numpy as np
import pytest

from sage_bench.analysis.reporting.document import Figure, Listing, Table
from sage_bench.analysis.reporting.drops import STRESS, find_drops, paired_interval
from sage_bench.analysis.reporting.formats.figures import render
from sage_bench.analysis.reporting.report import load_study
from sage_bench.analysis.reporting.sections import robustness, setup
from sage_bench.analysis.running.experiment import load_experiment
from sage_bench.analysis.running.preflight import build_task, log_folder, max_model_calls
from sage_bench.analysis.running.run_spec import Run, non_default
from sage_bench.tasks.agent import agent
from sage_bench.tasks.timing import timing
from sage_bench.tasks.tool_selection import tool_selection
from support.models import answering, in_turn, run, saying
from support.pottery import reword
from support.studies import request_number, right_answer, timing_source


def tables(log_dir):
    blocks = robustness.section(load_study(log_dir)).blocks
    return [[dict(zip(b.header, row, strict=True)) for row in b.rows] for b in blocks if isinstance(b, Table)]


def test_every_stressed_run_of_the_experiment_has_its_clean_twin():
    runs = [(each.task, non_default(each.task, each.args)) for each in load_experiment("robustness")]
    assert {name for _, args in runs for name in args} >= {*STRESS, "budget"}
    for task, args in runs:
        assert (task, {name: value for name, value in args.items() if name not in STRESS}) in runs


def test_a_drop_is_counted_on_pairs(tmp_path):
    source, logs = timing_source(tmp_path / "data", 20), tmp_path / "logs"
    reword(source, "timing", **{f"t{n:02}": f"Request number {n}: warm yet?" for n in range(20)})

    def reply(prompt):
        """Clean, it misses request 0. Reworded, it gets that one and misses the 14 from request 6 on."""
        misses = request_number(prompt) >= 6 if "warm" in prompt else request_number(prompt) == 0
        return (right_answer(prompt) == "true") != misses

    for wording in ("original", "reworded"):
        run(timing("llm", source, wording=wording), answering(reply), log_dir=str(logs))
    ((row,),) = tables(logs)
    shown = [row[name].text for name in ("Condition", "Clean", "Stressed", "Drop", "Pairs")]
    assert shown == ["wording=reworded", "95.0", "30.0", "+65.0", "20/20"]


def test_lookalike_pools_are_paired_with_random_pools_of_their_size_only(source, tmp_path):
    for size, distractors in ((4, "random"), (9, "random"), (4, "lookalike"), (5, "lookalike")):
        task = tool_selection("bm25", source, candidates=size, distractors=distractors)
        run(task, log_dir=str(tmp_path / "logs"))
    (drop,) = find_drops(load_study(tmp_path / "logs").comparisons)
    assert (drop.clean.conditions, drop.stressed.conditions["candidates"]) == ({"candidates": 4}, 4)


def test_an_agent_gets_a_drop_a_fault_table_and_a_budget_curve(source, tmp_path):
    calls = [("search_tools", {"query": "track"})], [("parcel_track", {"parcel_id": "P-1182"})]
    for settings in ({}, {"failure_rate": 1}, {"budget": 1}, {"budget": {"calls": 2}}):
        model = in_turn(*calls, "It is in Leeds.")
        run(agent(source, **settings), model, sample_id="selection", log_dir=str(tmp_path / "logs"))
    (drop,), (curve,), (faults,) = tables(tmp_path / "logs")
    assert (drop["Drop"].text, drop["Drop"].bold) == ("+100.0", False)
    assert [curve[limit].text for limit in ("1", "2", "30")] == ["0.0", "100.0", "100.0"]
    assert (faults["Noticed"].text, faults["False success"].text) == ("0.0", "100.0")
    (figure,) = (b for b in robustness.section(load_study(tmp_path / "logs")).blocks if isinstance(b, Figure))
    assert "Budget: tool calls" in render(figure).svg


def test_a_wrapped_method_shares_the_table_of_the_plain_one_and_lists_its_prompts(source, tmp_path):
    for wrapper in (None, "self_refine"):
        run(timing("llm", source, wrapper=wrapper), saying("true"), log_dir=str(tmp_path / "logs"))
    study = load_study(tmp_path / "logs")
    (comparison,) = study.comparisons
    assert {result.method_label for result in comparison.results} == {"llm", "llm (wrapper=self_refine)"}
    assert "Prompt CRITIQUE" in [b.title for b in setup.section(study).blocks if isinstance(b, Listing)]


def test_a_dry_run_counts_the_learning_once(source):
    wrapper = {"name": "experience", "max_train": 10, "attempts": 3}
    planned = Run("timing", {"source": source, "wrapper": wrapper}, epochs=2)
    assert max_model_calls(planned, build_task(planned), samples=2) == 2 * 2 + 10 * (3 + 2)


def test_a_changed_rewording_is_run_again(source):
    planned, folders = Run("tool_selection", {"source": source, "wording": "reworded"}), set()
    for text in ("Locate P-1182.", "Locate P-1182.", "Find P-1182."):
        reword(source, "tool_selection", selection=text)
        folders.add(log_folder(Path("logs"), planned, build_task(planned)))
    assert len(folders) == 2


@pytest.mark.parametrize(("lost", "gained", "copies"), [(0.03, 0, 1), (0.3, 0.2, 1), (0.2, 0.05, 3)])
def test_the_interval_of_a_drop_covers_the_truth(lost, gained, copies):
    draw, clusters = np.random.default_rng(0), list(np.repeat(range(45), copies))
    trials = draw.choice([1, -1, 0], (300, 45), p=[lost, gained, 1 - lost - gained])
    intervals = [paired_interval(list(np.repeat(trial, copies)), clusters) for trial in trials]
    assert np.mean([each.low <= lost - gained <= each.high for each in intervals]) >= 0.94
    assert np.mean([each.high - each.low for each in intervals]) < 0.5
