"""Generation settings that mean the same for every provider."""

from inspect_ai.model import GenerateConfig, Model, ModelName, get_model_info

# Nothing public gives the settings of the task and the eval, which our defaults must not override.
from inspect_ai.model._generate_config import active_generate_config

LOCAL_PROVIDERS = frozenset({"hf", "vllm", "sglang", "ollama", "llama-cpp-python"})
# A small model that starts to repeat itself would otherwise fill its whole context.
LOCAL_MAX_TOKENS = 1024


def users_settings(model: Model) -> GenerateConfig:
    return model.config if model.role else model.config.merge(active_generate_config())


def for_provider(model: Model, config: GenerateConfig) -> GenerateConfig:
    provider = ModelName(model).api
    if provider in LOCAL_PROVIDERS and config.max_tokens is None:
        config.max_tokens = LOCAL_MAX_TOKENS
    if provider == "vllm":
        # vLLM would apply the model's own penalty, which discourages copying a tool's id from the prompt.
        config.extra_body = {"repetition_penalty": 1.0, **(config.extra_body or {})}
    if provider == "hf" and not config.temperature:
        # hf samples by default and then refuses temperature 0; keeping one token is the same thing.
        config.temperature, config.top_k = 1.0, 1
    elif config.temperature is None and takes_temperature(model):
        config.temperature = 0
    return config


def takes_temperature(model: Model) -> bool:
    """Inspect drops it for Claude and for OpenAI's reasoning models, which refuse it."""
    provider = ModelName(model).api
    if provider == "openai":
        info = get_model_info(model)
        return not (info and info.reasoning)
    return provider != "anthropic"


# Inspect always passes this, and some templates read None otherwise than a missing argument.
TEMPLATE_ARGUMENTS = {"enable_thinking": None}
