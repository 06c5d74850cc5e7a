"""The methods of each challenge by name, each also registered as an Inspect solver."""

from collections.abc import Callable, Mapping
from typing import Any

from inspect_ai.solver import Solver, solver

from sage_bench.datasets.records import Challenge
from sage_bench.errors import UserError, unknown_choice
from sage_bench.solvers.as_inspect import method_solver
from sage_bench.solvers.method import Method
from sage_bench.solvers.planning.graph.method import Graph
from sage_bench.solvers.planning.greedy import Greedy
from sage_bench.solvers.planning.hierarchical import Hierarchical
from sage_bench.solvers.planning.llm import LlmPlanner
from sage_bench.solvers.planning.random import RandomPlanner
from sage_bench.solvers.planning.react import React
from sage_bench.solvers.planning.tot import TreeOfThoughts
from sage_bench.solvers.retrievers import RETRIEVERS
from sage_bench.solvers.selection.adaptive import Adaptive
from sage_bench.solvers.selection.dfsdt import Dfsdt
from sage_bench.solvers.selection.gorilla import Gorilla
from sage_bench.solvers.selection.llm import LlmSelection
from sage_bench.solvers.selection.native import NativeSelection
from sage_bench.solvers.selection.random import RandomSelection
from sage_bench.solvers.selection.two_stage import TwoStageSelection
from sage_bench.solvers.timing.hybrid import HybridTiming
from sage_bench.solvers.timing.learned.method import Learned
from sage_bench.solvers.timing.llm import LlmTiming
from sage_bench.solvers.timing.majority import Majority
from sage_bench.solvers.timing.native import Native
from sage_bench.solvers.timing.random import RandomTiming
from sage_bench.solvers.timing.rule import RuleTiming

METHODS: dict[Challenge, dict[str, type[Method]]] = {
    "tool_selection": {
        "gorilla": Gorilla,
        **RETRIEVERS,
        "two_stage": TwoStageSelection,
        "llm": LlmSelection,
        "dfsdt": Dfsdt,
        "adaptive": Adaptive,
        "native": NativeSelection,
        "random": RandomSelection,
    },
    "timing": {
        "llm": LlmTiming,
        "rule": RuleTiming,
        "hybrid": HybridTiming,
        "native": Native,
        "learned": Learned,
        "majority": Majority,
        "random": RandomTiming,
    },
    "planning": {
        "llm": LlmPlanner,
        "greedy": Greedy,
        "hierarchical": Hierarchical,
        "react": React,
        "tot": TreeOfThoughts,
        "graph": Graph,
        "random": RandomPlanner,
    },
}


def choose_method(challenge: Challenge, name: str, options: Mapping[str, Any] | None = None) -> Method:
    """The method with its options checked. Nothing is loaded or fitted yet."""
    if name not in METHODS[challenge]:
        raise unknown_choice(f"{challenge} method", name, METHODS[challenge])
    if not isinstance(options, Mapping | None):
        raise UserError(f"options is a mapping, as in -T 'options={{name: value}}'; got {options!r}.")
    return METHODS[challenge][name].with_options(name, options or {})


def _registered(name: str) -> Callable[..., Solver]:
    """One solver serves all the challenges that have a method of this name."""

    def create(**options: Any) -> Solver:
        return method_solver(lambda bench: choose_method(bench.corpus.challenge, name, options))

    return solver(name=name)(create)


SOLVERS = {name: _registered(name) for methods in METHODS.values() for name in methods}
