"""Putting a BFCL entry to a model."""

import json

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageUser
from inspect_ai.solver import Generate, Solver, TaskState, solver

from sage_bench.datasets.external.bfcl.dataset import MAX_STEPS, MULTI_TURN, BfclEntry, entries
from sage_bench.datasets.external.transcript import Reply
from sage_bench.datasets.records import Turn
from sage_bench.solvers.agents.toolbox import Mode
from sage_bench.solvers.external import prompts
from sage_bench.solvers.external.dialogue import Dialogue, open_dialogue
from sage_bench.solvers.trace import trace


@solver
def bfcl_solver(mode: Mode) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        entry = entries(state.metadata["category"])[str(state.sample_id)]
        with open_dialogue(state, mode) as dialogue:
            native = await dialogue.toolbox.is_native()
            own = [message.content for message in entry.question[0] if message.role == "system"]
            dialogue.instruct("" if native else prompts.BFCL, *own)
            if entry.category in MULTI_TURN:
                await _hold_turns(dialogue, entry)
                return state
            dialogue.offer(entry.offered(0))
            dialogue.begin_turn(*_messages(entry.question[0]))
            reply = await dialogue.ask()
            if entry.language and not native:
                _keep_as_source(reply)
        return state

    return solve


def _messages(turn: list[Turn]) -> list[ChatMessage]:
    kinds = {"user": ChatMessageUser, "assistant": ChatMessageAssistant}
    return [kinds[message.role](content=message.content) for message in turn if message.role in kinds]


def _keep_as_source(reply: Reply) -> None:
    """In a written call, `count=5` is as much Java or JavaScript source text as `count="5"`."""
    for call in reply.calls:
        call.arguments = {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in (call.arguments or {}).items()
        }


async def _hold_turns(dialogue: Dialogue, entry: BfclEntry) -> None:
    backends = entry.backends()
    for number, turn in enumerate(entry.question):
        dialogue.offer(entry.offered(number))
        dialogue.begin_turn(*_messages(turn) or [ChatMessageUser(content=prompts.BFCL_MORE_TOOLS)])
        for _ in range(MAX_STEPS + 1):
            reply = await dialogue.ask()
            if not reply.calls:
                break
            dialogue.hand_back([backends.run(call) for call in reply.calls])
        else:
            trace().note("step_limit_reached")
            return
