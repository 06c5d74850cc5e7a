from click.testing import CliRunner

from sage_bench.cli import main


def test_without_the_encoder_a_run_reports_the_rest_and_says_what_it_skipped(source, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    experiment = tmp_path / "two.yaml"
    experiment.write_text(f"runs:\n  - {{task: tool_selection, method: [bm25, router], source: '{source}'}}")
    result = CliRunner().invoke(main, ["run", str(experiment), "--log-dir", str(tmp_path / "logs")])
    assert result.exit_code == 0, result.output
    assert "needs the encoder: tool_selection router" in result.output
    assert "could not be downloaded" in result.output
    table = (tmp_path / "logs/report/results.csv").read_text()
    assert ",bm25," in table and ",router," not in table
