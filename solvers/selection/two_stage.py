"""The two-stage retriever, with a language model as a further choice of second stage."""

from typing import Self

from pydantic import model_validator

from sage_bench.solvers.method import Setup, Solve
from sage_bench.solvers.retrievers import BM25, OptionalRetriever, TwoStage
from sage_bench.solvers.selection.rerank import reranker


class TwoStageSelection(TwoStage):
    """`retriever` makes the shortlist for `rerank: llm`."""

    retriever: OptionalRetriever = None

    @model_validator(mode="after")
    def _retriever_serves_a_model(self) -> Self:
        if self.retriever and self.rerank != "llm":
            raise ValueError("`retriever` needs `rerank: llm`")
        return self

    def max_model_calls(self, candidates: int) -> int:
        return int(self.rerank == "llm")

    def build(self, setup: Setup) -> Solve:
        if self.rerank == "llm":
            return reranker((self.retriever or BM25()).prepare(setup), self.shortlist)
        return super().build(setup)
