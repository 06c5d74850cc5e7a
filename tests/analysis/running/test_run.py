import os
import subprocess
import sys
import threading
import time
from collections import Counter
from unittest.mock import patch

import pytest

from sage_bench.analysis.reporting.report import load_study
from sage_bench.analysis.running.execution import run_all
from sage_bench.analysis.running.run_spec import ModelSpec, Run
from support.provider_server import ProviderServer
from support.studies import request_number, result_rows, right_answer, sage_bench, timing_source

MODEL = "openai-api/local/small"


def served(server, **args):
    return ModelSpec(MODEL, args={"base_url": f"{server.url}/v1", "api_key": "test", **args})


def asked(server):
    return Counter(request_number(request.text) for request in server.requests)


def command(tmp_path, server, log_dir, count, methods="[rule, llm]"):
    study = tmp_path / "study.yaml"
    study.write_text(
        f"runs: [{{task: timing, source: '{timing_source(tmp_path / 'data', count)}', method: {methods}}}]"
    )
    model = ["--model", MODEL, "--model-base-url", f"{server.url}/v1", "-M", "api_key=test"]
    return ["run", str(study), "--log-dir", str(tmp_path / log_dir), *model]


def numbers(report):
    return [{key: value for key, value in row.items() if key != "log"} for row in result_rows(report)]


def test_a_killed_run_resumes_without_repeating_a_sample(tmp_path):
    # Inspect writes the log in tens here, so the kill finds five finished samples only in its buffer.
    finished, reached, released = 15, threading.Event(), threading.Event()

    def reply(request):
        if request_number(request.text) == finished and not released.is_set():
            reached.set()
            released.wait(120)
        return "true" if request_number(request.text) % 3 else "false"

    with ProviderServer(reply) as server:
        arguments = [*command(tmp_path, server, "broken", 30), "--max-connections", "1"]
        start = [sys.executable, "-c", "from sage_bench.cli import main; main()"]
        with subprocess.Popen([*start, *arguments], cwd=tmp_path) as process:
            was_midway = reached.wait(240)
            time.sleep(1)
            process.kill()
        released.set()
        assert was_midway
        midway = next(result for result in load_study(tmp_path / "broken").results if result.model)
        assert not midway.complete and midway.total == 30

        resumed = sage_bench(*arguments)
        assert resumed.exit_code == 0 and "finished earlier" in resumed.output
        assert asked(server) == Counter([*range(30), finished])
        assert sage_bench(*command(tmp_path, server, "unbroken", 30)).exit_code == 0
    assert numbers(tmp_path / "broken/report") == numbers(tmp_path / "unbroken/report")
    assert [row["scored"] for row in result_rows(tmp_path / "broken/report", "accuracy")] == ["30", "30"]


def test_429s_and_503s_are_retried_and_nothing_is_scored_wrong(tmp_path):
    # Three refusals outlast the SDK's own retries, so Inspect's are needed too.
    refusals = {number: [429, 503, 503][: number % 4] for number in range(12)}

    def reply(request):
        left = refusals[request_number(request.text)]
        return left.pop() if left else right_answer(request.text)

    with ProviderServer(reply) as server:
        assert sage_bench(*command(tmp_path, server, "logs", 12, "llm")).exit_code == 0
    (row,) = result_rows(tmp_path / "logs/report", "accuracy")
    assert (row["value"], row["scored"], row["total"]) == ("1", "12", "12")
    assert len(server.requests) == 12 + 18


def test_an_outage_leaves_samples_unscored_and_the_next_command_finishes_them(tmp_path):
    down = {2, 5}
    with ProviderServer(lambda r: 503 if request_number(r.text) in down else right_answer(r.text)) as server:
        arguments = [*command(tmp_path, server, "logs", 8), "--max-retries", "0"]
        failed = sage_bench(*arguments)
        assert failed.exit_code == 1 and "1 of 2 runs failed" in failed.output and "6/8†" in failed.output
        rows = {row["method"]: row for row in result_rows(tmp_path / "logs/report", "accuracy")}
        assert [rows["llm"][key] for key in ("value", "scored", "total", "complete")] == [
            "1",
            "6",
            "8",
            "False",
        ]
        assert rows["rule"]["complete"] == "True"

        down.clear()
        server.requests.clear()
        assert sage_bench(*arguments).exit_code == 0
    assert asked(server) == {2: 1, 5: 1}


def test_a_model_that_cannot_load_or_refuses_everything_does_not_stop_the_others(tmp_path):
    args = {"source": timing_source(tmp_path / "data", 80)}
    with ProviderServer(lambda request: 401) as refusing, ProviderServer(lambda request: "true") as working:
        impatient = ModelSpec(MODEL, args=served(refusing).args, config={"max_connections": 2})
        runs = [Run("timing", args, ModelSpec("nowhere/model")), Run("timing", args, impatient)]
        outcomes = run_all([*runs, Run("timing", args, served(working), limit=2)], tmp_path / "logs")
    assert "could not be loaded" in outcomes[0].fault and "0 of 80" in outcomes[1].fault
    assert outcomes[2].fault is None
    assert len(refusing.requests) < 20


def test_a_larger_limit_adds_only_new_samples_and_a_smaller_one_loses_none(tmp_path):
    with ProviderServer(lambda request: "true") as server:
        runs = [Run("timing", {"source": timing_source(tmp_path / "data", 6)}, served(server))]
        run_all(runs, tmp_path / "logs", limit=2)
        run_all(runs, tmp_path / "logs")
        assert asked(server) == Counter(range(6))
        run_all(runs, tmp_path / "logs", limit=3)
    assert [(result.scored, result.total) for result in load_study(tmp_path / "logs").results] == [
        (6, 6),
        (3, 3),
    ]


def test_a_key_in_a_dotenv_file_is_used(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with patch.dict(os.environ), ProviderServer(lambda request: "true") as server:
        (tmp_path / ".env").write_text(f"MINE_API_KEY=test\nMINE_BASE_URL={server.url}/v1\n")
        run = Run(
            "timing", {"source": timing_source(tmp_path / "data", 2)}, ModelSpec("openai-api/mine/small")
        )
        (outcome,) = run_all([run], tmp_path / "logs")
    assert outcome.fault is None and len(server.requests) == 2


def test_changed_data_is_run_again_and_reported_apart(tmp_path):
    runs = [Run("timing", {"source": timing_source(tmp_path / "data", 2), "method": "rule"})]
    run_all(runs, tmp_path / "logs")
    file = tmp_path / "data/timing.jsonl"
    file.write_text(file.read_text().replace("false", "true"))
    run_all(runs, tmp_path / "logs")
    first, second = load_study(tmp_path / "logs").comparisons
    assert first.title != second.title
    assert first.first.estimate("accuracy").value != second.first.estimate("accuracy").value


@pytest.mark.parametrize("retrained", [False, True])
def test_a_checkpoint_is_run_again_only_if_it_changed(tmp_path, monkeypatch, retrained):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "final").mkdir()
    weights = tmp_path / "final/model.safetensors"
    weights.write_bytes(b"one")
    with ProviderServer(lambda request: "true") as server:
        model = ModelSpec("vllm/final", args=served(server).args)
        runs = [Run("timing", {"source": timing_source(tmp_path / "data", 2)}, model)]
        run_all(runs, tmp_path / "logs")
        if retrained:
            weights.write_bytes(b"two")
            os.utime(weights, (0, 0))
        run_all(runs, tmp_path / "logs")
    labels = {result.model_label for result in load_study(tmp_path / "logs").results}
    assert (len(server.requests), len(labels)) == ((4, 2) if retrained else (2, 1))


def test_the_agent_and_the_benchmarks_run_and_show_their_causes(tmp_path, public_data):
    study = tmp_path / "study.yaml"
    study.write_text(
        "limit: 3\nruns: [{task: agent, split: dev}, {task: bfcl, category: simple_python},"
        " {task: acebench, category: normal_atom_bool}, {task: wildtool}]"
    )
    with ProviderServer(lambda request: "No.") as server:
        model = ["--model", MODEL, "--model-base-url", f"{server.url}/v1", "-M", "api_key=test"]
        assert sage_bench("run", study, "--log-dir", tmp_path / "logs", *model).exit_code == 0
    report = tmp_path / "logs/report"
    assert {row["task"] for row in result_rows(report, "strict")} == {"bfcl", "acebench", "wildtool"}
    assert {path.name.split("-")[2] for path in report.glob("table-causes-*.tex")} == {
        *("agent", "bfcl", "acebench", "example")
    }
    assert "official_simple_python" in (report / "index.html").read_text()
