"""The everyday requests for real tool lists, and the script that scores them."""

import importlib
from collections import Counter
from pathlib import Path

import pytest

from sage_bench.datasets.audit.repetition import leaks, request_findings
from sage_bench.errors import UserError
from sage_bench.routing.encoder import Encoder


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    # The scripts replace this method when they are imported.
    monkeypatch.setattr(Encoder, "queries", Encoder.queries)
    return importlib.import_module


@pytest.mark.parametrize(("name", "tools", "half"), [("mcp_slack", 285, 150), ("twilio_asana", 444, 50)])
def test_the_requests_fit_their_lists_and_the_halves_share_none(benchmark, catalogs, name, tools, half):
    corpus = benchmark("real_catalogs").real_corpus(name, catalogs)
    assert len(corpus.catalog) == tools
    assert Counter(record.split for record in corpus.records) == {"dev": half, "test": half}
    assert [f for f in (leaks([corpus]), *request_findings(corpus)) if f.status == "fail"] == []


def test_a_missing_list_is_named(benchmark, tmp_path):
    with pytest.raises(UserError, match=r"twilio\.openapi3\.json"):
        benchmark("real_catalogs").real_corpus("twilio_asana", tmp_path)


def test_the_script_prints_a_row_for_each_catalogue(benchmark, catalogs, capsys):
    benchmark("real_accuracy").report(catalogs, "dev", ["random"])
    rows = [row.strip("| ").split(" | ") for row in capsys.readouterr().out.splitlines()[3:]]
    assert [row[:4] for row in rows] == [
        ["mcp_slack", "285", "150", "random"],
        ["twilio_asana", "444", "50", "random"],
    ]
    assert all(float(row[4].split()[0]) < 0.1 for row in rows)
