"""Finding the tools that a request calls by name."""

import re
from collections import defaultdict

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.text import split_identifiers, words
from sage_bench.routing.index import Scores

_IDENTIFIER = re.compile(r"\w+(?:(?:[-./]|::)\w+)*")
_NOT_A_PLAIN_WORD = re.compile(r"\w[-_.:/]+\w|[a-z][A-Z]")
_LONGEST_NAME = 200
# In the units of a score, which are those of a softmax.
_MENTION = 3


class ToolNames:
    def __init__(self, catalog: Catalog) -> None:
        self._ids = catalog.positions
        self._named = defaultdict(list)
        for position, tool in enumerate(catalog):
            for key in {*map(_key, (tool.tool_id, tool.tool_id.rpartition("::")[2], tool.name))} - {""}:
                self._named[key].append(position)

    def promote(self, request: str, scores: Scores) -> None:
        """A request that is a tool's name puts it first. An identifier inside a sentence helps its tool."""
        mentioned = {word for word in _IDENTIFIER.findall(request) if _NOT_A_PLAIN_WORD.search(word)}
        scores[[at for word in mentioned for at in self._named.get(_key(word), ())]] += _MENTION
        whole = request.strip().strip("`'\"")
        if len(whole) <= _LONGEST_NAME:
            for exact in (self._named.get(_key(whole)), [self._ids[whole]] if whole in self._ids else None):
                if exact:
                    scores[exact] += scores.max() - scores[exact].min() + 1


def _key(name: str) -> str:
    return " ".join(words(split_identifiers(name)))
