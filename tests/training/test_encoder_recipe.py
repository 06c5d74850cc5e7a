import json
import random

import pytest
from click.testing import CliRunner

from sage_bench.cli import main
from sage_bench.datasets.load import load_corpus
from sage_bench.errors import UserError
from sage_bench.routing.encoder import DEFAULT_ENCODER, Encoder
from sage_bench.routing.router.tool_texts import summary
from sage_bench.solvers import retriever
from sage_bench.tasks.tool_selection import tool_selection
from sage_bench.training.examples.items import train_items
from sage_bench.training.recipe import load_config
from support.models import run, scores
from support.pottery import CATALOG, write_source

pytest.importorskip("sentence_transformers")
pytest.importorskip("trl")

LESSONS = {
    "let the dragon sleep": ["kiln_release"],
    "wake a dragon for us": ["kiln_find", "kiln_reserve"],
    "tell the parrot": ["notice_post"],
}


@pytest.fixture
def source(tmp_path):
    rows = [
        {"sample_id": request, "split": "train", "instruction": request, "ground_truth": {"top_k": tools}}
        for request, tools in LESSONS.items()
    ]
    return write_source(tmp_path, tool_selection=rows)


def test_no_right_tool_is_a_negative(source):
    from sage_bench.training.trainers.encoder import triplets

    corpus = load_corpus("tool_selection", source)
    encoder, items = Encoder(DEFAULT_ENCODER), train_items([corpus])
    rows = [
        row for seed in range(30) for row in triplets(corpus.catalog, items, encoder, random.Random(seed))
    ]
    for request, tools in LESSONS.items():
        right = {summary(CATALOG[tool_id]) for tool_id in tools}
        assert {row["tool"] for row in rows if row["request"] == request} == right
        assert right.isdisjoint(row["wrong"] for row in rows if row["request"] == request)


def test_a_tuned_encoder_has_learnt_and_remembers_its_requests(source, tmp_path):
    folder, request = tmp_path / "tuned", "let the dragon sleep"
    before = retriever("embedding", CATALOG).search(request)
    settings = [f"sources={source}", f"output_dir={folder}", "max_steps=6", "learning_rate=2.0e-4"]
    result = CliRunner().invoke(main, ["train", "encoder", *settings], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert "Trained 6 steps on 3 records" in result.output

    assert before[0].tool_id != "kiln_release"
    assert retriever("embedding", CATALOG).search(request) == before
    task = tool_selection("embedding", source, split="train", options={"model": str(folder)})
    score = scores(run(task))[request]
    assert (json.loads(score.answer)[0], score.value["train_overlap"]) == ("kiln_release", 1)
    assert load_config(folder / "recipe.yaml") == load_config("encoder", settings)


@pytest.mark.parametrize(
    ("setting", "message"), [("rank=4", "`rank`"), ("challenges={tool_selection: 2}", "without weights")]
)
def test_settings_for_language_models_are_refused(setting, message):
    with pytest.raises(UserError, match=message):
        load_config("encoder", [setting])
