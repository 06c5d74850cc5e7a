"""Keywords and heuristics, with a confidence."""

import math
import re
from typing import NamedTuple

from sage_bench.datasets.text import content_terms
from sage_bench.solvers.method import Method, Setup, Solve
from sage_bench.solvers.problem import Problem

# Each cue adds its weight to the log-odds of calling. The weights are set by judgement, not fitted.
_CUES = {
    "live information": (
        1.5,
        r"\b(current(ly)?|latest|today|tonight|tomorrow|yesterday|right now|recent|live|upcoming|this week"
        r"|weather|forecast|prices?|news|status|availab\w+|near (me|by))\b|今天|明天|最新|现在|天气",
    ),
    "an action": (
        1.5,
        r"\b(search|find|fetch|look up|check|book|reserve|order|buy|send|schedule|cancel|create|delete|update"
        r"|download|upload|pay|transfer|track|set up|turn (on|off)|remind)\b|查询|搜索|预订|发送|帮我",
    ),
    "an identifier": (1.0, r"https?://|\w@\w|\b[a-z]{1,5}[-_]?\d{3,}\b"),
    "the user's own data": (0.5, r"\b(my|our)\b"),
    "knowledge": (
        -1.5,
        r"\b(explain|define|definition|why|difference between|mean(s|ing)?|in general|typical(ly)?|usually"
        r"|how (do|does|should)|who (was|invented|wrote))\b|为什么|解释",
    ),
    "writing or advice": (
        -1.5,
        r"\b(poem|joke|story|rewrite|reword|rephrase|advice|tips?|ideas?|should i)\b",
    ),
    "small talk": (-1.0, r"^\W*(hi|hello|thanks|thank you|bye)\W*$"),
}
_PRIOR = -0.75
_OFFERED_TOOL_FITS = 2.0
_MIN_SHARED_TERMS = 2


class Decision(NamedTuple):
    """`confidence` runs from 0.5, a guess, to 1."""

    call: bool
    confidence: float


def decide_by_rule(problem: Problem) -> Decision:
    if problem.offered is not None and not problem.offered:
        return Decision(False, 1.0)
    odds = _PRIOR + sum(
        weight for weight, cue in _CUES.values() if re.search(cue, problem.query, re.IGNORECASE)
    )
    if problem.offered:
        asked = set(content_terms(problem.query))
        shared = max(len(asked.intersection(content_terms(tool.text))) for tool in problem.offered)
        odds += _OFFERED_TOOL_FITS if shared >= _MIN_SHARED_TERMS else -_OFFERED_TOOL_FITS
    return Decision(odds > 0, 1 / (1 + math.exp(-abs(odds))))


class RuleTiming(Method):
    def build(self, setup: Setup) -> Solve:
        async def solve(problem: Problem) -> bool:
            return decide_by_rule(problem).call

        return solve
