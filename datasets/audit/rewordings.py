"""Whether the second wordings of a folder's requests are complete, new, and still fit their gold."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sage_bench.datasets.audit.findings import Finding, judged, none_of
from sage_bench.datasets.audit.integrity import failing_gold
from sage_bench.datasets.audit.repetition import alike_pairs
from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import Record, reference
from sage_bench.datasets.stress.conditions import read_rewordings
from sage_bench.datasets.text import words
from sage_bench.datasets.tool import FREE_TEXT
from sage_bench.datasets.worlds.gold_calls import definition, gold_steps
from sage_bench.errors import UserError

COVERED_SPLITS = ("dev", "test")

_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")


def rewording_findings(folder: Path, corpora: Sequence[Corpus]) -> Iterator[Finding]:
    """`folder` holds one file of rewordings for each challenge."""
    reworded: list[Record] = []
    for corpus in corpora:
        name, path = f"reworded {corpus.challenge}", folder / f"{corpus.challenge}.jsonl"
        try:
            written = read_rewordings(path) if path.is_file() else {}
        except UserError as error:
            yield judged(f"{name} coverage", False, str(error))
            continue
        yield _coverage(f"{name} coverage", written, corpus.records)
        originals = [record for record in corpus.records if record.sample_id in written]
        records = [old.model_copy(update={"instruction": written[old.sample_id]}) for old in originals]
        reworded += records
        gold = failing_gold(replace(corpus, records=records))
        yield gold._replace(check=f"reworded {gold.check}")
        pairs = list(zip(originals, records, strict=True))
        yield _lost_values(f"{name} values no longer stated", pairs, corpus.catalog)
        close = [old.sample_id for old, new in pairs if alike_pairs([old.instruction], [new.instruction])]
        yield none_of(f"{name} too like the original", close, len(pairs), "rewordings")
    yield _leaks(reworded, [record for corpus in corpora for record in corpus.records])


def _coverage(check: str, written: dict[str, str], records: Sequence[Record]) -> Finding:
    due = {record.sample_id for record in records if record.split in COVERED_SPLITS}
    unknown = written.keys() - {record.sample_id for record in records}
    faults = [f"{sample_id} has no rewording" for sample_id in sorted(due - written.keys())]
    faults += [f"{sample_id} is not a sample" for sample_id in sorted(unknown)]
    return none_of(check, faults, len(due | written.keys()), "dev, test or reworded samples")


def _lost_values(check: str, pairs: Sequence[tuple[Record, Record]], catalog: Catalog) -> Finding:
    stated = [
        (new, value)
        for old, new in pairs
        for value in _exact_values(old, catalog)
        if _states(old.instruction, value)
    ]
    faults = [f"{new.sample_id}: {value!r}" for new, value in stated if not _states(new.instruction, value)]
    return none_of(check, faults, len(stated), "gold values that the originals state")


def _exact_values(record: Record, catalog: Catalog) -> Iterator[str | float]:
    """Free text and the choices of an enum can be put in other words, and a date in another style."""
    for step in gold_steps(record):
        for parameter in definition(record, catalog, step.tool_id).inputs:
            value = (step.arguments or {}).get(parameter.name)
            if parameter.format == FREE_TEXT or parameter.enum or reference(value):
                continue
            is_date = parameter.format in ("date", "date-time") and isinstance(value, str)
            yield from _scalars(str(value)[:4] if is_date else value)


def _scalars(value: Any) -> Iterator[str | float]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _scalars(member)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield value


def _states(request: str, value: str | float) -> bool:
    if isinstance(value, str):
        return (
            re.search(rf"(?<![a-z0-9]){re.escape(_spaced(value))}(?![a-z0-9])", _spaced(request)) is not None
        )
    return abs(value) in {float(number.replace(",", "")) for number in _NUMBER.findall(request)}


def _spaced(text: str) -> str:
    return " ".join(words(text))


def _leaks(reworded: Sequence[Record], originals: Sequence[Record]) -> Finding:
    faults, total = [], 0
    for split in sorted({record.split for record in reworded}):
        ours = [record for record in reworded if record.split == split]
        theirs = [record for record in (*originals, *reworded) if record.split != split]
        total += len(ours) if theirs else 0
        faults += [
            f"{ours[a].sample_id} ({split}) is like {theirs[b].sample_id} ({theirs[b].split})"
            for a, b in alike_pairs([r.instruction for r in ours], [r.instruction for r in theirs])
        ]
    return none_of("reworded near duplicates across splits", faults, total, "rewordings beside another split")
