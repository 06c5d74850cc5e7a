"""The best retrieved tools are offered as real ones, parameters included, as production agents do."""

from pydantic import Field

from sage_bench.solvers import prompts
from sage_bench.solvers.agents.toolbox import Mode, Toolbox
from sage_bench.solvers.method import Method, Setup, Solve
from sage_bench.solvers.models.conversation import opening_messages
from sage_bench.solvers.models.workarounds.native_tools import MAX_NATIVE_TOOLS
from sage_bench.solvers.problem import Problem
from sage_bench.solvers.retrievers import RetrieverOption
from sage_bench.solvers.selection.rerank import retrieve
from sage_bench.solvers.trace import trace


class NativeSelection(Method):
    """The tools that the model calls come first. If it calls none, nothing is ranked: no tool would run."""

    retriever: RetrieverOption
    shortlist: int = Field(default=20, ge=1, le=MAX_NATIVE_TOOLS)
    mode: Mode = "auto"

    def max_model_calls(self, candidates: int) -> int:
        return 1

    def build(self, setup: Setup) -> Solve:
        index = self.retriever.prepare(setup)

        async def solve(problem: Problem) -> list[str]:
            shortlist, ranking = retrieve(index, problem, self.shortlist)
            toolbox = Toolbox(shortlist, self.mode)
            turn = await toolbox.turn(opening_messages(problem, prompts.SELECT_NATIVE), made=())
            called = [call.name for call in turn.calls if call.name in toolbox.tools]
            if len(called) < len(turn.calls):
                trace().note("unknown_tool_dropped")
            trace().unparsed |= not turn.calls and not turn.text
            return list(dict.fromkeys([*called, *ranking])) if called else []

        return solve
