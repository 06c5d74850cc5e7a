"""The same freedom for every provider's models to write a wrong call.

Inspect sends `strict: true` to most OpenAI-compatible servers, which then force names and arguments to fit
the schema. It sends no such thing to OpenAI, Anthropic or Google.
"""

from typing import Any
from weakref import WeakSet

from inspect_ai.model import Model, ModelName

# Inspect says that this provider's servers require it.
_ALWAYS_STRICT = "hf-inference-providers"

_settled: WeakSet[Any] = WeakSet()


def settle_strictness(model: Model) -> bool:
    """Turn strict tools off, unless the user gave `-M strict_tools=true`. Returns whether they are on."""
    api: Any = model.api
    if not hasattr(api, "tools_to_openai"):
        return False
    strict = bool(model.model_args.get("strict_tools", ModelName(model).api == _ALWAYS_STRICT))
    if api not in _settled:
        _settled.add(api)
        as_sent = api.tools_to_openai

        def tools_to_openai(tools: Any) -> Any:
            # The vllm provider resets this whenever it connects, whatever the user gave.
            api.strict_tools = strict
            return as_sent(tools)

        api.tools_to_openai = tools_to_openai
        # It would also pass the argument on to `vllm serve`, which has no such option.
        getattr(api, "server_args", {}).pop("strict_tools", None)
    return strict
