"""Running a call through Inspect, so that the log has its tool event and approvals apply."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from inspect_ai.model import ChatMessage, ChatMessageTool, execute_tools
from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolCall, ToolDef, ToolParams

from sage_bench.datasets.external.transcript import keyword_arguments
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
    ran, shown = False, _by_name(call, environment)

    async def run(**kwargs: Any) -> str:
        nonlocal ran
        ran = True
        if kwargs != shown:
            call.arguments = kwargs
            call.metadata.pop("positional", None)
        return environment.call(call)

    name = call.tool_id
    made = ToolCall(call_id or uuid4().hex, name, dict(shown), parse_error=error)
    reply = messages[-1].model_copy(update={"tool_calls": [made]})
    # A result that Inspect had shortened would count against the model.
    tool = ToolDef(run, name, name, _ANY_ARGUMENTS, max_output=0)
    result = (await execute_tools([*messages[:-1], reply], [tool])).messages[0]
    assert isinstance(result, ChatMessageTool)
    if result.error is None:
        return result.text
    return result.error.message if ran else environment.refuse(call, result.error.message)


def store_snapshot(state: TaskState, environment: Environment) -> None:
    """Leave the environment's state for the scorer."""
    for key, value in environment.snapshot().items():
        state.store.set(key, value)


def _by_name(call: Call, environment: Environment) -> dict[str, Any]:
    """An approver must see positional arguments too."""
    inputs = next((tool.inputs for tool in environment.tools() if tool.tool_id == call.tool_id), [])
    return keyword_arguments(call, [parameter.name for parameter in inputs]) or call.arguments or {}
