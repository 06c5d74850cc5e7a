"""Round after round of revising the data and training on it."""

from collections import Counter
from collections.abc import Sequence
from contextlib import AsyncExitStack
from logging import getLogger
from pathlib import Path

import anyio
from inspect_ai.model import GenerateConfig
from transformers import PreTrainedTokenizerBase

from sage_bench.datasets.corpus import Corpus
from sage_bench.errors import UserError
from sage_bench.solvers.models.workarounds.loading import load_model
from sage_bench.training.config import TrainConfig
from sage_bench.training.data_loop.probe import probe
from sage_bench.training.data_loop.revision import Revision, revise
from sage_bench.training.data_loop.writer import audited
from sage_bench.training.examples.items import Item
from sage_bench.training.examples.maker import ExampleMaker
from sage_bench.training.examples.schedule import apportion
from sage_bench.training.folder import RunFolder
from sage_bench.training.processes import processes
from sage_bench.training.stage import Stage, train_stage

logger = getLogger(__name__)

# Inspect would retry a dead server for ever.
_MAX_RETRIES = 5


def train_rounds(
    items: Sequence[Item],
    corpora: Sequence[Corpus],
    config: TrainConfig,
    tokenizer: PreTrainedTokenizerBase,
    counts: Counter[str],
) -> list[Path]:
    """Each round's checkpoint. Its data is saved first, so that a resumed run pays no model twice."""
    assert config.data_loop
    if processes().num_processes > 1:
        raise UserError("data_loop runs in one process. Start it without torchrun.")
    rounds = config.data_loop.rounds
    steps = apportion(config.max_steps, [1] * rounds) if config.max_steps else [None] * rounds
    run, start, folders = RunFolder(config.output_dir), config.model, []
    pool = {item.key: item for item in items}
    for number, share in enumerate(steps, 1):
        folder, data = run.path / f"stage-{number}", run.path / f"stage-{number}-data"
        if Revision.saved_in(data, corpora) is None:
            logger.info(f"Round {number} of {rounds}: probing {len(pool):,} records")
            anyio.run(_revision, start, list(pool.values()), corpora, config, tokenizer, number).save(data)
        revision = Revision.saved_in(data, corpora)
        assert revision
        counts.update(revision.counts)
        pool |= {item.key: item for item in (*revision.relabelled, *revision.written)}
        for key in revision.dropped:
            del pool[key]
        chosen = [*(pool[key] for key in revision.kept), *revision.written]
        if not chosen:
            raise UserError(f"The judge rejected every label in round {number}; see {data}.")
        if not folder.is_dir():
            stage = Stage(f"round {number}", chosen, start, share)
            train_stage(stage, config, tokenizer, run.scratch / folder.name, folder)
        folders.append(folder)
        start = str(folder)
    return folders


async def _revision(
    checkpoint: str,
    items: Sequence[Item],
    corpora: Sequence[Corpus],
    config: TrainConfig,
    tokenizer: PreTrainedTokenizerBase,
    number: int,
) -> Revision:
    settings = config.data_loop
    assert settings
    asking = GenerateConfig(max_retries=_MAX_RETRIES, max_tokens=settings.max_tokens)
    cases = probe(checkpoint, items, config, tokenizer)
    logger.info(
        f"{sum(not case.is_right for case in cases):,} failed. Asking {settings.judge} about their labels"
    )
    async with AsyncExitStack() as stack:
        models = {
            name: await stack.enter_async_context(load_model(name, asking))
            for name in dict.fromkeys([settings.judge, settings.writer or settings.judge])
        }
        judge, writer = models[settings.judge], models[settings.writer or settings.judge]
        try:
            revision = await revise(cases, settings, judge, writer, number, config.seed)
        except ExceptionGroup as errors:  # An outage fails every call in flight, and one of them says it all.
            raise errors.exceptions[0] from None
    new = audited(revision.written, items, corpora, config, revision.counts)
    maker = ExampleMaker(config, tokenizer, Counter())
    revision.written = [item for item in new if len(maker.make(item)) <= config.max_length]
    revision.counts["new examples dropped: too long"] += len(new) - len(revision.written)
    revision.counts["new examples kept (model-written)"] += len(revision.written)
    return revision
