"""Which of an agent's calls does which gold step."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

from sage_bench.datasets.records import PlanStep, reference
from sage_bench.datasets.schemas.arguments import differing_argument, has_trusted_schema
from sage_bench.datasets.schemas.mentions import mentions
from sage_bench.datasets.tool import FREE_TEXT, Tool
from sage_bench.datasets.worlds.gold_calls import references, resolved
from sage_bench.datasets.worlds.simulator import Outcome
from sage_bench.errors import UserError

Matching = dict[int, int]
"""From the ids of gold steps to the positions of their calls."""

MAX_MATCHINGS = 2000
"""Ways of matching that are followed at once. Only many steps that nothing tells apart come near it."""


def wrong_input(
    step: PlanStep, usual: Tool, tool: Tool, given: Mapping[str, Any], done: Mapping[int, Outcome]
) -> str | None:
    """The input by which a call of `tool`, the step's `usual` one or an alternative, fails to do it."""
    if step.arguments is None or not has_trusted_schema(tool):
        return None
    gold = resolved(step.arguments, done)
    for name, value in step.arguments.items():
        if (source := reference(value)) and source[0] in done and source[1] not in done[source[0]].output:
            # An alternative did the earlier step, and has its own names for its outputs.
            outputs = list(done[source[0]].output.values())
            gold[name] = next((o for o in outputs if mentions(str(given.get(name)), o)), outputs[0])
    texts = [parameter.name for parameter in tool.inputs if parameter.format == FREE_TEXT]
    written = "\n".join(str(given[name]) for name in texts if name in given)
    # An alternative may have its own name for the text.
    lacking = step.arguments.keys() - {parameter.name for parameter in tool.inputs}
    renamed = [p.name for p in usual.inputs if p.format == FREE_TEXT and p.name in lacking] if texts else []
    for name in (*texts, *renamed):
        for step_id, output in references(step.arguments.get(name)):
            value = done[step_id].output.get(output, gold[name]) if step_id in done else None
            if not mentions(written, value):
                return f"{name}, which lacks the {output} from step {step_id}"
    if tool.tool_id != step.tool_id:
        shared = [p for p in tool.inputs if p.name in gold and gold[p.name] in (p.enum or [gold[p.name]])]
        tool = tool.model_copy(update={"inputs": shared})
        given, gold = ({p.name: each.get(p.name) for p in shared} for each in (given, gold))
    return differing_argument(tool, given, gold)


class Matcher:
    """`tool_of` gives the definition of a tool that meets one of the steps' needs."""

    def __init__(
        self, steps: Sequence[PlanStep], outcomes: Sequence[Outcome], tool_of: Callable[[str], Tool]
    ) -> None:
        self._steps, self._outcomes, self._tool_of = steps, outcomes, tool_of
        self._sources = {step.step_id: _sources_of(step) for step in steps}
        self._feeders = set().union(*self._sources.values())
        self._kinds = {step.step_id: self._kind_of(step) for step in steps}
        self._wrong: dict[Hashable, str | None] = {}

    def in_any_order(self) -> "Matcher":
        """A matcher for which a step waits only for the outputs that it uses."""
        steps = [s.model_copy(update={"depends_on": self._sources[s.step_id]}) for s in self._steps]
        return Matcher(steps, self._outcomes, self._tool_of)

    def best(self) -> Matching:
        """As many steps as can be matched; among equals, as many writes."""
        matchings: list[Matching] = [{}]
        was_cut = False
        for at, outcome in enumerate(self._outcomes):
            if outcome.succeeded:
                grown = [each for matching in matchings for each in self._continuations(matching, at)]
                distinct: dict[Hashable, Matching] = {}
                for each in grown:
                    distinct.setdefault(self._prospects(each), each)
                matchings = sorted(distinct.values(), key=self._merit, reverse=True)
                was_cut |= len(matchings) > MAX_MATCHINGS
                del matchings[MAX_MATCHINGS:]
        if was_cut and len(matchings[0]) < len(self._steps):
            raise UserError(
                f"This sample cannot be judged: the calls fit its steps in more than {MAX_MATCHINGS:,} ways. "
                "Give the gold steps arguments that tell them apart."
            )
        return matchings[0]

    def ready(self, matching: Matching, at: int) -> list[PlanStep]:
        """The unmatched steps whose dependencies were all met before position `at`."""
        return [
            step
            for step in self._steps
            if step.step_id not in matching and all(matching.get(n, at) < at for n in step.depends_on)
        ]

    def wrong_input(self, step: PlanStep, at: int, matching: Matching) -> str | None:
        sources = {i: matching[i] for i in self._sources[step.step_id] if i in matching}
        key = (step.step_id, at, *sources.items())
        if key not in self._wrong:
            call, done = self._outcomes[at], {i: self._outcomes[place] for i, place in sources.items()}
            usual, tool = self._tool_of(step.tool_id), self._tool_of(call.tool_id)
            self._wrong[key] = wrong_input(step, usual, tool, call.arguments, done)
        return self._wrong[key]

    def _continuations(self, matching: Matching, at: int) -> Iterable[Matching]:
        fitting = {
            self._kinds[step.step_id]: step
            for step in reversed(self.ready(matching, at))
            if self._outcomes[at].tool_id in step.need and self.wrong_input(step, at, matching) is None
        }.values()
        yield from (matching | {step.step_id: at} for step in reversed(fitting))
        # To pass a fitting call over pays only where a later one may give other outputs, or be a write.
        if all(step.step_id in self._feeders or step.alternatives for step in fitting):
            yield matching

    def _kind_of(self, step: PlanStep) -> Hashable:
        """Steps of one kind can swap places, so only the first that is free need be tried."""
        if step.step_id in self._feeders:
            return step.step_id
        followers = [other.step_id for other in self._steps if step.step_id in other.depends_on]
        return repr((step.need, step.arguments, sorted(step.depends_on), followers))

    def _prospects(self, matching: Matching) -> Hashable:
        """All of a matching that the calls after it, or the verdict, can depend on."""
        awaited = {i for step, sources in self._sources.items() if step not in matching for i in sources}
        outputs = {(i, repr(self._outcomes[matching[i]].output)) for i in awaited if i in matching}
        return frozenset(matching), frozenset(outputs), self._merit(matching)

    def _merit(self, matching: Matching) -> tuple[int, int]:
        tools = (self._tool_of(self._outcomes[at].tool_id) for at in matching.values())
        return len(matching), sum(tool.effect == "write" for tool in tools)


def _sources_of(step: PlanStep) -> list[int]:
    return sorted({step_id for step_id, _ in references(step.arguments)})
