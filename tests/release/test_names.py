"""Every name that a release offered is still there, and takes the calls that it took."""

import runpy
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from multiprocessing import get_context

import pytest

from support.release_names import breaks, fields_of, interface, parameters_of, read_groups
from support.releases import RELEASES

EXTRAS = {
    *("accelerate", "datasets", "peft", "safetensors", "sentence_transformers"),
    *("torch", "tqdm", "transformers", "trl"),
}


def groups_in(file):
    return [
        pytest.param(group, names, id=f"{release.name}-{group}")
        for release in RELEASES
        for group, names in read_groups(release / file).items()
    ]


def imported(path):
    try:
        return import_module(path)
    except ModuleNotFoundError as error:
        if error.name in EXTRAS and find_spec(error.name) is None:
            pytest.skip(f"{path} needs {error.name}")
        raise


def found_in(module, names):
    for name in names:
        outer, _, inner = name.rpartition(".")
        owner = getattr(module, outer, None) if outer else module
        if inner in fields_of(owner):
            yield name, None
        elif hasattr(owner, inner):
            yield name, parameters_of(getattr(owner, inner))


@pytest.fixture(scope="module")
def offered():
    """Here, other tests' imports would register what the entry point has forgotten."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(interface).result()


@pytest.mark.parametrize(("path", "names"), groups_in("modules.txt"))
def test_a_module_keeps_its_names(path, names):
    assert list(breaks(names, dict(found_in(imported(path), names)))) == []


@pytest.mark.parametrize(("group", "names"), groups_in("interface.txt"))
def test_commands_and_files_keep_their_words(offered, group, names):
    assert list(breaks(names, offered.get(group, {}))) == []


def test_the_package_runs_as_a_module(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["sage_bench", "--help"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_module("sage_bench", run_name="__main__")
    assert "Usage: sage-bench" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("now", "is_kept"),
    [
        (lambda a, b=1, *, c=2, **rest: None, True),
        (lambda a=0, b=1, c=2, new=3, **others: None, True),
        (lambda a, new=0, b=1, *, c=2, **rest: None, False),
        (lambda a, *, b=1, c=2, **rest: None, False),
        (lambda a, /, b=1, *, c=2, **rest: None, False),
        (lambda a, b, *, c=2, **rest: None, False),
        (lambda a, b=1, *, c=2, new, **rest: None, False),
        (lambda a, b=1, **rest: None, False),
        (lambda a, b=1, *, c=2: None, False),
        ("not callable", False),
    ],
)
def test_only_a_change_that_breaks_a_call_is_reported(now, is_kept):
    released = {"f": ["a", "b=", "*", "c=", "**rest"]}
    assert (list(breaks(released, {"f": parameters_of(now)})) == []) == is_kept
