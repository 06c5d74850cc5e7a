"""What a method is given."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.prediction import MRR_DEPTH
from sage_bench.datasets.records import Turn, search_query
from sage_bench.datasets.tool import Tool


@dataclass(frozen=True)
class Problem:
    """A request, the conversation so far and the candidate tools. The gold answer is not reachable from it.

    `offered` is None where the whole catalogue is open. `advice` holds lessons and critiques, which every
    prompt shows.
    """

    request: str
    catalog: Catalog
    history: Sequence[Turn] = ()
    offered: Sequence[Tool] | None = None
    top_k: int = 5
    seed: int = 0
    advice: Sequence[str] = ()

    @property
    def tools(self) -> Sequence[Tool]:
        """The candidates."""
        return self.catalog.tools if self.offered is None else self.offered

    @cached_property
    def mask(self) -> list[str] | None:
        """The candidates' ids, as `Index.search` takes them."""
        return None if self.offered is None else [tool.tool_id for tool in self.offered]

    @property
    def query(self) -> str:
        """What retrievers search for: all that the user has said."""
        return search_query(self.request, self.history)

    @property
    def context(self) -> str:
        """All that was said, from which the simulator accepts ids."""
        return " ".join([*(turn.content for turn in self.history), self.request])

    @property
    def depth(self) -> int:
        """How many tools a ranking needs for every metric to be exact."""
        return max(self.top_k, MRR_DEPTH)

    def candidate(self, tool_id: str) -> Tool | None:
        if self.offered is None:
            return self.catalog[tool_id] if tool_id in self.catalog.positions else None
        return self._offered_by_id.get(tool_id)

    def candidates(self, tool_ids: Iterable[str]) -> list[Tool]:
        """The tools with these ids, which must be candidates."""
        return [self.catalog[i] if self.offered is None else self._offered_by_id[i] for i in tool_ids]

    def random(self) -> random.Random:
        return random.Random(self.seed)

    @cached_property
    def _offered_by_id(self) -> dict[str, Tool]:
        return {tool.tool_id: tool for tool in self.offered or ()}
