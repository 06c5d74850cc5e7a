"""Duplicates, leaks between splits, and the marks of a template."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence

from sage_bench.datasets.audit.duplicates import masked_words, near_duplicates
from sage_bench.datasets.audit.findings import Finding, examples, judged, none_of, skipped, wild_apart
from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import Record
from sage_bench.datasets.text import request_hash

MAX_OPENING_SHARE = 0.05
MAX_NEAR_DUPLICATE_SHARE = 0.02
MIN_FOR_SHARES = 40


def description_findings(catalog: Catalog) -> Iterator[Finding]:
    bare = [tool.tool_id for tool in catalog if not tool.description.strip()]
    yield none_of("missing descriptions", bare, len(catalog), "tools")
    described = [tool for tool in catalog if tool.description.strip()]
    texts = [tool.description for tool in described]
    alike = [f"{described[a].tool_id} is like {described[b].tool_id}" for a, b in alike_pairs(texts)]
    yield none_of("near-duplicate descriptions", alike, len(texts), "descriptions")
    yield _commonest_opening("description openings", texts)


def request_findings(corpus: Corpus) -> Iterator[Finding]:
    name, records = corpus.challenge, corpus.records
    first: dict[Hashable, Record] = {}
    repeats = []
    for record in records:
        key = (request_hash(record.instruction), *(turn.content for turn in record.history))
        if (earlier := first.setdefault(key, record)) is not record:
            repeats.append(f"{record.sample_id} repeats {earlier.sample_id}")
    yield none_of(f"{name} exact duplicates", repeats, len(records), "requests")
    yield from wild_apart(_template_marks, corpus)
    grouped = [(record.group, record) for record in records if record.group]
    yield _shared_by_splits(f"{name} groups across splits", grouped, "samples with a group")
    if name == "planning":
        sequences = [(tuple(record.gold_tools), record) for record in records]
        yield _shared_by_splits("tool sequences across splits", sequences, "plans")


def _template_marks(corpus: Corpus) -> Iterator[Finding]:
    name, records = corpus.challenge, corpus.records
    alike = [
        f"{members[a].sample_id} is like {members[b].sample_id}"
        for members in _by_split(records)
        for a, b in alike_pairs([record.instruction for record in members])
    ]
    yield judged(
        f"{name} near duplicates within a split",
        len(alike) <= MAX_NEAR_DUPLICATE_SHARE * len(records),
        f"{len(alike):,} found in {len(records):,} requests (limit {MAX_NEAR_DUPLICATE_SHARE:.0%})"
        + examples(alike),
    )
    yield _commonest_opening(f"{name} openings", [record.instruction for record in records])


def leaks(corpora: Iterable[Corpus]) -> Finding:
    """Across challenges too, since one model is trained on all three."""
    splits = _by_split([record for corpus in corpora for record in corpus.records])
    with_later = [
        (ours, [r for split in splits[at:] for r in split]) for at, ours in enumerate(splits[:-1], 1)
    ]
    alike = [
        f"{ours[a].sample_id} ({ours[a].split}) is like {theirs[b].sample_id} ({theirs[b].split})"
        for ours, theirs in with_later
        for a, b in alike_pairs([r.instruction for r in ours], [r.instruction for r in theirs])
    ]
    total = sum(map(len, splits)) if len(splits) > 1 else 0
    return none_of("near duplicates across splits", alike, total, "requests in two or more splits")


def _by_split(records: Sequence[Record]) -> list[list[Record]]:
    return [[r for r in records if r.split == split] for split in sorted({r.split for r in records})]


def alike_pairs(texts: list[str], others: list[str] | None = None) -> list[tuple[int, int]]:
    """Masking shortens a text, and so can also part two that share a long name: both forms are compared."""
    found = (match for mask in (False, True) for match in near_duplicates(texts, others, mask=mask))
    return sorted({match.position: match.other for match in found}.items())


def _commonest_opening(check: str, texts: Sequence[str]) -> Finding:
    if len(texts) < MIN_FOR_SHARES:
        return skipped(check, f"{MIN_FOR_SHARES} texts")
    [(opening, count)] = Counter(" ".join(masked_words(text)[:3]) for text in texts).most_common(1)
    share = count / len(texts)
    detail = f"the commonest, {opening!r}, starts {share:.1%} (limit {MAX_OPENING_SHARE:.0%})"
    return judged(check, share <= MAX_OPENING_SHARE, detail)


def _shared_by_splits(check: str, keyed: Sequence[tuple[Hashable, Record]], things: str) -> Finding:
    first: dict[Hashable, Record] = {}
    faults = [
        f"{record.sample_id} ({record.split}) and {earlier.sample_id} ({earlier.split})"
        for key, record in keyed
        if (earlier := first.setdefault(key, record)).split != record.split
    ]

    total = len(keyed) if len({record.split for _, record in keyed}) > 1 else 0
    return none_of(check, faults, total, f"{things} in two or more splits")
