import pytest

from sage_bench.datasets.bundled import load_bundled
from sage_bench.datasets.records import RECORD_TYPES


@pytest.fixture(scope="session")
def bundled():
    return {challenge: load_bundled(challenge) for challenge in RECORD_TYPES}
