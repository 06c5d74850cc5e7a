import os
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from hypothesis import settings

from sage_bench.datasets.external.acebench.start_state import VARIABLE
from support import pottery

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """Keep logs and caches out of the user's folders, and keep the user's own model out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("SAGE_BENCH_CACHE", "INSPECT_CACHE_DIR", "INSPECT_LOG_DIR"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name.lower())))
        # Each of these saves a second an eval: `none` still lays out a table of results, and in an editable
        # install Inspect reads every package's list of files.
        patch.setenv("INSPECT_DISPLAY", "log")
        scan = cache(packages_distributions)
        patch.setattr("inspect_ai._util.package.packages_distributions", scan, raising=False)
        patch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        patch.delenv("INSPECT_EVAL_MODEL", raising=False)
        yield


def _folder_named_by(variable, holding):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to a folder of {holding}")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def public_data():
    return _folder_named_by("SAGE_BENCH_DATA", "the public benchmarks' files")


@pytest.fixture(scope="session")
def conformance():
    return _folder_named_by("SAGE_BENCH_CONFORMANCE", "answers with the official checkers' verdicts")


@pytest.fixture(scope="session")
def catalogs():
    return _folder_named_by("SAGE_BENCH_CATALOGS", "real MCP and OpenAPI tool lists")


@pytest.fixture
def ace_state(public_data, conformance, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(conformance / "acebench_agent_initial_state.json"))


@pytest.fixture
def bfcl_backends(public_data):
    pytest.importorskip("bfcl_eval", reason="BFCL's multi-turn categories need the package bfcl-eval")


@pytest.fixture
def limit():
    """Whole benchmarks take too long for every run, so SAGE_BENCH_EXHAUSTIVE=1 asks for them."""
    return None if os.environ.get("SAGE_BENCH_EXHAUSTIVE") else 34


@pytest.fixture
def source(tmp_path):
    """One selection sample, one plan, and a timing sample of each class."""
    return pottery.write_source(
        tmp_path,
        tool_selection=[pottery.SELECTION],
        timing=[pottery.NEEDS_TOOL, pottery.NEEDS_NONE],
        planning=[pottery.PLAN],
    )
