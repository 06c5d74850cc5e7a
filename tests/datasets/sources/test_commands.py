"""`sage-bench data list`, `fetch` and `export`."""

import pytest
from click.testing import CliRunner

from sage_bench.cli import main
from sage_bench.datasets.export import export
from sage_bench.datasets.load import challenges_of, load_corpus
from sage_bench.datasets.readers.folder import challenges_in, load_files
from sage_bench.datasets.sources.download import read_manifest
from sage_bench.datasets.sources.registry import SOURCES
from support.toolace import write_toolace


def run(*arguments):
    return CliRunner().invoke(main, ["data", *map(str, arguments)], catch_exceptions=False)


def assert_loads_again(folder, corpora):
    assert set(challenges_in(folder)) == {corpus.challenge for corpus in corpora}
    for corpus in corpora:
        again = load_files(corpus.challenge, folder / f"{corpus.challenge}.jsonl", folder / "tools.jsonl")
        assert again.fingerprint == corpus.fingerprint
        assert [r.sample_id for r in again.records] == [r.sample_id for r in corpus.records]


@pytest.mark.parametrize("name", sorted(SOURCES.keys() - {"toolace"}))
def test_a_public_source_loads_again_unchanged(corpus_of, name, tmp_path):
    corpora = [corpus_of(name, challenge) for challenge in SOURCES[name].challenges]
    export(corpora, tmp_path, "Credit.")
    assert_loads_again(tmp_path, corpora)


@pytest.mark.parametrize("name", ["sage", "toolace"])
def test_the_export_command_writes_what_tasks_load(name, tmp_path, monkeypatch):
    write_toolace(tmp_path)
    monkeypatch.setenv("SAGE_BENCH_DATA", str(tmp_path))
    result = run("export", name, "--out", tmp_path / "new/folder")
    assert result.exit_code == 0, result.output
    assert_loads_again(tmp_path / "new/folder", [load_corpus(each, name) for each in challenges_of(name)])


def test_an_export_is_repeatable_and_replaces_no_other_data(tmp_path, monkeypatch):
    write_toolace(tmp_path)
    monkeypatch.setenv("SAGE_BENCH_DATA", str(tmp_path))
    out = tmp_path / "out"
    assert [run("export", "toolace", "--out", out).exit_code for _ in range(2)] == [0, 0]
    for name in ("tools.jsonl", "planning.jsonl"):
        (out / name).write_text("mine")
    before = {path: path.read_bytes() for path in out.iterdir()}
    result = run("export", "toolace", "--out", out)
    assert result.exit_code == 1 and "other data: tools.jsonl, planning.jsonl" in result.output
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_list_downloads_nothing(mirror, tmp_path):
    result = run("list")
    assert result.exit_code == 0 and "cannot be read" not in result.output
    assert result.output.count(" samples (") == len(challenges_of("sage"))
    assert all(f"sage-bench data fetch {name}\n" in result.output for name in SOURCES)
    assert not mirror.requests and not (tmp_path / "cache").exists()


def test_list_goes_on_after_a_damaged_source(mirror, tmp_path, monkeypatch):
    write_toolace(tmp_path)
    (tmp_path / "bfcl").mkdir()
    monkeypatch.setenv("SAGE_BENCH_DATA", str(tmp_path))
    output = run("list", "bfcl", "toolace").output
    assert "LICENSE is missing" in output and "left out 2: its tools are not a JSON array" in output


def test_a_fetched_source_is_listed_and_exported_offline(public_data, mirror, tmp_path):
    manifest = read_manifest("toolalpaca")
    for path in manifest.files:
        body = (public_data / "toolalpaca" / path).read_bytes()
        mirror.files[f"/{manifest.repo}/{manifest.commit}/{path}"] = body
    assert str(tmp_path / "cache/toolalpaca") in run("fetch", "toolalpaca").output
    mirror.files.clear()
    for result in (run("list", "toolalpaca"), run("export", "toolalpaca", "--out", tmp_path / "out")):
        assert "tool_selection: 100 samples" in result.output
        assert "left out 9: a step asks the user" in result.output
    notice = (tmp_path / "out/NOTICE.txt").read_text()
    assert "tangqiaoyu/ToolAlpaca" in notice and "Apache License" in notice


@pytest.mark.parametrize("arguments", [["list"], ["fetch"], ["export", "--out", "unused"]])
def test_a_misspelt_source_gets_a_suggestion(mirror, arguments):
    result = run(*arguments, "metatools")
    assert result.exit_code == 1 and "Did you mean 'metatool'?" in result.output
