"""A problem as chat messages."""

from collections.abc import Iterable

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageSystem, ChatMessageUser

from sage_bench.datasets.records import Turn
from sage_bench.solvers import prompts
from sage_bench.solvers.problem import Problem


def opening_messages(problem: Problem, instructions: str) -> list[ChatMessage]:
    """One system message, the conversation so far, and the request."""
    system = [instructions, *(turn.content for turn in problem.history if turn.role == "system")]
    if problem.advice:
        system.append(prompts.advice(problem))
    turns = as_messages([*problem.history, Turn(role="user", content=problem.request)])
    return [ChatMessageSystem(content="\n\n".join(system)), *turns]


def as_messages(turns: Iterable[Turn]) -> list[ChatMessage]:
    """Without system turns, which belong at the start."""
    messages: list[ChatMessage] = []
    for turn in turns:
        if turn.role == "assistant":
            messages.append(ChatMessageAssistant(content=turn.content))
        elif turn.role == "user":
            messages.append(ChatMessageUser(content=turn.content))
        elif turn.role == "tool":
            # Providers accept a tool message only in answer to a structured call.
            messages.append(ChatMessageUser(content=prompts.tool_results([turn.content])))
    return messages
