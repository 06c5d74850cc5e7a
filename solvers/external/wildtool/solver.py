"""Putting one task of a WildToolBench dialogue to a model.

No tool runs. The gold graph plays the tools and the user, so the model learns of a node only by reaching it.
"""

from collections.abc import Sequence

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool, ChatMessageUser
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolCall

from sage_bench.datasets.external.functions import result_text
from sage_bench.datasets.external.transcript import Reply
from sage_bench.datasets.external.wildtool.dialogues import DialogueTask, Exchange, Node
from sage_bench.datasets.external.wildtool.walk import Walk, shortest_path
from sage_bench.datasets.readers.formats.call_syntax import write_call_list
from sage_bench.datasets.records import Call, Turn
from sage_bench.solvers.agents.toolbox import Mode
from sage_bench.solvers.external import prompts
from sage_bench.solvers.external.dialogue import Dialogue, recorded
from sage_bench.solvers.models.workarounds.native_tools import Aliases
from sage_bench.solvers.prompts import tool_results


@solver
def wildtool_solver(mode: Mode) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        task = DialogueTask.model_validate(state.metadata["task"])
        with recorded(_GoldGraph(state, mode, task.nodes)) as dialogue:
            dialogue.offer(task.functions)
            dialogue.instruct(task.date and prompts.WILDTOOL.format(date=task.date))
            names = Aliases(dialogue.toolbox.tools) if await dialogue.toolbox.is_native() else None
            history: list[ChatMessage] = []
            for exchange in task.earlier:
                _replay(exchange, names, history)
            dialogue.begin_turn(*history, ChatMessageUser(content=task.request))
            await dialogue.hold()
        return state

    return solve


class _GoldGraph(Dialogue):
    """A reply that is no step of the graph ends the task, and so does a call that is rejected."""

    def __init__(self, state: TaskState, mode: Mode, nodes: Sequence[Node]) -> None:
        super().__init__(state, mode, "en")
        self._walk = Walk(nodes)
        self._step: list[Node] = []
        self._calls: list[Call] = []

    def goes_on(self, reply: Reply) -> bool:
        self._step = [self._walk.nodes[index] for index in self._walk.take(reply)]
        self._calls = list(reply.calls)
        return bool(self._step) and not self._walk.finished

    def result_of(self, call: Call) -> str:
        node = next(node for made, node in zip(self._calls, self._step, strict=True) if made is call)
        return result_text(node.observation)

    def refuse(self, call: Call, reason: str) -> str:
        self.finished = True
        return super().refuse(call, reason)

    async def user_turn(self, said: str) -> Sequence[Turn]:
        return [Turn(role="user", content=self._step[0].user_input or "")]


def _replay(exchange: Exchange, names: Aliases | None, history: list[ChatMessage]) -> None:
    """Add an earlier task as gold solves it, so that a mistake never carries over."""
    history.append(ChatMessageUser(content=exchange.request))
    for step in shortest_path(exchange.nodes):
        nodes = [exchange.nodes[index] for index in step]
        if nodes[0].is_text:
            history.append(ChatMessageAssistant(content=result_text(nodes[0].observation)))
            if nodes[0].user_input:
                history.append(ChatMessageUser(content=nodes[0].user_input))
        else:
            history += _native_step(nodes, names, len(history)) if names else _written_step(nodes)


def _native_step(nodes: list[Node], names: Aliases, start: int) -> list[ChatMessage]:
    names.add(node.action.name for node in nodes)
    # Mistral wants nine letters or digits for an id.
    calls = [
        ToolCall(f"call{start + number:05}", names.legal[node.action.name], node.action.arguments)
        for number, node in enumerate(nodes)
    ]
    results = [
        ChatMessageTool(content=result_text(node.observation), tool_call_id=call.id, function=call.function)
        for node, call in zip(nodes, calls, strict=True)
    ]
    return [ChatMessageAssistant(content="", tool_calls=calls), *results]


def _written_step(nodes: list[Node]) -> list[ChatMessage]:
    calls = [Call(tool_id=node.action.name, arguments=node.action.arguments) for node in nodes]
    return [
        ChatMessageAssistant(content=write_call_list(calls)),
        ChatMessageUser(content=tool_results(result_text(node.observation) for node in nodes)),
    ]
