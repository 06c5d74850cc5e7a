"""Offer tools and see whether the model calls one, as in BFCL's relevance tests (Patil et al., 2025)."""

from functools import cache, partial

from pydantic import PositiveInt

from sage_bench.errors import UserError
from sage_bench.solvers import prompts
from sage_bench.solvers.agents.toolbox import Mode, Toolbox
from sage_bench.solvers.method import Method, Setup, Solve
from sage_bench.solvers.models.conversation import opening_messages
from sage_bench.solvers.problem import Problem
from sage_bench.solvers.retrievers import BM25, OptionalRetriever
from sage_bench.solvers.trace import trace


class Native(Method):
    """A sample with no tools of its own gets the task's pool, or the `shortlist` best of a `retriever`."""

    retriever: OptionalRetriever = None
    shortlist: PositiveInt = 10
    mode: Mode = "auto"

    @property
    def pool_size(self) -> int | None:
        return None if self.retriever else self.shortlist

    def max_model_calls(self, candidates: int) -> int:
        return 1

    def build(self, setup: Setup) -> Solve:
        if not setup.catalog:
            raise UserError("native needs tools to offer, and this source has none. Give a `catalog`.")
        # Outside a task there is no pool, and the keywords stand in for it.
        index = cache(partial((self.retriever or BM25()).prepare, setup))

        async def solve(problem: Problem) -> bool | None:
            tools = problem.offered
            if tools is None:
                tools = problem.candidates(index().ranking(problem, self.shortlist))
            toolbox = Toolbox(tools, self.mode)
            trace().show(await toolbox.visible())
            trace().called = []
            reply = await toolbox.turn(opening_messages(problem, prompts.TIMING_NATIVE), made=())
            trace().called = [call.name for call in reply.calls if call.name in toolbox.tools]
            if not reply.calls and not reply.text:
                trace().unparsed = True
                return None
            return bool(reply.calls)

        return solve
