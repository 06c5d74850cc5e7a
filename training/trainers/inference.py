"""Running a model on batches of prompts: to sample replies, and to score given ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

Tokens = Sequence[Sequence[int]]


@dataclass(frozen=True)
class Batch:
    """Prompts are padded on the left and replies on the right, so that every reply starts in one column."""

    inputs: dict[str, Any]
    replies: Tensor
    mask: Tensor

    @classmethod
    def of(cls, prompts: Tokens, replies: Tokens, device: torch.device) -> "Batch":
        prompt_ids, prompt_mask = _padded(prompts, "left", device)
        reply_ids, reply_mask = _padded(replies, "right", device)
        # The last token predicts nothing.
        attention = torch.cat([prompt_mask, reply_mask], dim=1)[:, :-1]
        inputs = {
            "input_ids": torch.cat([prompt_ids, reply_ids], dim=1)[:, :-1],
            "attention_mask": attention,
            "position_ids": (attention.cumsum(dim=1) - 1).clamp(min=0),
            "logits_to_keep": reply_ids.shape[1],
            "use_cache": False,
        }
        return cls(inputs, reply_ids, reply_mask.float())

    def log_probs(self, logits: Tensor, temperature: float = 1.0) -> Tensor:
        """Of each reply token, and 0 for padding."""
        scaled = logits[:, -self.replies.shape[1] :].float() / temperature
        return scaled.log_softmax(dim=-1).gather(-1, self.replies[..., None])[..., 0] * self.mask


@torch.no_grad()
def generate(model: Any, prompts: Tokens, ends: list[int], room: int, temperature: float) -> list[list[int]]:
    """Replies with their end token. Greedy at temperature 0, and else the model's whole distribution."""
    ids, mask = _padded(prompts, "left", model.device)
    # Spelled out, since a model's own generation settings would otherwise apply.
    sampling = {"temperature": temperature, "top_k": 0, "top_p": 1.0, "min_p": 0.0} if temperature else {}
    output = model.generate(
        input_ids=ids,
        attention_mask=mask,
        max_new_tokens=room,
        do_sample=bool(temperature),
        repetition_penalty=1.0,
        eos_token_id=ends,
        pad_token_id=ends[0],
        use_cache=True,
        **sampling,
    )
    replies = output[:, ids.shape[1] :].tolist()
    return [
        reply[: next((i + 1 for i, token in enumerate(reply) if token in ends), None)] for reply in replies
    ]


def _padded(rows: Tokens, side: str, device: torch.device) -> tuple[Tensor, Tensor]:
    tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
    ids = pad_sequence(tensors, batch_first=True, padding_side=side)
    mask = pad_sequence([torch.ones_like(row) for row in tensors], batch_first=True, padding_side=side)
    return ids.to(device), mask.to(device)
