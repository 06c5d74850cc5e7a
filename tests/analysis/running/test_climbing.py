import json

import pytest
from inspect_ai import eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model

from sage_bench.analysis.reporting.findings.curves import find_curves
from sage_bench.analysis.reporting.report import load_study, write_report
from sage_bench.analysis.reporting.sections.ladder import height_table
from sage_bench.analysis.running.experiment import load_experiment, model_spec
from sage_bench.analysis.running.preflight import plan_runs
from sage_bench.datasets.worlds.ladder.game import reference_moves
from sage_bench.datasets.worlds.ladder.instances import Instance
from sage_bench.errors import UserError
from sage_bench.tasks.ladder import ladder
from support.provider_server import ProviderServer
from support.studies import result_rows, sage_bench

MODEL = "openai-api/local/small"


def test_a_climb_waits_at_an_error_resumes_stops_at_a_fall_and_joins_other_logs(tmp_path):
    instances = [Instance("policy", level, 0, number) for level in (1, 2, 3) for number in range(6)]
    by_request = {instance.world().request: instance for instance in instances}
    is_down, asked = True, []

    def reply(request):
        instance = by_request.get(request.body["messages"][1]["content"])
        asked.append(instance and instance.level)
        if instance and instance.level == 2 and is_down:
            return 400
        if instance is None or instance.level == 3 or request.tool_results:
            return "Done."
        return [(m.tool_id, m.arguments) for m in reference_moves(instance) if not isinstance(m, str)]

    def height(report):
        (row,) = result_rows(report, "height")
        return row["value"], row["note"], row["complete"]

    with ProviderServer(reply) as server:
        model = ["--model", MODEL, "--model-base-url", f"{server.url}/v1", "-M", "api_key=test"]
        command = [
            "run",
            "ladder",
            "family=policy",
            "instances=6",
            "climb_to=5",
            *model,
            "--log-dir",
            tmp_path,
        ]
        stopped = sage_bench(*command)
        assert stopped.exit_code == 1 and "An error is not a fall" in stopped.output
        assert set(asked) == {1, 2} and height(tmp_path / "report") == (
            "",
            "above 1 [above 1, above 1]",
            "False",
        )

        is_down, asked = False, []
        resumed = sage_bench(*command)
        assert resumed.exit_code == 0 and "stops at level 3" in resumed.output and set(asked) == {2, 3}
        assert height(tmp_path / "report") == ("2.5", "2.5 [2.1, 2.9]", "True")
        assert not list((tmp_path / "report").glob("table-ladder-on-*"))

        eval(ladder("policy", [3, 4], 2), server.model(MODEL), log_dir=str(tmp_path / "plain"))
    write_report(tmp_path, tmp_path / "joined")
    rows = {row["metric"]: row for row in result_rows(tmp_path / "joined")}
    assert height(tmp_path / "joined")[0] == "2.5"
    assert [rows[f"success_policy_{level}"]["applies_to"] for level in (1, 2, 3, 4)] == ["6", "6", "6", "2"]
    assert [rows[f"{name}_policy_2"]["value"] for name in ("partial", "harm", "cost_ratio")] == [
        "1",
        "0",
        "1",
    ]
    assert json.loads(rows["tokens_policy_2"]["value"]) > 0 and "cost_ratio_policy_3" not in rows
    assert (tmp_path / "joined/figure-ladder-curve.png").exists()


def test_a_dry_run_lists_every_level_up_to_the_cap(tmp_path):
    settings = ["family=bulk,dialogue", "instances=1", "level=2", "climb_to=3"]
    shown = sage_bench("run", "ladder", *settings, "--model", "mockllm/a", "--dry-run", "--log-dir", tmp_path)
    assert "4 runs, 4 samples" in shown.output and "never falls" in shown.output
    assert not list(tmp_path.iterdir())


def test_planning_a_climb_draws_no_high_level_until_its_bound_is_asked_for(monkeypatch):
    drawn, world = set(), Instance.world
    monkeypatch.setattr(Instance, "world", lambda self: drawn.add(self.level) or world(self))
    changes = {"family": "rota", "instances": 2, "climb_to": 12}
    plan = plan_runs(load_experiment("ladder", [model_spec("mockllm/a")], changes))
    assert [job.samples for job in plan.jobs] == [2] * 12 and drawn == {1}
    assert plan.jobs[2].most_calls == 82


def test_the_bundled_climb_passes_the_published_levels_and_diagnose_has_every_assist():
    assert [run.args["level"] for run in load_experiment("ladder")] == sorted([*range(1, 9)] * 5)
    runs = load_experiment("diagnose", changes={"task": "ladder", "seed": 3})
    assert [(run.args["assist"], run.args["seed"]) for run in runs] == [
        (name, 3) for name in ("none", "timing", "tools", "plan", "all")
    ]


@pytest.mark.parametrize(
    ("experiment", "changes", "says"),
    [
        ("ladder", {"climb_to": 13}, "the limit is 12"),
        ("ladder", {"climb_to": "high"}, "whole number"),
        ("ladder", {"level": 9}, "starts at level 9"),
        ("ladder", {"family": "rotas"}, "rota"),
        ("ladder", {"sead": 1}, "seed"),
        ("diagnose", {"task": "timing"}, "ladder"),
        ("diagnose", {"task": "agent", "climb_to": 3}, "climb_to"),
    ],
)
def test_a_wrong_setting_is_refused(experiment, changes, says):
    with pytest.raises(UserError, match=says):
        load_experiment(experiment, changes=changes)


def test_the_height_says_how_many_failures_were_cut_off(tmp_path):
    endings = [ModelOutput.from_content("mockllm/model", "So", end) for end in ("max_tokens", "stop")]
    for ending in endings:
        ending.usage = ModelUsage()
    model = get_model("mockllm/model", custom_outputs=endings)
    eval(ladder("policy", 1, 2), model, log_dir=str(tmp_path), display="none")
    ((setting, curves),) = find_curves(load_study(tmp_path).results)
    note = height_table(setting, curves).note
    assert "1 of 2 failed instances had a reply cut off" in note and "context" not in note
