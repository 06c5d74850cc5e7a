"""How far down a ranking the gold lies, and what the tools above it cost to show."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate

from sage_bench.datasets.prediction import COSTED_DEPTHS, Trace


class Ranking(list[str]):
    """The first tools of a longer ranking. `rest` is called only by a run that measures its depth."""

    def __init__(self, first: Iterable[str], rest: Callable[[], Iterable[str]]) -> None:
        super().__init__(first)
        self.rest = rest


def whole_ranking(answer: Sequence[str]) -> list[str]:
    rest = answer.rest() if answer and isinstance(answer, Ranking) else ()
    return list(dict.fromkeys([*answer, *rest]))


def measure_depth(
    ranking: Sequence[str], gold: Iterable[str], tokens: Mapping[str, int], trace: Trace
) -> None:
    """Called once the method has answered, so that a few numbers stand in the log for the whole ranking."""
    places = {tool_id: rank for rank, tool_id in enumerate(ranking, 1)}
    trace.gold_ranks = {tool_id: places[tool_id] for tool_id in gold if tool_id in places}
    totals = [0, *accumulate(tokens[tool_id] for tool_id in ranking)]
    trace.tokens_by_depth = [totals[k] for k in COSTED_DEPTHS if k < len(ranking)] + totals[-1:]
    trace.ranked = len(ranking)
