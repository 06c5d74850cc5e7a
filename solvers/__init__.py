"""Retrieval indexes and the methods of each challenge. Importing this does not import Inspect."""

from typing import TYPE_CHECKING

from sage_bench.solvers.problem import Problem
from sage_bench.solvers.retrievers import retriever

if TYPE_CHECKING:
    from inspect_ai.tool import ToolSource

__all__ = ["Problem", "retriever", "task_tools"]


def task_tools() -> "ToolSource":
    """The tools of the current sample of `agent` or `ladder`, for any Inspect agent."""
    from sage_bench.solvers.agents.own_agents import TaskTools

    return TaskTools()
