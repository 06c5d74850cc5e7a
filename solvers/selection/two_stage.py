"""The two-stage retriever, with a language model as a further choice of second stage."""

from sage_bench.solvers.method import Setup, Solve
from sage_bench.solvers.retrievers import BM25, TwoStage
from sage_bench.solvers.selection.rerank import reranker


class TwoStageSelection(TwoStage):
    def max_model_calls(self, candidates: int) -> int:
        return int(self.rerank == "llm")

    def build(self, setup: Setup) -> Solve:
        if self.rerank == "llm":
            return reranker(BM25().prepare(setup), self.shortlist)
        return super().build(setup)
