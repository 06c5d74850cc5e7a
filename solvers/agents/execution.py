"""Running a call through Inspect, so that the log has its tool event and approvals apply."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from inspect_ai.model import ChatMessage, ChatMessageTool, execute_tools
from inspect_ai.tool import ToolCall, ToolDef, ToolParams

from sage_bench.datasets.records import Call
from sage_bench.datasets.worlds.environment import Environment

# The environment judges arguments, by the tool's own schema and not by what providers accept of it.
_ANY_ARGUMENTS = ToolParams(additionalProperties=True)


async def execute(
    environment: Environment,
    call: Call,
    messages: Sequence[ChatMessage],
    call_id: str | None = None,
    error: str | None = None,
) -> str:
    """`messages` end with the reply that made the call. An approver's changes are written into `call`."""
    ran = False

    async def run(**kwargs: Any) -> str:
        nonlocal ran
        ran, call.arguments = True, kwargs
        return environment.call(call)

    name = call.tool_id
    made = ToolCall(call_id or uuid4().hex, name, call.arguments or {}, parse_error=error)
    reply = messages[-1].model_copy(update={"tool_calls": [made]})
    # A result that Inspect had shortened would count against the model.
    tool = ToolDef(run, name, name, _ANY_ARGUMENTS, max_output=0)
    result = (await execute_tools([*messages[:-1], reply], [tool])).messages[0]
    assert isinstance(result, ChatMessageTool)
    if result.error is None:
        return result.text
    return result.error.message if ran else environment.refuse(call, result.error.message)
