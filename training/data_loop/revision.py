"""One round's changes to the training data, and the folder that keeps them."""

import json
import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from inspect_ai.model import Model
from inspect_ai.util import collect

from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.readers.files import write_jsonl
from sage_bench.datasets.records import RECORD_TYPES
from sage_bench.datasets.seeds import stable_seed
from sage_bench.training.config import DataLoop
from sage_bench.training.data_loop.cases import Case
from sage_bench.training.data_loop.judge import judge_label
from sage_bench.training.data_loop.writer import MODEL_WRITTEN, Writer
from sage_bench.training.examples.items import Item
from sage_bench.training.examples.schedule import by_challenge
from sage_bench.training.folder import write_json
from sage_bench.training.replay import Key

MODEL_LABELLED = "model-labelled"

_ROUND_FILE = "round.json"


@dataclass
class Revision:
    """The round trains on `kept` and `written`. `relabelled` and `dropped` also hold for later rounds."""

    kept: list[Key] = field(default_factory=list)
    dropped: list[Key] = field(default_factory=list)
    relabelled: list[Item] = field(default_factory=list)
    written: list[Item] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def save(self, folder: Path) -> None:
        """The round's file comes last, and marks the folder as whole."""
        folder.mkdir(exist_ok=True)
        changed = by_challenge([*self.relabelled, *self.written])
        for challenge, items in changed.items():
            write_jsonl(folder / f"{challenge}.jsonl", (item.record for item in items))
        summary = {"counts": +self.counts, "files": list(changed), "kept": self.kept, "dropped": self.dropped}
        write_json(folder / _ROUND_FILE, summary)

    @classmethod
    def saved_in(cls, folder: Path, corpora: Sequence[Corpus]) -> "Revision | None":
        if not (folder / _ROUND_FILE).is_file():
            return None
        saved = json.loads((folder / _ROUND_FILE).read_bytes())
        kept, dropped = ([tuple(key) for key in saved[name]] for name in ("kept", "dropped"))
        revision = cls(kept, dropped, counts=Counter(saved["counts"]))
        homes = {(corpus.source, corpus.challenge): corpus for corpus in corpora}
        for challenge in saved["files"]:
            for line in (folder / f"{challenge}.jsonl").read_bytes().splitlines():
                record = RECORD_TYPES[challenge].model_validate_json(line)
                holder = revision.relabelled if MODEL_LABELLED in record.tags else revision.written
                holder.append(Item(record, homes[record.metadata["source"], challenge]))
        return revision


async def revise(
    cases: Sequence[Case], settings: DataLoop, judge: Model, writer: Model, number: int, seed: int
) -> Revision:
    """Failures past `max_failures`, and those whose verdict cannot be read, stay with their labels."""
    revision, draw = Revision(), random.Random(stable_seed("data loop", seed, number))
    failed = [case for case in cases if not case.is_right]
    judged = draw.sample(failed, min(settings.max_failures, len(failed)))
    verdicts = dict(zip(judged, await collect(*(judge_label(case, judge) for case in judged)), strict=True))
    revision.counts.update({"records probed": len(cases), "probes failed": len(failed)})
    revision.counts.update(f"failures judged: {verdict}" for verdict in verdicts.values())

    confirmed, passed = [], []
    for case in cases:
        verdict = verdicts.get(case)
        if case.is_right or verdict == "both right":
            passed.append(case)
        elif verdict == "both wrong":
            revision.dropped.append(case.item.key)
        else:
            revision.kept.append(case.item.key)
            if verdict == "label wrong":
                revision.relabelled.append(_relabelled(case, judge))
                confirmed.append(replace(case, item=revision.relabelled[-1], answer=case.label))
            elif verdict == "model wrong":
                confirmed.append(case)
    revision.kept += _still_worth_training(passed, settings, draw, revision.counts)

    author = Writer(writer, judge, number, revision.counts)
    written = await collect(
        *(author.write(case, n) for case in confirmed for n in range(settings.per_failure))
    )
    revision.written = [item for item in written if item]
    return revision


def _relabelled(case: Case, judge: Model) -> Item:
    record = case.item.record
    metadata = record.metadata | {"label_was": case.label, "label_checked_by": str(judge)}
    tags = [*(tag for tag in record.tags if tag == MODEL_WRITTEN), MODEL_LABELLED]
    return case.derived(case.answer, metadata, tags=tags)


def _still_worth_training(
    passed: Sequence[Case], settings: DataLoop, draw: random.Random, counts: Counter[str]
) -> list[Key]:
    """Ranked within each challenge, since the perplexity of a decision and that of a plan do not compare."""
    kept = []
    for challenge in RECORD_TYPES:
        ranked = sorted((case for case in passed if case.item.challenge == challenge), key=lambda c: -c.loss)
        unsure = math.ceil(settings.unsure_share * len(ranked))
        mastered = draw.sample(ranked[unsure:], round(settings.mastered_share * (len(ranked) - unsure)))
        counts.update({"records kept for their perplexity": unsure, "mastered records kept": len(mastered)})
        kept += [case.item.key for case in (*ranked[:unsure], *mastered)]
    return kept
