"""One conversation with the model under test, recorded for the scorer as it goes."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser, ModelOutput
from inspect_ai.solver import TaskState

from sage_bench.datasets.external.functions import Function, as_tools
from sage_bench.datasets.external.transcript import TRANSCRIPT_KEY, Reply, Transcript
from sage_bench.datasets.records import Call
from sage_bench.datasets.tool import Tool
from sage_bench.datasets.worlds.environment import Environment
from sage_bench.solvers.agents.execution import store_snapshot
from sage_bench.solvers.agents.loop import Conversation, play
from sage_bench.solvers.agents.toolbox import Mode, Toolbox
from sage_bench.solvers.as_inspect import recording
from sage_bench.solvers.external import prompts
from sage_bench.solvers.trace import trace

D = TypeVar("D", bound="Dialogue")


class Dialogue(Environment):
    """A benchmark's environment. On its own it takes one reply, and runs no call.

    In prompt mode the tools are listed as the benchmark writes them, and calls are Python-style lists.
    """

    def __init__(self, state: TaskState, mode: Mode, language: str) -> None:
        self.state = state
        self.toolbox = Toolbox(mode=mode, in_prompt=self._listing)
        self.transcript = Transcript(turns=[])
        self._language = language
        self._functions: dict[str, Function] = {}
        self._waiting: list[Call] = []
        state.messages = []

    def offer(self, functions: Iterable[Function]) -> None:
        new = [function for function in functions if function["name"] not in self._functions]
        self._functions |= {function["name"]: function for function in reversed(new)}
        self.toolbox.add(as_tools(new))

    def instruct(self, *paragraphs: str) -> None:
        if text := "\n\n".join(filter(None, map(str.strip, paragraphs))):
            self.state.messages.append(ChatMessageSystem(content=text))

    def begin_turn(self, *messages: ChatMessage) -> None:
        self.state.messages.extend(messages)
        self.transcript.turns.append([])

    def tools(self) -> Sequence[Tool]:
        return list(self.toolbox.tools.values())

    def hear(self, reply: Reply) -> bool:
        self.transcript.turns[-1].append(reply)
        goes_on = self.goes_on(reply)
        self._waiting = list(reply.calls) if goes_on else []
        return goes_on

    def goes_on(self, reply: Reply) -> bool:
        return False

    def call(self, call: Call) -> str:
        self._waiting = [each for each in self._waiting if each is not call]
        return self.result_of(call)

    def result_of(self, call: Call) -> str:
        return self.refuse(call, "No tool runs in this sample.")

    def refuse(self, call: Call, reason: str) -> str:
        self._withdraw(call, reason)
        trace().note("call_rejected")
        return super().refuse(call, reason)

    def _withdraw(self, call: Call, reason: str) -> None:
        """The scorer replays the transcript, so a call that never ran must leave it."""
        reply = self.transcript.replies[-1]
        self._waiting = [each for each in self._waiting if each is not call]
        reply.calls, reply.text = [each for each in reply.calls if each is not call], reason

    @property
    def runs_beside_broken_calls(self) -> bool:
        return False

    def snapshot(self) -> dict[str, Any]:
        return {TRANSCRIPT_KEY: self.transcript.model_dump(exclude_defaults=True)}

    async def hold(self) -> None:
        try:
            await play(self.state, self, self.toolbox, self.state.messages)
        finally:
            for call in self._waiting:
                self._withdraw(call, "The sample ended before the call ran.")

    async def ask(self) -> Reply:
        """One step of `hold`, for callers that take the steps themselves, as are `hand_back` and `say`."""
        self._stepped = Conversation(self, self.toolbox, self.state.messages)
        self.transcript.turns[-1].append(await self._stepped.ask())
        assert self._stepped.last
        self.state.output = ModelOutput.from_message(self._stepped.last.message)
        return self.transcript.replies[-1]

    def hand_back(self, results: Sequence[str]) -> None:
        self._stepped.hand_back(results)

    def say(self, text: str) -> None:
        self.state.messages.append(ChatMessageUser(content=text))

    def _listing(self, tools: Iterable[Tool]) -> str:
        lines = (json.dumps(self._functions[tool.tool_id], ensure_ascii=False) for tool in tools)
        return prompts.CALL_LIST[self._language].format(tools="\n".join(lines) or "[]")


@contextmanager
def recorded(dialogue: D) -> Iterator[D]:
    """The transcript reaches the scorer even if one of Inspect's limits ends the block."""
    with recording(dialogue.state):
        try:
            yield dialogue
        finally:
            store_snapshot(dialogue.state, dialogue)


def open_dialogue(state: TaskState, mode: Mode, language: str = "en") -> AbstractContextManager[Dialogue]:
    return recorded(Dialogue(state, mode, language))
