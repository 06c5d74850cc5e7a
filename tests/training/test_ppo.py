import pytest

from sage_bench.training.config import Ppo
from support.workshop import tiny_llama

torch = pytest.importorskip("torch")
pytest.importorskip("trl")

from sage_bench.training.trainers.inference import Batch, generate  # noqa: E402
from sage_bench.training.trainers.ppo_step import Policy, clipped_loss, estimate_advantages, improve, roll_out  # noqa: E402

CPU = torch.device("cpu")


def test_advantages_match_a_case_worked_by_hand():
    rewards, values = torch.tensor([[0.0, 0, 1], [0, 2, 0]]), torch.tensor([[0.5, 0.2, 0.4], [1, 1, 0]])
    # The first row's errors are -0.32, 0.16 and 0.6; the second ends early, with -0.1 and 1.
    expected = [[-0.32 + 0.45 * (0.16 + 0.45 * 0.6), 0.16 + 0.45 * 0.6, 0.6], [-0.1 + 0.45, 1, 0]]
    assert torch.allclose(estimate_advantages(rewards, values, 0.9, 0.5), torch.tensor(expected))


def test_clipping_stops_a_gain_but_never_hides_a_loss():
    log_ratio = torch.tensor([1.5, 1.5, 0.5, 0.5]).log().requires_grad_()
    losses = clipped_loss(log_ratio, torch.tensor([1.0, -1, 1, -1]), clip=0.2)
    losses.sum().backward()
    assert losses.tolist() == pytest.approx([-1.2, 1.5, -0.5, 0.8])
    assert (log_ratio.grad != 0).tolist() == [False, True, True, False]


def test_ppo_reaches_the_known_optimum():
    """With a KL penalty, the best policy is the reference times exp(reward / weight), normalised.

    A reply is two tokens, or the end token 0 alone, and the reward depends on both, so credit must travel.
    """
    model, settings, prompt = tiny_llama(3), Ppo(kl_weight=0.5, gae_lambda=0.95), [1, 2]
    model.lm_head.weight.data *= 0.2
    replies = [[0], *([first, second] for first in (1, 2) for second in range(3))]
    payoffs = dict(zip(map(tuple, replies), [0.1, 0, 0, 1, 0.5, 0, 0.8], strict=True))
    policy = Policy(model, temperature=1.0)
    every = Batch.of([prompt] * len(replies), replies, CPU)

    def distribution():
        return policy(every)[0].sum(dim=1).exp().detach()

    reference, payoff = distribution(), torch.tensor(list(payoffs.values()))
    tilted = reference * (payoff / settings.kl_weight).exp()
    optimum = tilted / tilted.sum()
    steps, prompts = 60, [prompt] * 256
    optimizer = torch.optim.Adam([{"params": model.parameters(), "lr": 3e-4}, policy.value_group()])
    decay = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.05, steps)
    for _ in range(steps):
        sampled = generate(model, prompts, ends=[0], room=2, temperature=1.0)
        scores = [payoffs[tuple(reply)] for reply in sampled]
        improve(
            policy, optimizer, [roll_out(policy, Batch.of(prompts, sampled, CPU), scores, settings)], settings
        )
        decay.step()

    assert (reference - optimum).abs().sum() / 2 > 0.2
    assert (distribution() - optimum).abs().sum() / 2 < 0.04
    best_return = settings.kl_weight * tilted.sum().log()
    assert policy(every)[1][0, 0].item() == pytest.approx(best_return.item(), abs=0.05)


@pytest.mark.parametrize("settings", [Ppo(), Ppo(gae_lambda=0.95)], ids=["default", "lambda 0.95"])
def test_a_long_right_reply_gains_on_a_short_one_with_part_of_the_reward(settings):
    """Until the value head learns, a lambda of 0.95 puts 1 after 32 tokens below 0.25 at once."""
    model, prompt = tiny_llama(40), [1, 2]
    short, long = [3, 0], [*range(4, 35), 0]
    both = Batch.of([prompt] * 2, [short, long], CPU)
    teacher = torch.optim.Adam(model.parameters(), 3e-3)
    decay = torch.optim.lr_scheduler.LinearLR(teacher, 1.0, 0.01, 150)
    for _ in range(150):
        teacher.zero_grad()
        (-both.log_probs(model(**both.inputs).logits).sum()).backward()
        teacher.step()
        decay.step()
    policy, prompts = Policy(model, temperature=1.0), [prompt] * 32

    def chance_of_long():
        return policy(both)[0][1].sum().exp().item()

    before = chance_of_long()
    optimizer = torch.optim.Adam([{"params": model.parameters(), "lr": 2e-5}, policy.value_group()])
    for _ in range(40):
        sampled = generate(model, prompts, ends=[0], room=len(long), temperature=1.0)
        scores = [(reply == long) + 0.25 * (reply == short) for reply in sampled]
        improve(
            policy, optimizer, [roll_out(policy, Batch.of(prompts, sampled, CPU), scores, settings)], settings
        )
    assert chance_of_long() > before + 0.1
