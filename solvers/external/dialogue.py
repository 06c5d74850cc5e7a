"""One conversation with the model under test, recorded for the scorer as it goes."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser, ModelOutput
from inspect_ai.solver import TaskState

from sage_bench.datasets.external.functions import Function, as_tools
from sage_bench.datasets.external.transcript import TRANSCRIPT_KEY, Reply, Transcript
from sage_bench.datasets.readers.formats.call_syntax import MAX_DEPTH
from sage_bench.datasets.records import Call
from sage_bench.datasets.tool import Tool
from sage_bench.solvers.agents.toolbox import Mode, Toolbox
from sage_bench.solvers.as_inspect import recording
from sage_bench.solvers.external import prompts
from sage_bench.solvers.parsing.tool_calls import AttemptedCall


class Dialogue:
    """In prompt mode the tools are listed as the benchmark writes them, and calls are Python-style lists."""

    def __init__(self, state: TaskState, mode: Mode, language: str) -> None:
        self.state = state
        self.toolbox = Toolbox(mode=mode, in_prompt=self._listing)
        self.transcript = Transcript(turns=[])
        self._language = language
        self._functions: dict[str, Function] = {}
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

    def say(self, text: str) -> None:
        self.state.messages.append(ChatMessageUser(content=text))

    async def ask(self) -> Reply:
        self._last = await self.toolbox.turn(self.state.messages)
        reply = as_reply(self._last.text, self._last.calls)
        self.transcript.turns[-1].append(reply)
        self.state.output = ModelOutput.from_message(self._last.message)
        self.state.messages.append(self._last.message)
        if reply.broken and self._last.message.tool_calls:
            # Providers want a result for every structured call, even a broken one.
            self.hand_back([prompts.UNREADABLE_CALL] * len(self._last.message.tool_calls))
        return reply

    def hand_back(self, results: Sequence[str]) -> None:
        """The results of the last reply's calls."""
        self.state.messages.extend(self._last.results(results))

    def _listing(self, tools: Iterable[Tool]) -> str:
        lines = (json.dumps(self._functions[tool.tool_id], ensure_ascii=False) for tool in tools)
        return prompts.CALL_LIST[self._language].format(tools="\n".join(lines) or "[]")


@contextmanager
def open_dialogue(state: TaskState, mode: Mode, language: str = "en") -> Iterator[Dialogue]:
    """The transcript reaches the scorer even if one of Inspect's limits ends the block."""
    dialogue = Dialogue(state, mode, language)
    with recording(state):
        try:
            yield dialogue
        finally:
            state.store.set(TRANSCRIPT_KEY, dialogue.transcript.model_dump(exclude_defaults=True))


def as_reply(text: str, attempted: Sequence[AttemptedCall]) -> Reply:
    if any(call.error or not call.name or _too_deep(call.arguments) for call in attempted):
        return Reply(text=text, broken=True)
    calls = [
        Call(
            tool_id=call.name,
            arguments=call.arguments,
            metadata={"positional": call.positional} if call.positional else {},
        )
        for call in attempted
    ]
    return Reply(text=text, calls=calls)


def _too_deep(value: Any, depth: int = 0) -> bool:
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth > MAX_DEPTH + 1 or any(_too_deep(member, depth + 1) for member in members)
