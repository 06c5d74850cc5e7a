"""Groups, splits and order, all from hashes, so that they are the same for every user."""

import json
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from sage_bench.datasets.records import Split
from sage_bench.datasets.seeds import stable_seed

_WORD = re.compile(r"[^\W\d_]+")


def wording_key(request: str) -> str:
    """Equal for requests that differ only in letter case, numbers, punctuation or spacing."""
    words = _WORD.findall(unicodedata.normalize("NFKC", request).casefold())
    return f"{stable_seed(*words):016x}"


@cache
def _relatives() -> dict[str, str]:
    """Joins the wordings of one BFCL id: When2Call shortens requests, and BFCL has since edited some."""
    table: dict[str, str] = json.loads((files("sage_bench.datasets.sources") / "relatives.json").read_bytes())
    return table


def group_of(opening_request: str) -> str:
    """The group of a request, or of a dialogue that opens with it, whichever source it is in."""
    key = wording_key(opening_request)
    return _relatives().get(key, key)


def group_of_tools(tool_ids: Iterable[str]) -> str:
    """For sources whose requests for one set of tools are one request with other values."""
    return f"{stable_seed('tools', *sorted(set(tool_ids))):016x}"


def split_of(group: str) -> Split:
    percentile = stable_seed("split", group) % 100
    return "train" if percentile < 70 else "dev" if percentile < 85 else "test"
