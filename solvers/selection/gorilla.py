"""An embedding shortlist, from which the model chooses, after Gorilla (Patil et al., 2023)."""

from pydantic import PositiveInt

from sage_bench.solvers.method import Setup, Solve
from sage_bench.solvers.retrievers import Embedding
from sage_bench.solvers.selection.rerank import reranker


class Gorilla(Embedding):
    shortlist: PositiveInt = 20

    def max_model_calls(self, candidates: int) -> int:
        return 1

    def build(self, setup: Setup) -> Solve:
        return reranker(self.prepare(setup), self.shortlist)
