"""The wrappers by name, and the solver that puts one around a method."""

from collections.abc import Mapping
from typing import Any

from inspect_ai.solver import Solver, solver

from sage_bench.datasets.records import Challenge
from sage_bench.errors import UserError, unknown_choice
from sage_bench.solvers.as_inspect import method_solver
from sage_bench.solvers.method import Method
from sage_bench.solvers.registry import choose_method
from sage_bench.solvers.remedies.experience import Experience
from sage_bench.solvers.remedies.reflexion import Reflexion
from sage_bench.solvers.remedies.self_refine import SelfRefine
from sage_bench.solvers.remedies.wrapper import Wrapper

WRAPPERS: dict[str, type[Wrapper]] = {
    "self_refine": SelfRefine,
    "reflexion": Reflexion,
    "experience": Experience,
}

WrapperChoice = str | dict[str, Any] | None


def choose_wrapped(
    challenge: Challenge, method: str, options: Mapping[str, Any] | None, wrapper: WrapperChoice
) -> Method:
    """The method, inside the wrapper if one is given as a name or as a mapping of `name` and options."""
    inner = choose_method(challenge, method, options)
    if wrapper is None:
        return inner
    given = dict(wrapper) if isinstance(wrapper, Mapping) else {"name": wrapper}
    name = str(given.pop("name", ""))
    if name not in WRAPPERS:
        raise unknown_choice("wrapper", name, WRAPPERS)
    valid = [option for option in WRAPPERS[name].model_fields if option not in Wrapper.model_fields]
    for option in given:
        if option not in valid:
            raise unknown_choice(f"{name} option", option, valid)
    if not inner.max_model_calls(1):
        raise UserError(f"{name} advises a model, and the method {method} asks none.")
    return WRAPPERS[name].with_options(name, given | {"method": inner, "challenge": challenge})


@solver
def wrapped(method: str, options: Mapping[str, Any] | None, wrapper: WrapperChoice) -> Solver:
    """The solver of a task that is given a `wrapper`."""
    return method_solver(lambda bench: choose_wrapped(bench.corpus.challenge, method, options, wrapper))
