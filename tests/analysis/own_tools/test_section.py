import json
from pathlib import Path
from statistics import fmean

import pytest

from sage_bench.analysis.own_tools.recall import recall_curves
from sage_bench.analysis.own_tools.section import section
from sage_bench.analysis.reporting.document import Table
from sage_bench.analysis.reporting.report import load_study
from sage_bench.analysis.running.rescore import rescore
from sage_bench.datasets.catalog import load_catalog
from sage_bench.datasets.schemas.size import definition_tokens
from sage_bench.scorers.selection import ranking_metrics
from sage_bench.solvers import retriever
from sage_bench.tasks.tool_selection import tool_selection
from support.models import run, saying, scores

# No tool has a word of the last three requests, so there the order is that of the ids.
GOLD = {
    "Fire the item7": ["t07"],
    "Hello": ["t57"],
    "Good day": [["t40", "t12"], "t01"],
    "Good night": ["t33"],
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    tools = [
        {
            "tool_id": f"t{n:02}",
            "description": f"Handles item{n}" + "!" * n,
            "metadata": {"server": "ab"[n // 30]},
        }
        for n in range(60)
    ]
    rows = [{"instruction": text, "ground_truth": {"top_k": gold}} for text, gold in GOLD.items()]
    for name, lines in (("tools", tools), ("asked", rows)):
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    source, logs = str(folder / "asked.jsonl"), str(folder / "logs")
    plain = run(tool_selection("bm25", source), log_dir=logs)
    model = run(
        tool_selection("two_stage", source, options={"rerank": "llm"}), saying('["t12"]'), log_dir=logs
    )
    catalog = load_catalog(folder / "tools.jsonl")
    for file in folder.glob("*.jsonl"):
        file.unlink()  # The report has only the logs.
    return load_study(logs), catalog, plain, model


def test_the_log_has_the_rank_however_low_and_no_whole_ranking(made):
    *_, plain, model = made
    assert [s.metadata["gold_ranks"] for s in scores(plain).values()] == [[1], [58], [13, 2], [34]]
    assert [s.metadata["gold_ranks"] for s in scores(model).values()][1:] == [[58], [1, 3], [34]]
    assert "t25" not in "".join(sample.model_dump_json() for sample in plain.samples)


def test_the_curve_is_what_a_run_at_each_k_would_score(made):
    study, catalog, *_ = made
    (curve,) = recall_curves([result for result in study.results if result.method == "bm25"])
    for k in (1, 2, 10, 13, 34, 57, 58, 60):
        found = {text: [hit.tool_id for hit in retriever("bm25", catalog).search(text, k)] for text in GOLD}
        recall = fmean(ranking_metrics(found[text], gold, k)["recall_at_k"] for text, gold in GOLD.items())
        tokens = fmean(sum(definition_tokens(catalog[i]) for i in ids) for ids in found.values())
        assert curve.recall(k).value == pytest.approx(recall)
        assert curve.tokens(k) == pytest.approx(tokens, rel=0.01)
    assert [curve.smallest_k(recall) for recall in (0.25, 0.5, 0.51, 1)] == [1, 13, 34, 58]


def test_the_tables(made):
    tables = {
        block.name.partition("-")[0]: [[cell.text for cell in row] for row in block.rows]
        for block in section(made[0]).blocks
        if isinstance(block, Table)
    }
    assert ["bm25", "58", "100.0"] in [row[:3] for row in tables["smallest"]]
    assert [
        f"t33 (b): Handles item33{'!' * 33}",
        "t00 (a): Handles item0",
        "bm25: 1",
        "Good night",
    ] in tables["confusions"]
    assert (tables["servers"][0][:2], sorted(tables["servers"][0][2:])) == (["b", "a"], ["2", "3"])
    assert [row[0] for row in tables["lowest"]][:2] == ["Hello", "Good night"]
    assert [row[:2] for row in tables["uncovered"]] == [["a", "27 of 30"], ["b", "27 of 30"]]
    assert "t12" not in tables["uncovered"][0][2]


def test_scoring_again_keeps_the_ranks(made, tmp_path):
    rescore(Path(made[2].location), tmp_path / "again.eval", False)
    assert recall_curves(load_study(tmp_path).results)[0].smallest_k(1) == 58
