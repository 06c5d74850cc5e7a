"""A model calling simulated tools, turn by turn, until it replies in words or runs out of budget."""

from dataclasses import dataclass, field

from inspect_ai.model import ChatMessage

from sage_bench.datasets.schemas.arguments import argument_error
from sage_bench.datasets.worlds.episode import Episode
from sage_bench.datasets.worlds.simulator import FailureRate, Simulator
from sage_bench.routing.index import Index
from sage_bench.solvers import prompts
from sage_bench.solvers.agents.budget import Budget
from sage_bench.solvers.agents.search import SEARCH_TOOL, search_result
from sage_bench.solvers.agents.toolbox import Mode, Toolbox
from sage_bench.solvers.models.conversation import opening_messages
from sage_bench.solvers.models.workarounds.failures import ContextOverflow
from sage_bench.solvers.parsing.tool_calls import AttemptedCall
from sage_bench.solvers.problem import Problem
from sage_bench.solvers.trace import trace


@dataclass
class ToolLoop:
    """With an `index` the model starts with `search_tools` alone; without, with all the candidates."""

    problem: Problem
    instructions: str
    budget: Budget
    mode: Mode = "auto"
    index: Index | None = None
    results_per_search: int = 5
    failure_rate: FailureRate = 0
    episode: Episode = field(default_factory=Episode)

    def __post_init__(self) -> None:
        problem = self.problem
        conditions = [self.budget.told(), prompts.UNRELIABLE if self.failure_rate else prompts.SIMULATED]
        self.messages: list[ChatMessage] = opening_messages(
            problem, "\n".join([self.instructions, *conditions])
        )
        self._simulator = Simulator(problem.catalog, problem.context, problem.seed, self.failure_rate)
        self._toolbox = Toolbox(problem.tools if self.index is None else [SEARCH_TOOL], self.mode)
        self._tokens_before = trace().tokens

    async def run(self) -> Episode:
        while True:
            try:
                reply = await self._toolbox.turn(self.messages, self.episode.outcomes)
            except ContextOverflow:
                if not self.episode.calls:
                    raise
                # The model filled its own context, which is one more budget.
                trace().note("context_full")
                return self._out_of_budget()
            self.messages.append(reply.message)
            if self._exceeds_budget(further_calls=0):
                return self._out_of_budget()
            if not reply.calls:
                self.episode.reply = reply.text
                trace().unparsed |= not reply.text and not self.episode.calls
                return self.episode
            observations = []
            for call in reply.calls:
                if self._exceeds_budget(further_calls=1):
                    return self._out_of_budget()
                observations.append(self._execute(call))
            self.messages += reply.results(observations)
            if self._exceeds_budget(further_calls=0):
                return self._out_of_budget()

    def _exceeds_budget(self, further_calls: int) -> bool:
        tokens = trace().tokens - self._tokens_before
        return self.budget.exceeded(self.episode.calls + further_calls, tokens, self.episode.latency_ms)

    def _out_of_budget(self) -> Episode:
        trace().note("budget_reached")
        return self.episode

    def _execute(self, call: AttemptedCall) -> str:
        tool = self._toolbox.tools.get(call.name)
        if self.index is not None and tool is SEARCH_TOOL:
            self.episode.searches += 1
            error = call.error or argument_error(SEARCH_TOOL, call.arguments)
            return f"Error: {error}" if error else self._search(self.index, call.arguments["query"])
        if call.error or tool is None:
            reason = call.error or f"No tool named {call.name!r} is on offer."
            outcome = self._simulator.refuse(call.name, call.arguments, reason)
        else:
            outcome = self._simulator.call(tool, call.arguments)
        self.episode.outcomes.append(outcome)
        if self.budget.latency_ms:
            return f"{outcome.observation}\nThis took {outcome.latency_ms:g} ms."
        return outcome.observation

    def _search(self, index: Index, query: str) -> str:
        hits = index.search(query, self.results_per_search, self.problem.mask)
        found = self.problem.candidates(hit.tool_id for hit in hits if hit.tool_id != SEARCH_TOOL.tool_id)
        self._toolbox.add([*found, SEARCH_TOOL])
        self.episode.shown += [tool.tool_id for tool in found if tool.tool_id not in self.episode.shown]
        return search_result(map(self._toolbox.as_offered, found))
