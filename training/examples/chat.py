"""Prompts and answers as tokens, exactly as Inspect's `hf` provider renders them."""

from functools import partial
from typing import Any

from transformers import AutoTokenizer, PreTrainedTokenizerBase
from transformers.models.auto.tokenization_auto import get_tokenizer_config

from sage_bench.solvers.models.workarounds.settings import TEMPLATE_ARGUMENTS
from sage_bench.training.models import base_of, loading

# For a base model. It is saved with the checkpoint, so evaluation uses it too.
PLAIN_TEMPLATE = (
    "{{ bos_token or '' }}{% for message in messages %}{{ message.role }}:\n{{ message.content }}"
    "{{ eos_token if message.role == 'assistant' else '\n' }}{% endfor %}"
    "{{ 'assistant:\n' if add_generation_prompt else '' }}"
)


def load_tokenizer(source: str) -> PreTrainedTokenizerBase:
    """PEFT saves an adapter without a tokenizer, and then it is the base model's."""
    with loading(f"The tokenizer of {source}"):
        tokenizer = AutoTokenizer.from_pretrained(source if get_tokenizer_config(source) else base_of(source))
    tokenizer.chat_template = tokenizer.chat_template or PLAIN_TEMPLATE
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizer


def turn(role: str, text: str) -> list[dict[str, str]]:
    return [{"role": role, "content": text}]


def encode(tokenizer: PreTrainedTokenizerBase, prompt: str, answer: str) -> tuple[list[int], list[int]]:
    """The tokens that the model is given, and those that it should reply, to the end of its turn."""
    asked = turn("user", prompt)
    render = partial(tokenizer.apply_chat_template, tokenize=False, **TEMPLATE_ARGUMENTS)
    given, whole = render(asked, add_generation_prompt=True), render(asked + turn("assistant", answer))
    # Some templates open a reasoning block in the prompt, and leave it out of a finished turn.
    reply = whole.removeprefix(given) if whole.startswith(given) else answer + tokenizer.eos_token
    prompt_ids, reply_ids = tokenizer([given, reply], add_special_tokens=False)["input_ids"]
    return prompt_ids, reply_ids


def end_tokens(model: Any, tokenizer: PreTrainedTokenizerBase) -> list[int]:
    ends = model.generation_config.eos_token_id
    listed = [ends] if isinstance(ends, int) else ends or []
    return sorted({tokenizer.eos_token_id, *listed})
