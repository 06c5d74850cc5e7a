"""Retrieval indexes and the methods of each challenge."""

from sage_bench.solvers.problem import Problem
from sage_bench.solvers.retrievers import retriever

__all__ = ["Problem", "retriever"]
