"""What a checkpoint answers to its training records, and how sure it is of their labels."""

from collections import Counter
from collections.abc import Sequence

from transformers import PreTrainedTokenizerBase

from sage_bench.datasets.prediction import Answer
from sage_bench.scorers.correctness import is_right
from sage_bench.solvers.parsing.predictions import read_decision, read_ranking, read_tool_ids
from sage_bench.solvers.parsing.reasoning import without_reasoning
from sage_bench.training.config import TrainConfig
from sage_bench.training.data_loop.cases import Case
from sage_bench.training.examples.chat import end_tokens
from sage_bench.training.examples.items import Item
from sage_bench.training.examples.losses import example_losses
from sage_bench.training.examples.maker import ExampleMaker, TrainingExample
from sage_bench.training.examples.schedule import chunks
from sage_bench.training.models import load_trainable, weights_version
from sage_bench.training.processes import micro_batches, shared_map
from sage_bench.training.trainers.inference import generate
from sage_bench.training.trainers.rewards import reply_room


def probe(
    checkpoint: str, items: Sequence[Item], config: TrainConfig, tokenizer: PreTrainedTokenizerBase
) -> list[Case]:
    """Decoding is greedy."""
    model = load_trainable(checkpoint, config).eval()
    ends, size = end_tokens(model, tokenizer), micro_batches(config)[0]
    examples = sorted(map(ExampleMaker(config, tokenizer, Counter()).make, items), key=len)
    room = reply_room(examples)

    def replies(batch: Sequence[TrainingExample]) -> list[str]:
        tokens = generate(model, [example.prompt_ids for example in batch], ends, room, temperature=0)
        return list(tokenizer.batch_decode(tokens, skip_special_tokens=True))

    answers = map(_answer, examples, shared_map(replies, chunks(examples, size), "Probing"))
    losses = example_losses(model, weights_version(checkpoint), examples, size)
    return [
        Case(example.item, example.problem, answer, is_right(example.item.record, answer), loss)
        for example, answer, loss in zip(examples, answers, losses, strict=True)
    ]


def _answer(example: TrainingExample, reply: str) -> Answer:
    text, offered = without_reasoning(reply), example.problem.mask or ()
    if example.item.challenge == "timing":
        return read_decision(text, offered)
    if example.item.challenge == "planning":
        return read_tool_ids(text, offered)
    # What follows the tools that the request needs is only the rest of a ranking.
    return (read_ranking(text, offered) or [])[: len(example.item.record.gold_tools)]
