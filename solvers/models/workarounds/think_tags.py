"""Inspect cuts the first `<think>…</think>` out of a reply wherever it stands, even in a call's argument."""

from typing import Any
from weakref import WeakSet

from inspect_ai.model import Model

_kept: WeakSet[Any] = WeakSet()


def keep_inner_think_tags(model: Model) -> None:
    """For OpenAI-compatible servers. A block that opens the reply is still left to Inspect."""
    api: Any = model.api
    if api in _kept or not hasattr(api, "chat_choices_from_completion"):
        return
    _kept.add(api)
    as_read = api.chat_choices_from_completion

    def chat_choices_from_completion(completion: Any, tools: Any) -> Any:
        choices = as_read(completion, tools)
        for sent, choice in zip(completion.choices, choices, strict=False):
            text = sent.message.content
            if isinstance(text, str) and text.strip().find("<think") > 0 and choice.message.text != text:
                choice.message.content = text
        return choices

    api.chat_choices_from_completion = chat_choices_from_completion
