import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from sage_bench.datasets.sources import download
from sage_bench.datasets.sources.download import Manifest, fetch_file, is_on_disk, source_folder
from sage_bench.datasets.sources.registry import SOURCES
from sage_bench.errors import UserError

BODY = bytes(range(250)) * 40
FILES = {"LICENSE": b"Use freely.", "data/Hotel Booking.txt": BODY}


def sha256(body):
    return hashlib.sha256(body).hexdigest()


@pytest.fixture
def fetch(mirror, tmp_path):
    mirror.files["/file"] = BODY
    return lambda: fetch_file(f"{mirror.url}/file", tmp_path / "out/file.bin", sha256(BODY))


@pytest.fixture
def small_source(mirror, monkeypatch):
    hashes = {path: sha256(body) for path, body in FILES.items()}
    manifest = Manifest(repo="owner/repo", commit="c0ffee", licence="MIT", files=hashes)
    monkeypatch.setattr(download, "read_manifest", lambda name: manifest)
    mirror.files.update({f"/owner/repo/c0ffee/{path}": body for path, body in FILES.items()})
    return "metatool"


def test_a_file_is_fetched_once_with_progress(mirror, fetch, capsys):
    assert fetch().read_bytes() == BODY
    shown = capsys.readouterr()
    assert "10.0/10.0 kB" in shown.err and not shown.out
    fetch()
    assert len(mirror.requests) == 1


def test_an_interrupted_download_goes_on_in_the_next_run(mirror, fetch, tmp_path):
    mirror.cut_after = 1000
    with pytest.raises(UserError, match="Run the command again"):
        fetch()
    assert not (tmp_path / "out/file.bin").exists()
    mirror.cut_after = None
    assert fetch().read_bytes() == BODY
    assert [byte_range for _, byte_range in mirror.requests] == [
        None,
        "bytes=1000-",
        "bytes=2000-",
        "bytes=3000-",
    ]


@pytest.mark.parametrize("honours_ranges", [True, False])
@pytest.mark.parametrize("held", [BODY[:100], BODY, b"other bytes", BODY + b"more"], ids=len)
def test_any_leftover_part_ends_in_the_right_file(mirror, fetch, tmp_path, held, honours_ranges):
    mirror.honours_ranges = honours_ranges
    part = tmp_path / "out/file.bin.part"
    part.parent.mkdir()
    part.write_bytes(held)
    assert fetch().read_bytes() == BODY
    assert not part.exists()


def test_wrong_bytes_are_never_kept(mirror, fetch, tmp_path):
    mirror.files["/file"] = b"<html>Sign in to the network</html>"
    with pytest.raises(UserError, match=f"SHA-256 {sha256(BODY)}"):
        fetch()
    assert {path.name for path in (tmp_path / "out").iterdir()} <= {"file.bin.lock"}


def test_a_refusal_names_the_address_and_the_way_out(mirror, fetch):
    mirror.files.clear()
    with pytest.raises(UserError, match=r"/file: the server answered 404.*SAGE_BENCH_MIRROR"):
        fetch()


def test_a_cache_that_cannot_be_written_is_named(small_source, tmp_path):
    (tmp_path / "cache").write_text("a file, not a folder")
    with pytest.raises(UserError, match="SAGE_BENCH_CACHE"):
        source_folder(small_source)


def test_runs_that_start_together_download_each_file_once(mirror, small_source, tmp_path):
    assert not is_on_disk(small_source)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(source_folder, [small_source] * 4)) == {tmp_path / "cache/metatool"}
    assert {path: (tmp_path / "cache/metatool" / path).read_bytes() for path in FILES} == FILES
    assert len(mirror.requests) == len(FILES)
    assert is_on_disk(small_source)


def test_only_a_damaged_cached_file_is_fetched_again(mirror, small_source):
    (source_folder(small_source) / "LICENSE").write_text("edited")
    mirror.requests.clear()
    assert (source_folder(small_source) / "LICENSE").read_bytes() == FILES["LICENSE"]
    assert mirror.requests == [("/owner/repo/c0ffee/LICENSE", None)]


def test_supplied_files_are_checked_and_never_changed(mirror, small_source, tmp_path, monkeypatch):
    supplied = source_folder(small_source).parent.rename(tmp_path / "supplied") / "metatool"
    monkeypatch.setenv("SAGE_BENCH_DATA", str(supplied.parent))
    mirror.requests.clear()
    assert source_folder(small_source) == supplied
    (supplied / "LICENSE").write_text("edited")
    with pytest.raises(UserError, match="LICENSE does not have the expected SHA-256"):
        source_folder(small_source)
    assert (supplied / "LICENSE").read_text() == "edited"
    (supplied / "LICENSE").unlink()
    with pytest.raises(UserError, match="LICENSE is missing"):
        source_folder(small_source)
    assert not mirror.requests


def test_a_source_that_is_not_supplied_goes_to_the_cache(small_source, tmp_path, monkeypatch):
    monkeypatch.setenv("SAGE_BENCH_DATA", str(tmp_path / "supplied"))
    with pytest.raises(UserError, match="not a folder"):
        source_folder(small_source)
    (tmp_path / "supplied").mkdir()
    assert source_folder(small_source) == tmp_path / "cache/metatool"
    assert not list((tmp_path / "supplied").iterdir())


@pytest.mark.parametrize("name", sorted(SOURCES.keys() - {"toolace"}))
def test_manifests_pin_a_commit_and_agree_with_the_credit(name):
    manifest = download.read_manifest(name)
    assert len(manifest.commit) == 40
    assert manifest.licence == SOURCES[name].licence
    assert manifest.repo in SOURCES[name].credit
