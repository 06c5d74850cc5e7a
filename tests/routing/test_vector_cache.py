import numpy as np
import pytest

from sage_bench.routing.vector_cache import cached_vectors

TEXTS = [str(number) for number in range(40)]


def encode(texts):
    return np.stack([np.random.default_rng(int(text)).random(384, dtype=np.float32) for text in texts])


def refuse(texts):
    raise AssertionError(f"{texts} were encoded again")


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.setenv("SAGE_BENCH_CACHE", str(tmp_path))
    cached_vectors("model", TEXTS, encode)
    (path,) = tmp_path.rglob("*.sqlite")
    return path


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-700],
        lambda data: data[: len(data) // 2],
        lambda data: data[:-900] + bytes(8) + data[-892:],
        lambda data: data.replace(b"CREATE TABLE", b"CREATE \xff\xfeBLE"),
        lambda data: b"not a database" * 100,
        lambda data: b"",
    ],
    ids=["end cut", "half cut", "bytes changed", "schema changed", "another file", "empty"],
)
def test_a_damaged_cache_changes_no_vector_and_mends_itself(stored, damage):
    stored.write_bytes(damage(stored.read_bytes()))
    assert np.array_equal(cached_vectors("model", TEXTS, encode), encode(TEXTS))
    assert np.array_equal(cached_vectors("model", TEXTS, refuse), encode(TEXTS))


def test_a_read_only_cache_is_read_and_left_alone(stored):
    # File modes do not stop root. SQLite also takes a file for read-only if this byte is above 2.
    data = bytearray(stored.read_bytes())
    data[18] = 3
    stored.write_bytes(data)
    assert np.array_equal(cached_vectors("model", TEXTS, refuse), encode(TEXTS))
    assert np.array_equal(cached_vectors("model", ["7", "99", "7"], encode), encode(["7", "99", "7"]))
    assert stored.read_bytes() == data


def test_a_cache_folder_that_cannot_be_made_stops_nothing(stored, monkeypatch):
    monkeypatch.setenv("SAGE_BENCH_CACHE", str(stored / "under_a_file"))
    assert np.array_equal(cached_vectors("model", TEXTS, encode), encode(TEXTS))
