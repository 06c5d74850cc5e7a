"""What the planners share: how they reach tools, and how they read a plan."""

from collections.abc import Sequence
from itertools import chain

from pydantic import PositiveInt

from sage_bench.datasets.tool import Tool
from sage_bench.routing.clauses import clauses
from sage_bench.routing.index import Index
from sage_bench.solvers.method import Method
from sage_bench.solvers.models.ask import ask
from sage_bench.solvers.parsing.predictions import read_tool_ids
from sage_bench.solvers.problem import Problem
from sage_bench.solvers.retrievers import RetrieverOption
from sage_bench.solvers.trace import trace


class ShortlistingPlanner(Method):
    """A model sees all the candidates if there are no more than `max_tools`, and else retrieved ones."""

    retriever: RetrieverOption
    max_tools: PositiveInt = 60

    def visible_tools(self, index: Index, problem: Problem, focus: str | None = None) -> Sequence[Tool]:
        """The request and each of its clauses take turns to add their next best tool."""
        if len(problem.tools) <= self.max_tools:
            return problem.tools
        trace().note("tools_retrieved")
        text = focus or problem.request
        rankings = [index.search(query, self.max_tools, problem.mask) for query in (text, *clauses(text))]
        merged = dict.fromkeys(hit.tool_id for hit in chain.from_iterable(zip(*rankings, strict=True)))
        shown = list(merged)[: self.max_tools]
        trace().show(shown)
        return problem.candidates(shown)


async def ask_for_steps(prompt: str, tools: Sequence[Tool]) -> list[str] | None:
    """Unknown ids stay in a plan, for the scorer to name."""
    return await ask(prompt, lambda text: read_tool_ids(text, {tool.tool_id for tool in tools}))
