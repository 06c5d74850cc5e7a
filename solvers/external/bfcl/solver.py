"""Putting a BFCL entry to a model."""

import json
from collections.abc import Sequence

from inspect_ai.solver import Generate, Solver, TaskState, solver

from sage_bench.datasets.external.bfcl.dataset import MAX_STEPS, MULTI_TURN, BfclEntry, entries
from sage_bench.datasets.external.transcript import Reply
from sage_bench.datasets.records import Call, Turn
from sage_bench.solvers.agents.toolbox import Mode
from sage_bench.solvers.external import prompts
from sage_bench.solvers.external.dialogue import Dialogue, recorded
from sage_bench.solvers.models.conversation import as_messages
from sage_bench.solvers.trace import trace


@solver
def bfcl_solver(mode: Mode) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        entry = entries(state.metadata["category"])[str(state.sample_id)]
        is_multi_turn = entry.category in MULTI_TURN
        with recorded(
            _Turns(state, mode, entry) if is_multi_turn else Dialogue(state, mode, "en")
        ) as dialogue:
            native = await dialogue.toolbox.is_native()
            own = [message.content for message in entry.question[0] if message.role == "system"]
            dialogue.instruct("" if native else prompts.BFCL, *own)
            dialogue.offer(entry.offered(0))
            dialogue.begin_turn(*as_messages(entry.question[0]))
            await dialogue.hold()
            if entry.language and not native:
                _keep_as_source(dialogue.transcript.replies[0])
        return state

    return solve


def _keep_as_source(reply: Reply) -> None:
    """In a written call, `count=5` is as much Java or JavaScript source text as `count="5"`."""
    for call in reply.calls:
        call.arguments = {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in (call.arguments or {}).items()
        }


class _Turns(Dialogue):
    """A reply with no call ends a turn. A turn with no message only brings the tools that were withheld."""

    def __init__(self, state: TaskState, mode: Mode, entry: BfclEntry) -> None:
        super().__init__(state, mode, "en")
        self._entry, self._backends = entry, entry.backends()

    def goes_on(self, reply: Reply) -> bool:
        if reply.calls and len(self.transcript.turns[-1]) > MAX_STEPS:
            trace().note("step_limit_reached")
            self.finished = True
        return True

    def result_of(self, call: Call) -> str:
        return self._backends.run(call)

    async def user_turn(self, said: str) -> Sequence[Turn]:
        number = len(self.transcript.turns)
        if number == len(self._entry.question):
            return ()
        self.offer(self._entry.offered(number))
        self.begin_turn()
        return self._entry.question[number] or [Turn(role="user", content=prompts.BFCL_MORE_TOOLS)]
