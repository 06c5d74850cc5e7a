"""The floor plan of docs/architecture.md."""

import ast
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
OWN = ROOT / "src" / "sage_bench"
MAY_IMPORT = {
    "datasets": set(),
    "routing": {"datasets"},
    "scorers": {"datasets"},
    "solvers": {"datasets", "routing"},
    "tasks": {"datasets", "routing", "scorers", "solvers"},
    "training": {"datasets", "routing", "scorers", "solvers", "tasks"},
    "analysis": {"datasets", "routing", "scorers", "solvers", "tasks", "training"},
}
FILES = [file for package in (*MAY_IMPORT, "commands") for file in (OWN / package).rglob("*.py")]


def imported_by(package):
    trees = (ast.parse(file.read_bytes()) for file in (OWN / package).rglob("*.py"))
    return {node.module for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_run_one_way(package):
    ours = {name.split(".")[1] for name in imported_by(package) if name.startswith("sage_bench.")}
    assert ours - {"errors", "cache", package} <= MAY_IMPORT[package]


def test_the_source_uses_no_old_path():
    from sage_bench._released import MODULES

    used = {name.removeprefix("sage_bench.") for package in MAY_IMPORT for name in imported_by(package)}
    assert not {name for name in used & MODULES.keys() if not OWN.joinpath(*name.split(".")).is_dir()}


def test_no_package_has_more_than_twelve_loose_files():
    sizes = Counter(file.parent for file in FILES if file.name != "__init__.py")
    assert not {folder: size for folder, size in sizes.items() if size > 12}


def test_no_two_public_classes_share_a_name():
    nodes = (node for file in FILES for node in ast.parse(file.read_bytes()).body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef) and node.name[0] != "_")
    assert not [name for name, count in names.items() if count > 1]


def test_the_wheel_gets_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    assert set(listed) == {"sage_bench", *(".".join(f.parent.relative_to(OWN.parent).parts) for f in FILES)}


def test_retrieval_needs_no_inspect():
    program = "import sys, sage_bench.solvers; sys.exit('inspect_ai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
