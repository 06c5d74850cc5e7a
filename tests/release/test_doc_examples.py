"""The Python examples of each release's docs still run, word for word."""

import runpy
import shutil
from pathlib import Path

import pytest

from sage_bench.tasks.tool_selection import tool_selection
from support.models import results, run
from support.releases import RELEASES

EXAMPLES = [path for release in RELEASES for path in sorted(release.glob("docs/*.py.txt"))]


def stand_in_for_the_encoder():
    """A folder of the model's name is read in its place, so nothing is downloaded."""
    pytest.importorskip("sentence_transformers")
    from transformers import AutoTokenizer

    folder = shutil.copytree("base", "sentence-transformers/all-MiniLM-L6-v2")
    AutoTokenizer.from_pretrained(folder, pad_token="<|end|>").save_pretrained(folder)


def stand_in_for_the_users_checkpoint(monkeypatch):
    """It reads and writes only a few tokens, to keep the test quick."""
    pytest.importorskip("peft")
    folder = shutil.copytree("checkpoint", Path("runs/sft_v2"))
    (folder / "chat_template.jinja").write_text("{{ messages[-1].content[-20:] }}")
    monkeypatch.setattr("sage_bench.solvers.decoding.LOCAL_MAX_TOKENS", 2)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: f"{path.parents[1].name}-{path.name}")
def test_an_example_runs(example, enter, monkeypatch):
    enter(example.parent, example.parents[1] / "stored")
    code = example.read_text(encoding="utf-8")
    if '"router"' in code:
        stand_in_for_the_encoder()
    if "runs/sft_v2" in code:
        stand_in_for_the_users_checkpoint(monkeypatch)

    made = runpy.run_path(str(example))

    # These would fail without raising, or only once they are used.
    if "outcomes" in made:
        assert [outcome.fault for outcome in made["outcomes"]] == [None]
    if "index" in made:
        assert "weather_forecast" in [hit.tool_id for hit in made["index"].search("weather forecast", k=5)]
    if "shared_words" in made:
        task = tool_selection("bm25", "examples/requests.csv", "examples/tools.json")
        log = run(task, solver=made["shared_words"]())
        assert log.results.completed_samples == 8
        assert results(log)["top1"] > 0
