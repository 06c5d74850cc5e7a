"""An embedding shortlist, from which the model chooses, after Gorilla (Patil et al., 2023)."""

from typing import Self

from pydantic import PositiveInt, model_validator

from sage_bench.solvers.method import Setup, Solve
from sage_bench.solvers.retrievers import Embedding, OptionalRetriever
from sage_bench.solvers.selection.rerank import reranker


class Gorilla(Embedding):
    """A `retriever` takes the place of the embeddings, and so of their options."""

    shortlist: PositiveInt = 20
    retriever: OptionalRetriever = None

    @model_validator(mode="after")
    def _has_one_retriever(self) -> Self:
        if self.retriever and (stray := self.model_fields_set & Embedding.model_fields.keys()):
            raise ValueError(f"give `{min(stray)}` inside `retriever`")
        return self

    def max_model_calls(self, candidates: int) -> int:
        return 1

    def build(self, setup: Setup) -> Solve:
        return reranker((self.retriever or self).prepare(setup), self.shortlist)
