"""The check that an adapter's weights reached the model. The libraries only warn when they did not."""

import math
import re
from collections.abc import Iterable
from typing import Any
from weakref import WeakSet

from inspect_ai.model import Model, ModelName

from sage_bench.errors import UserError

_DECORATION = re.compile(r"^base_model\.model\.|\.default(?=\.|$)|\.weight$")
_ROUNDING = 2**-7

_checked: WeakSet[Any] = WeakSet()


def check_served_adapter(model: Model) -> None:
    """Only the `hf` provider holds its weights where we can see them."""
    loaded = getattr(model.api, "model", None) if ModelName(model).api == "hf" else None
    if getattr(loaded, "peft_config", None) and loaded not in _checked:
        check_adapter(loaded, model.model_args.get("model_path") or model.name)
        _checked.add(loaded)


def check_adapter(model: Any, source: str) -> None:
    """Raise unless `model` holds the LoRA or DoRA weights that are saved in `source`."""
    from peft import load_peft_weights

    saved = _by_name(load_peft_weights(source, device="cpu").items())
    held = _by_name(model.named_parameters())
    # Transformers renames and fuses the layers of some architectures, which keeps their values.
    if (
        saved.keys() != held.keys()
        and _learnt(saved)
        and math.isclose(_learnt(saved), _learnt(held), rel_tol=1e-4)
    ):
        return
    faults = {
        "of its weights have no place in the model": saved.keys() - held.keys(),
        "of the model's adapter weights are not in it": held.keys() - saved.keys(),
        "of its weights were not loaded": {
            name
            for name in saved.keys() & held.keys()
            if not saved[name].allclose(held[name], _ROUNDING, 1e-6)
        },
    }
    if found := [f"{len(names)} {fault}, such as {min(names)}" for fault, names in faults.items() if names]:
        raise UserError(f"The adapter in {source} does not fit the model as loaded: {'; '.join(found)}.")


def _by_name(tensors: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """In one spelling, and at the coarsest precision that a model is loaded in."""
    return {
        _DECORATION.sub("", name): tensor.detach().cpu().bfloat16()
        for name, tensor in tensors
        if ".lora_" in name
    }


def _learnt(weights: dict[str, Any]) -> float:
    """The squared size of the B matrices, which stay zero unless loaded. DoRA has no such shortcut."""
    if any("magnitude" in name for name in weights):
        return 0.0
    return sum(float(tensor.double().square().sum()) for name, tensor in weights.items() if ".lora_B" in name)
