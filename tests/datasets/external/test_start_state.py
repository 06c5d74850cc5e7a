"""ACEBench's start state, from Python files on a loopback server and from JSON."""

import hashlib
import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sage_bench.datasets.external.acebench.start_state import SCENARIOS, VARIABLE, start_state
from sage_bench.datasets.sources.download import read_manifest
from sage_bench.errors import UserError

INVENTED = {int: 3, dict: {1: {"text": "你好"}}, list: [1.5]}
STATE = {
    name: {key: INVENTED[kind] for key, kind in each.attributes.items()} for name, each in SCENARIOS.items()
}


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """The folder of Chinese scenario files, which would fail if they were run."""
    manifest = read_manifest("acebench")
    folder = tmp_path / manifest.repo / manifest.commit / "model_inference/multi_step/scenarioszh"
    for name, scenario in SCENARIOS.items():
        (first, value), *others = STATE[name].items()
        lines = ["import missing", f"class {name}(Base):", " def __init__(self):", "  super().__init__()"]
        lines += [
            f"  self.{first}: object = {value!r}",
            *(f"  self.{key} = {each!r}" for key, each in others),
        ]
        source = "\n".join([*lines, " def reset(self):", f"  self.{first} = None"]).encode()
        (folder / scenario.path).parent.mkdir(parents=True, exist_ok=True)
        (folder / scenario.path).write_bytes(source)
        monkeypatch.setitem(scenario.sha256, "zh", hashlib.sha256(source).hexdigest())
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        monkeypatch.setenv("SAGE_BENCH_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("SAGE_BENCH_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv(VARIABLE, raising=False)
        monkeypatch.delenv("SAGE_BENCH_DATA", raising=False)
        yield folder
        server.shutdown()


def test_the_state_is_read_from_the_files_without_running_them(upstream):
    assert start_state("zh") == STATE


def test_a_changed_file_is_refused_and_the_error_names_the_offline_way(upstream):
    (upstream / "travel.py").write_text("class Travel: pass")
    with pytest.raises(UserError, match=f"SHA-256.*{VARIABLE}"):
        start_state("zh")


@pytest.fixture
def supplied(upstream, tmp_path, monkeypatch):
    folder = shutil.copytree(upstream, tmp_path / "data/acebench/model_inference/multi_step/scenarioszh")
    monkeypatch.setenv("SAGE_BENCH_DATA", str(tmp_path / "data"))
    return folder


def test_the_data_folder_is_read_and_nothing_is_downloaded(supplied, tmp_path):
    assert start_state("zh") == STATE
    assert not (tmp_path / "cache" / "acebench").exists()


def test_a_file_that_the_data_folder_lacks_is_named_and_not_downloaded(supplied, monkeypatch):
    (supplied / "travel.py").write_text("class Travel: pass")
    with pytest.raises(UserError, match="travel.py does not have the expected SHA-256"):
        start_state("zh")
    (supplied / "travel.py").unlink()
    with pytest.raises(UserError, match=f"travel.py is missing.*{VARIABLE}"):
        start_state("zh")
    with monkeypatch.context() as patch:
        patch.delenv("SAGE_BENCH_DATA")
        start_state("zh")
    assert start_state("zh") == STATE


def test_the_json_form_is_checked(tmp_path, monkeypatch):
    path = tmp_path / "state.json"
    path.write_text(json.dumps({"en": STATE, "zh": STATE | {"Travel": {"users": {}}}}, indent=2), "utf-8-sig")
    monkeypatch.setenv(VARIABLE, str(path))
    assert start_state("en") == json.loads(json.dumps(STATE))
    with pytest.raises(UserError, match="state.json, line 1, field 'zh.Travel.flights'"):
        start_state("zh")
