"""Running a function of a problem as an Inspect solver."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from weakref import WeakKeyDictionary

import anyio
from inspect_ai.model import ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import LimitExceededError

from sage_bench.datasets.prediction import ANSWER_KEY, INTERRUPTED, TRACE_KEY, Answer, Trace
from sage_bench.datasets.text import request_hash
from sage_bench.errors import UserError
from sage_bench.solvers.depth import measure_depth, whole_ranking
from sage_bench.solvers.method import Method, Solve
from sage_bench.solvers.models.checkpoint import training_requests
from sage_bench.solvers.posing import Bench
from sage_bench.solvers.problem import Problem
from sage_bench.solvers.prompts import answer_text
from sage_bench.solvers.trace import trace, tracing

_bench: ContextVar[Bench] = ContextVar("bench")


@solver
def pose_problem(bench: Bench) -> Solver:
    """A task's setup step. It lets any solver reach its problem, without the catalogue entering the log."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        _bench.set(bench)
        return state

    return solve


def current_bench() -> Bench:
    if (bench := _bench.get(None)) is None:
        raise UserError("This solver runs only in the tasks tool_selection, timing, planning and agent.")
    return bench


@contextmanager
def recording(state: TaskState) -> Iterator[Trace]:
    """Trace the block, and leave the trace for the scorer even if one of Inspect's limits ends it."""
    with tracing() as record:
        try:
            yield record
        except LimitExceededError:
            record.note("budget_reached")
            raise
        except anyio.get_cancelled_exc_class():
            record.note(INTERRUPTED)
            raise
        finally:
            state.store.set(TRACE_KEY, record.model_dump(exclude_defaults=True))


def was_trained_on(bench: Bench, state: TaskState, trace: Trace) -> bool:
    """Whether the method, or the checkpoint that it asked, learnt from this sample's request."""
    request = request_hash(bench.records[str(state.sample_id)].instruction)
    return request in bench.setup.fitted_on or (trace.model_calls > 0 and request in training_requests())


def as_solver(method: Callable[[Problem], Answer | Awaitable[Answer]]) -> Solver:
    """A solver from a function, plain or async, that returns a ranking, a plan or a timing decision."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        bench = current_bench()
        problem = bench.problem(str(state.sample_id), state.epoch)
        with recording(state) as record:
            result = method(problem)
            given = await result if inspect.isawaitable(result) else result
            answer = _checked(given, problem, bench)
            if bench.measures_depth and isinstance(answer, list):
                whole = whole_ranking(given if isinstance(given, list) else answer)
                gold = bench.records[str(state.sample_id)].accepted_tools
                measure_depth([i for i in whole if problem.candidate(i)], gold, bench.tool_tokens, record)
            record.train_overlap = was_trained_on(bench, state, record)
        state.store.set(ANSWER_KEY, answer)
        state.output = ModelOutput.from_content(
            str(state.model), "null" if answer is None else answer_text(answer)
        )
        state.messages.append(state.output.message)
        return state

    return solve


def method_solver(choose: Callable[[Bench], Method]) -> Solver:
    """Builds its method on the first sample, so that a solver which `--solver` replaces costs nothing."""
    built: WeakKeyDictionary[Bench, Solver] = WeakKeyDictionary()

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        bench = current_bench()
        if bench not in built:
            built[bench] = as_solver(_built(choose(bench), bench))
        return await built[bench](state, generate)

    return solve


def _built(method: Method, bench: Bench) -> Solve:
    bench.pool_size = method.pool_size
    solve, asks_model = method.build(bench.setup), method.max_model_calls(len(bench.corpus.catalog)) > 0

    def marked(problem: Problem) -> Awaitable[Answer]:
        trace().has_ceiling = asks_model
        return solve(problem)

    return marked


def _checked(answer: object, problem: Problem, bench: Bench) -> Answer:
    if bench.corpus.challenge == "timing":
        if answer not in (True, False, None):
            raise UserError(f"A timing method returns True, False or None, not {answer!r}.")
        return None if answer is None else bool(answer)
    ids = list(answer) if isinstance(answer, Iterable) and not isinstance(answer, str) else None
    if ids is None or not all(isinstance(tool_id, str) for tool_id in ids):
        raise UserError(f"A {bench.corpus.challenge} method returns a list of tool ids, not {answer!r}.")
    if bench.corpus.challenge == "planning":
        return ids
    ranking = list(dict.fromkeys(ids))[: problem.depth]
    if strangers := [tool_id for tool_id in ranking if problem.candidate(tool_id) is None]:
        raise UserError(f"The method ranked {strangers[0]!r}, which is not among the sample's candidates.")
    return ranking
