"""Tuning a sentence encoder on requests and their tools, with hard negatives (Karpukhin et al., 2020)."""

import json
import random
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from logging import getLogger
from typing import Any

import torch
from datasets import Dataset
from sentence_transformers import SentenceTransformerTrainer, SentenceTransformerTrainingArguments
from sentence_transformers.sentence_transformer.losses import MultipleNegativesRankingLoss

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import search_query
from sage_bench.datasets.text import request_hash
from sage_bench.errors import UserError
from sage_bench.routing.encoder import Encoder
from sage_bench.routing.index import top_positions
from sage_bench.routing.router.tool_texts import own_examples, summary
from sage_bench.training.config import TrainConfig
from sage_bench.training.examples.items import (
    Item,
    chosen_corpora,
    source_corpora,
    train_items,
    without_leaks,
)
from sage_bench.training.folder import RunFolder, requests_of, write_json, write_requests
from sage_bench.training.processes import processes, uses_bf16
from sage_bench.training.trainers.job import Curve, fit_trainer

logger = getLogger(__name__)

# The very nearest wrong tool is often a right one that the labels miss, so one is drawn from several.
_NEAREST = 10


def train_encoder(
    config: TrainConfig, identity_of: Callable[[Sequence[Corpus]], dict[str, Any]]
) -> dict[str, Any]:
    """Returns what `run.json` holds."""
    run = RunFolder(config.output_dir)
    if processes().num_processes > 1:
        raise UserError("An encoder trains in one process. Run it without torchrun.")
    corpora, counts = source_corpora(config), Counter[str]()
    chosen = chosen_corpora(corpora, config)
    items = without_leaks(train_items(chosen), corpora, config, counts)
    used = [item for item in items if item.record.gold_tools]
    counts["records dropped: they name no tool"] = len(items) - len(used)
    if not used:
        raise UserError("No training record names a tool, so the encoder has nothing to learn from.")
    identity = identity_of(chosen)
    with run.claimed(identity):
        encoder, draw = Encoder(config.model, shared=False), random.Random(config.seed)
        rows = [
            row
            for catalog in dict.fromkeys(corpus.catalog for corpus in chosen)
            for row in triplets(catalog, used, encoder, draw)
        ]
        logger.info(f"Tuning {config.model} on {len(rows):,} triplets")
        before = [tensor.detach().clone() for tensor in encoder.model.parameters()]
        curve = _fit(encoder, rows, config, run)
        # A folder's name tells nothing of the prompts that its family needs, so they are saved with it.
        encoder.model.prompts |= _prompts(encoder)
        encoder.model.save(str(run.path), create_model_card=False)
        hashes = {request_hash(item.record.instruction) for item in used}
        write_requests(run.path, hashes | requests_of(config.model))
        run.write_config(config)
        run.write_curve([{"stage": "all", **step} for step in curve])
        changed = not all(map(torch.equal, before, encoder.model.parameters()))
        stage = {"name": "all", "steps": len(curve), "records": len(used), "weights_changed": changed}
        result = {
            "settings": identity,
            "counts": dict(+counts),
            "stages": [stage | {"counts": {"triplets": len(rows)}}],
            "commands": {"router": [_eval_command(corpus, config) for corpus in chosen]},
        }
        write_json(run.summary, result)
    return result


def triplets(
    catalog: Catalog, items: Sequence[Item], encoder: Encoder, draw: random.Random
) -> list[dict[str, str]]:
    """A request, one of its tools, and a wrong tool that the encoder finds close to it.

    The tools' own examples count too. Without them, a tool that no record names would only ever be wrong.
    """
    right: dict[str, set[str]] = defaultdict(set)
    for record in (item.record for item in items if item.corpus.catalog is catalog):
        right[search_query(record.instruction, record.history)].update(
            summary(catalog[i]) for i in record.accepted_tools
        )
    for tool in catalog:
        for request in own_examples(tool):
            right[request].add(summary(tool))
    if not right:
        return []
    texts = [summary(tool) for tool in catalog]
    vectors, rows = encoder.passages(texts), []
    for (request, tools), vector in zip(right.items(), encoder.examples(list(right)), strict=True):
        nearest = top_positions(vectors @ vector, _NEAREST + len(tools))
        wrong = [texts[at] for at in nearest if texts[at] not in tools]
        if not wrong:
            raise UserError(f"The catalogue has no wrong tool to set against the request {request!r:.100}.")
        rows += [{"request": request, "tool": tool, "wrong": draw.choice(wrong)} for tool in sorted(tools)]
    return rows


def _prompts(encoder: Encoder) -> dict[str, str]:
    given = {"query": encoder.query_prompt, "document": encoder.passage_prompt}
    return {
        name: encoder.model.prompts.get(name) or "" if prompt is None else prompt
        for name, prompt in given.items()
    }


def _fit(encoder: Encoder, rows: list[dict[str, str]], config: TrainConfig, run: RunFolder) -> Curve:
    prompts = _prompts(encoder)
    arguments = SentenceTransformerTrainingArguments(
        output_dir=str(run.scratch / "training"),
        num_train_epochs=config.epochs,
        max_steps=config.max_steps or -1,
        per_device_train_batch_size=config.batch_size,
        # The other rows of a batch are negatives too, so none may repeat a request or a tool.
        batch_sampler="no_duplicates",
        prompts={"request": prompts["query"], "tool": prompts["document"], "wrong": prompts["document"]},
        learning_rate=config.learning_rate,
        warmup_steps=0.05,
        seed=config.seed,
        use_cpu=not torch.cuda.is_available(),
        bf16=uses_bf16(),
        save_steps=config.save_steps,
        save_total_limit=1,
        logging_steps=1,
        disable_tqdm=True,
        report_to="none",
    )
    trainer = SentenceTransformerTrainer(
        model=encoder.model,
        args=arguments,
        train_dataset=Dataset.from_list(rows),
        loss=MultipleNegativesRankingLoss(encoder.model),
    )
    return fit_trainer(trainer, run.scratch / "training")


def _eval_command(corpus: Corpus, config: TrainConfig) -> str:
    options = json.dumps({"model": str(config.output_dir)}, ensure_ascii=False)
    arguments = {"method": "router", "source": corpus.source, "catalog": config.catalog, "split": "dev"}
    flags = [part for k, v in (arguments | {"options": options}).items() if v for part in ("-T", f"{k}={v}")]
    return shlex.join(["inspect", "eval", "sage_bench/tool_selection", *flags])
