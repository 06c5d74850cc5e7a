"""ReAct (Yao et al., 2022): a thought, a call and the simulator's observation, in turn."""

from pydantic import PositiveInt

from sage_bench.solvers import prompts
from sage_bench.solvers.agents.budget import Budget
from sage_bench.solvers.agents.simulated import ToolLoop
from sage_bench.solvers.agents.toolbox import Mode
from sage_bench.solvers.method import Setup, Solve
from sage_bench.solvers.planning.planner import ShortlistingPlanner
from sage_bench.solvers.problem import Problem
from sage_bench.solvers.trace import trace


class React(ShortlistingPlanner):
    """The plan is the calls that were accepted. Past `max_tools` candidates, the model searches for them."""

    max_calls: PositiveInt = 24
    mode: Mode = "auto"

    def max_model_calls(self, candidates: int) -> int:
        return self.max_calls + 1

    def build(self, setup: Setup) -> Solve:
        index = self.retriever.prepare(setup)

        async def solve(problem: Problem) -> list[str]:
            searching = len(problem.tools) > self.max_tools
            if searching:
                trace().note("tools_retrieved")
            budget = Budget(calls=self.max_calls)
            episode = await ToolLoop(
                problem, prompts.REACT, budget, self.mode, index if searching else None
            ).run()
            if searching:
                trace().show(episode.shown)
                trace().searches = (trace().searches or 0) + episode.searches
            return [outcome.tool_id for outcome in episode.outcomes if outcome.succeeded]

        return solve
