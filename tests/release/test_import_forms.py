"""Old paths work in every form of import, and leave today's modules as they are."""

import pickle
import subprocess
import sys
from importlib import import_module
from importlib.resources import files

import pytest

from sage_bench._released import MODULES

OLD_AND_NEW_IN_TURN = """
import sage_bench.routing.hybrid
import sage_bench.routing.router.index
from sage_bench.solvers.retrieval import hybrid, router
import sage_bench.routing.router.signals

assert hybrid.Hybrid and router.Router
assert sage_bench.routing.router.index.RouterIndex
assert sage_bench.solvers.retrieval.router.Router
assert sage_bench.datasets.typos is sage_bench.datasets.stress.typos
assert sage_bench.solvers.retrieval.bm25.BM25
"""


def test_old_and_new_paths_mix_in_a_new_process():
    subprocess.run([sys.executable, "-c", OLD_AND_NEW_IN_TURN], check=True)


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("solvers.retrieval.tfidf", {"Tfidf", "TfidfIndex"}),
        ("solvers.retrieval.bm25", {"BM25", "LuceneIndex"}),
        ("solvers.replies", {"without_reasoning"}),
        ("solvers.planning.graph", {"Graph", "GraphReader"}),
        ("datasets.external.bfcl", {"Entry"}),
    ],
)
def test_a_star_import_gives_the_released_names(path, names):
    scope = {}
    exec(f"from sage_bench.{path} import *", scope)
    assert names <= scope.keys()


def test_the_files_of_a_package_with_old_names_can_be_read():
    assert (files("sage_bench.datasets") / "data/sage/manifest.json").is_file()


def test_a_class_pickled_under_its_old_name_is_found():
    found = pickle.loads(b"csage_bench.datasets.external.bfcl\nEntry\n.")
    assert found is import_module(f"sage_bench.{MODULES['datasets.external.bfcl']}").BfclEntry
