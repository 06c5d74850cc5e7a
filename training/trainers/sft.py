"""Supervised fine-tuning, with the loss on the answer alone."""

from typing import Any

from datasets import Dataset
from trl import SFTConfig, SFTTrainer

from sage_bench.training.trainers.job import Curve, TrainingJob, fit, trainer_arguments

IGNORED = -100


class _AnswerTrainer(SFTTrainer):  # type: ignore[misc]
    """On a CPU, TRL sends the prompt through the output layer too, though it bears no loss."""

    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **options: Any) -> Any:
        if not self.args.use_cpu:
            return super().compute_loss(model, inputs, *args, **options)
        before_answers = int((inputs["labels"] != IGNORED).nonzero()[:, 1].min()) - 1

        def cut(_decoder: Any, _inputs: Any, output: Any) -> None:
            output.last_hidden_state = output.last_hidden_state[:, before_answers:]

        with self.model.get_base_model().base_model.register_forward_hook(cut):
            shortened = {**inputs, "labels": inputs["labels"][:, before_answers:]}
            return super().compute_loss(model, shortened, *args, **options)


def train_sft(job: TrainingJob) -> Curve:
    rows = {
        "input_ids": [example.prompt_ids + example.answer_ids for example in job.examples],
        "labels": [[IGNORED] * len(example.prompt_ids) + example.answer_ids for example in job.examples],
    }
    # The examples already fit, and TRL must neither cut nor drop any.
    arguments = SFTConfig(**trainer_arguments(job), max_length=None)
    return fit(_AnswerTrainer, job, args=arguments, train_dataset=Dataset.from_dict(rows))
