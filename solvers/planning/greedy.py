"""At each step, the tool that best matches what is left of the request."""

from itertools import chain

from pydantic import Field, PositiveInt

from sage_bench.datasets.text import content_terms, tokenize
from sage_bench.routing.index import Index
from sage_bench.solvers.method import Method, Setup, Solve
from sage_bench.solvers.problem import Problem
from sage_bench.solvers.retrievers import RetrieverOption


class Greedy(Method):
    """It stops when the best match scores under `stop_ratio` of the first."""

    retriever: RetrieverOption
    max_steps: PositiveInt = 12
    stop_ratio: float = Field(default=0.4, ge=0, le=1)

    def build(self, setup: Setup) -> Solve:
        index = self.retriever.prepare(setup)

        async def solve(problem: Problem) -> list[str]:
            return self._plan(index, problem)

        return solve

    def _plan(self, index: Index, problem: Problem) -> list[str]:
        # Chinese has no spaces to split at.
        pieces = ([piece] if piece.isascii() else tokenize(piece) for piece in problem.request.split())
        uncovered = dict(enumerate(chain.from_iterable(pieces)))
        mentioned_at: dict[str, float] = {}
        first_score = None
        while uncovered and len(mentioned_at) < min(self.max_steps, len(problem.tools)):
            hits = index.search(" ".join(uncovered.values()), len(mentioned_at) + 1, problem.mask)
            best = next(hit for hit in hits if hit.tool_id not in mentioned_at)
            terms = set(content_terms(problem.catalog[best.tool_id].text))
            covered = [place for place, word in uncovered.items() if terms.intersection(tokenize(word))]
            if first_score is None:
                first_score = best.score
            elif not covered or best.score < self.stop_ratio * first_score:
                break
            # Its longest word says best where the request mentions the tool.
            mentioned_at[best.tool_id] = max(covered, key=lambda place: len(uncovered[place]), default=0)
            uncovered = {place: word for place, word in uncovered.items() if place not in covered}
        return sorted(mentioned_at, key=mentioned_at.__getitem__)
