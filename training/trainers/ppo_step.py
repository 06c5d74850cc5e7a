"""One step of proximal policy optimisation (Schulman et al., 2017) for a language model.

A token is an action. The reward comes at the last token, and every token pays for its log-ratio to the
reference (Ziegler et al., 2019).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.func import functional_call

from sage_bench.training.config import Ppo
from sage_bench.training.models import trainable
from sage_bench.training.processes import summed
from sage_bench.training.trainers.inference import Batch

# About the most that one of Adam's steps moves a value. Rewards lie between 0 and 1.
_VALUE_STEP = 0.1


class Policy(torch.nn.Module):
    """A model with a value head. The reference is the model with the trainable weights that it came with."""

    def __init__(self, model: Any, temperature: float) -> None:
        super().__init__()
        self.model = model.eval()
        self.temperature = temperature
        self.reference = {name: weights.detach().clone() for name, weights in trainable(model).items()}
        self.value_head = torch.nn.Linear(model.get_output_embeddings().in_features, 1, device=model.device)
        torch.nn.init.zeros_(self.value_head.weight)
        torch.nn.init.zeros_(self.value_head.bias)

    def value_group(self) -> dict[str, Any]:
        """The head's own learning rate. At the adapter's it would stay near zero for a whole run, and GAE
        would then discount long replies, so that a short wrong plan beats the right one.
        """
        return {"params": list(self.value_head.parameters()), "lr": _VALUE_STEP / self.value_head.in_features}

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each reply token's log-probability, and the value of the state before it."""
        output = self.model(**batch.inputs, output_hidden_states=True)
        states = output.hidden_states[-1][:, -batch.replies.shape[1] :].float()
        values = self.value_head(torch.nn.functional.layer_norm(states, states.shape[-1:]))[..., 0]
        return batch.log_probs(output.logits, self.temperature), values * batch.mask

    def reference_log_probs(self, batch: Batch) -> Tensor:
        output = functional_call(self.model, self.reference, kwargs=batch.inputs)
        return batch.log_probs(output.logits, self.temperature)


@dataclass
class Rollout:
    batch: Batch
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor
    kl: Tensor


def estimate_advantages(rewards: Tensor, values: Tensor, gamma: float, gae_lambda: float) -> Tensor:
    """Generalised advantage estimation (Schulman et al., 2016). Both inputs are 0 after a reply's end."""
    following = torch.nn.functional.pad(values[:, 1:], (0, 1))
    advantages = rewards + gamma * following - values
    for token in reversed(range(advantages.shape[1] - 1)):
        advantages[:, token] += gamma * gae_lambda * advantages[:, token + 1]
    return advantages


def clipped_loss(log_ratio: Tensor, advantages: Tensor, clip: float) -> Tensor:
    ratio = log_ratio.exp()
    return -torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)


@torch.no_grad()
def roll_out(policy: Policy, batch: Batch, scores: Sequence[float], settings: Ppo) -> Rollout:
    log_probs, values = policy(batch)
    log_ratio = log_probs - policy.reference_log_probs(batch)
    rewards = -settings.kl_weight * log_ratio
    rewards[range(len(scores)), batch.mask.sum(dim=1).long() - 1] += rewards.new_tensor(scores)
    advantages = estimate_advantages(rewards, values, settings.gamma, settings.gae_lambda)
    return Rollout(batch, log_probs, advantages, advantages + values, log_ratio.sum())


def improve(
    policy: Policy, optimizer: torch.optim.Optimizer, rollouts: Sequence[Rollout], settings: Ppo
) -> float:
    """Passes over the rollouts of all processes as one batch, and returns the mean loss."""
    ours = torch.cat([rollout.advantages[rollout.batch.mask.bool()] for rollout in rollouts])
    tokens = summed(ours.new_tensor(len(ours)))
    mean = summed(ours.sum()) / tokens
    spread = (summed((ours - mean).square().sum()) / tokens).sqrt()
    weights = list(trainable(policy).values())
    total = ours.new_zeros(())
    for _ in range(settings.passes):
        optimizer.zero_grad()
        for rollout in rollouts:
            log_probs, values = policy(rollout.batch)
            advantages = (rollout.advantages - mean) / (spread + 1e-6)
            losses = clipped_loss(log_probs - rollout.log_probs, advantages, settings.clip)
            losses = losses + settings.value_weight * (values - rollout.returns).square()
            loss = (losses * rollout.batch.mask).sum() / tokens
            torch.autograd.backward(loss)
            total += loss.detach()
        for weight in weights:
            weight.grad = summed(torch.zeros_like(weight) if weight.grad is None else weight.grad)
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
    return float(summed(total)) / settings.passes
