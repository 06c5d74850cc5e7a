"""The records of a run, and how each is posed as a problem."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import Record, search_query
from sage_bench.datasets.seeds import stable_seed
from sage_bench.datasets.stress.conditions import Wording, posed_requests
from sage_bench.datasets.stress.pools import Candidates, Distractors, candidate_pool
from sage_bench.errors import UserError, unknown_choice
from sage_bench.solvers.method import Setup
from sage_bench.solvers.problem import Problem


@dataclass(eq=False)
class Bench:
    """`selected` are the records to solve. Methods never get this object, since it holds the gold."""

    corpus: Corpus
    selected: Sequence[Record]
    candidates: Candidates = "sample"
    distractors: Distractors = "random"
    top_k: int = 5
    seed: int = 0
    wording: Wording = "original"
    typos: float = 0

    def __post_init__(self) -> None:
        size, source = len(self.corpus.catalog), self.corpus.source
        if type(self.top_k) is not int or self.top_k < 1:
            raise UserError(f"top_k must be a whole number from 1 up, not {self.top_k!r}.")
        if self.distractors not in ("random", "lookalike"):
            raise unknown_choice("distractors", self.distractors, ("random", "lookalike"))
        if type(self.candidates) is int:
            if not 1 <= self.candidates <= size:
                raise UserError(f"candidates={self.candidates} is out of range: {source} has {size} tools.")
        elif self.candidates not in ("catalog", "sample"):
            raise UserError(
                f"candidates is `catalog`, `sample` or a number of tools, not {self.candidates!r}."
            )
        elif self.distractors != "random":
            raise UserError("distractors=lookalike needs a number of tools as `candidates`, such as 20.")
        self._requests = posed_requests(source, self.selected, self.wording, self.typos, self.seed)

    @cached_property
    def records(self) -> dict[str, Record]:
        return {record.sample_id: record for record in self.selected}

    @cached_property
    def setup(self) -> Setup:
        queries = [search_query(self.request(record), record.history) for record in self.selected]
        train = [record for record in self.corpus.records if record.split == "train"]
        train.sort(key=lambda record: record.sample_id)
        return Setup(self.corpus.catalog, queries, self.pose, self.seed, train)

    def request(self, record: Record) -> str:
        """The request of a selected record, as the method gets it."""
        return self._requests[record.sample_id]

    def problem(self, sample_id: str, epoch: int = 1) -> Problem:
        record = self.records[sample_id]
        return replace(self.pose(record, epoch), request=self.request(record))

    def pose(self, record: Record, epoch: int = 1) -> Problem:
        """With the clean request, since a method that is fitted learns from clean data."""
        catalog = self.corpus.catalog
        pool = candidate_pool(record, catalog, self.candidates, self.distractors, self.seed)
        # In a drawn pool, only the gold would have a definition of its own, which would give it away.
        own = {tool.tool_id: tool for tool in record.tools} if self.candidates == "sample" else {}
        return Problem(
            request=record.instruction,
            catalog=catalog,
            history=tuple(record.history),
            offered=None if pool is None else [own.get(tool_id) or catalog[tool_id] for tool_id in pool],
            top_k=self.top_k,
            seed=stable_seed("method", self.seed, record.sample_id, epoch),
        )
