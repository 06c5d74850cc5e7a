"""The counts and the make-up that the bundled data promises. They apply to no other data."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from sage_bench.datasets.audit.findings import Finding, judged, marked_wild, none_of, part_of
from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.families import families
from sage_bench.datasets.load import SPLITS
from sage_bench.datasets.records import WILD_SPLITS, Action, Record, Split, TimingRecord
from sage_bench.datasets.worlds.gold_calls import gold_steps
from sage_bench.datasets.worlds.links import gives, takes

SPLIT_SIZES = {
    "tool_selection": [420, 90, 90, 200],
    "timing": [210, 45, 45, 200],
    "planning": [210, 45, 45, 200],
}
WILD_SIZES = {"tool_selection": [700, 150], "timing": [400, 100], "planning": [0, 0]}
SELECTION_TAGS = ("direct", "paraphrase", "implicit", "lookalike", "multi")
PLANNING_TAGS = ("parallel", "hidden_step", "out_of_order", "cross_category")
_NO_CALL: tuple[Action, ...] = ("answer", "ask", "decline")


def catalog_design(catalog: Catalog) -> Iterator[Finding]:
    categories = Counter(tool.category for tool in catalog)
    sizes = Counter(map(len, families(catalog)))
    yield judged(
        "tool counts",
        list(categories.values()) == [48] * 25 and sizes == {4: 300},
        f"{len(catalog):,} tools, "
        f"{len(categories)} categories of {_listed(sorted(set(categories.values())))}, "
        f"{sizes.total()} families of {_listed(sorted(sizes))}",
    )
    partial = [
        t.tool_id
        for t in catalog
        if not all((t.name, t.capabilities, t.outputs, t.invoke_examples, t.reliability_score, t.latency_ms))
    ]
    yield none_of("missing tool fields", partial, len(catalog), "tools")


def corpus_design(corpus: Corpus) -> Iterator[Finding]:
    checks = {"tool_selection": _selection, "timing": _timing, "planning": _planning}
    names = [split for split in SPLITS if split not in WILD_SPLITS]
    yield from _make_up(part_of(corpus, wild=False), names, SPLIT_SIZES, checks)
    wild_checks = {"tool_selection": _wild_selection, "timing": _wild_timing}
    yield from marked_wild(_make_up(part_of(corpus, wild=True), WILD_SPLITS, WILD_SIZES, wild_checks))


def _make_up(
    corpus: Corpus,
    names: Sequence[Split],
    promised: Mapping[str, list[int]],
    checks: Mapping[str, Callable[[Corpus, list[list[Record]]], Iterator[Finding]]],
) -> Iterator[Finding]:
    splits = [[record for record in corpus.records if record.split == split] for split in names]
    sizes = list(map(len, splits))
    detail = f"{_listed(sizes)} in {_listed(names)}"
    yield judged(f"{corpus.challenge} counts", sizes == promised[corpus.challenge], detail)
    if all(splits) and corpus.challenge in checks:
        yield from checks[corpus.challenge](corpus, splits)


def _selection(corpus: Corpus, splits: list[list[Record]]) -> Iterator[Finding]:
    gold = {tool_id for record in corpus.records if record.split != "extra" for tool_id in record.gold_tools}
    yield judged(
        "different gold tools", len(gold) >= 700, f"{len(gold)} in train, dev and test (at least 700)"
    )
    tags = Counter(tag for record in corpus.records for tag in record.tags)
    yield judged(
        "tool_selection tags",
        set(tags) == set(SELECTION_TAGS) and 4 * tags["direct"] <= len(corpus.records),
        ", ".join(f"{tags[tag]} {tag}" for tag in SELECTION_TAGS) + " (direct: a quarter at most)",
    )
    yield _whole_families(corpus)


def _wild_selection(corpus: Corpus, splits: list[list[Record]]) -> Iterator[Finding]:
    gold = {tool_id for record in corpus.records for tool_id in record.gold_tools}
    yield judged("different gold tools", len(gold) >= 850, f"{len(gold)} (at least 850)")
    yield _even_categories(corpus, splits)
    yield _whole_families(corpus)

    def is_sound(record: Record) -> bool:
        steps = gold_steps(record)
        return all(s.arguments is not None for s in steps) and record.tags == ["multi"] * (len(steps) > 1)

    yield _each("selection samples without gold calls or with wrong tags", corpus, is_sound)


def _even_categories(corpus: Corpus, splits: list[list[Record]]) -> Finding:
    categories = {tool.category for tool in corpus.catalog}
    counts = [Counter(record.category for record in split) for split in splits]
    sizes = [sorted({count[category] for category in categories}) for count in counts]
    detail = f"{_listed([' or '.join(map(str, each)) for each in sizes])} in each of {len(categories)}"
    return judged(f"{corpus.challenge} categories", all(len(each) == 1 for each in sizes), detail)


def _whole_families(corpus: Corpus) -> Finding:
    def is_sound(record: Record) -> bool:
        pool = set(record.candidate_tools or ())
        return list(Counter(corpus.catalog[tool_id].family for tool_id in pool).values()) == [4] * 5

    return _each("pools other than five whole families", corpus, is_sound)


def _timing(corpus: Corpus, splits: list[list[Record]]) -> Iterator[Finding]:
    calls = [sum(isinstance(r, TimingRecord) and r.ground_truth.should_call_tool for r in s) for s in splits]
    halved = all(abs(2 * count - len(split)) <= 1 for count, split in zip(calls, splits, strict=True))
    yield judged("timing halves", halved, f"{_listed(calls)} need a tool")
    yield _a_third("timing cues misleading or missing", splits, {"misleading_cue", "missing_cue"})

    def is_sound(record: Record) -> bool:
        if not isinstance(record, TimingRecord):
            return False
        truth = record.ground_truth
        return bool(truth.reasoning and (truth.calls if truth.should_call_tool else truth.direct_answer))

    yield _each("timing samples without reasoning and a call or an answer", corpus, is_sound)


def _wild_timing(corpus: Corpus, splits: list[list[Record]]) -> Iterator[Finding]:
    counts = [Counter(r.ground_truth.action for r in s if isinstance(r, TimingRecord)) for s in splits]
    yield judged(
        "timing actions",
        all(
            2 * count["call"] == len(split) and all(abs(count[a] - len(split) / 6) < 1 for a in _NO_CALL)
            for count, split in zip(counts, splits, strict=True)
        ),
        ", ".join(f"{_listed([count[a] for count in counts])} {a}" for a in ("call", *_NO_CALL)),
    )
    classes = [[r for r in split if bool(r.needs) == calls] for split in splits for calls in (True, False)]
    turns = [sum(bool(record.history) for record in each) / max(len(each), 1) for each in classes]
    detail = f"{_listed([f'{share:.0%}' for share in turns])} (half of each class in each split)"
    yield judged("timing samples with earlier turns", set(turns) == {0.5}, detail)
    with_turns = [[record for record in split if record.history] for split in splits]
    if all(with_turns):
        yield _a_third("earlier turns that decide", with_turns, {"turns_decide"})
    yield _even_categories(corpus, splits)

    def is_sound(record: Record) -> bool:
        if not isinstance(record, TimingRecord):
            return False
        truth = record.ground_truth
        has = {"call": truth.calls, "answer": truth.direct_answer, "ask": truth.about in corpus.catalog}
        return (
            all(bool(gold) == (action == truth.action) for action, gold in has.items())
            and bool(truth.reasoning)
            and ("history" in record.tags) == bool(record.history)
        )

    yield _each("timing samples whose gold or tags do not fit", corpus, is_sound)


def _planning(corpus: Corpus, splits: list[list[Record]]) -> Iterator[Finding]:
    for tag in PLANNING_TAGS:
        yield _a_third(f"plans tagged {tag}", splits, {tag})
    uses = Counter(frozenset(record.gold_tools) for record in corpus.records)
    yield _each("plans that share their tools", corpus, lambda r: uses[frozenset(r.gold_tools)] == 1)
    yield _each("plans outside 3 to 10 steps", corpus, lambda r: 3 <= len(gold_steps(r)) <= 10)

    def is_sound(record: Record) -> bool:
        pool = set(record.candidate_tools or ())
        return 20 <= len(pool) <= 30 and any(
            pool - set(record.gold_tools) >= set(decoy)
            and abs(len(decoy) - len(set(record.gold_tools))) <= 1
            and frozenset(decoy) not in uses
            and _is_connected(decoy, corpus.catalog)
            for decoy in record.ground_truth.metadata.get("decoys", ())
        )

    yield _each("pools other than 20 to 30 tools with a decoy workflow", corpus, is_sound)


def _is_connected(workflow: list[str], catalog: Catalog) -> bool:
    """Whether each tool feeds a later one or is fed by an earlier one."""
    tools = [catalog[tool_id] for tool_id in workflow]
    return all(
        any(gives(earlier) & takes(tool) for earlier in tools[:at])
        or any(gives(tool) & takes(later) for later in tools[at + 1 :])
        for at, tool in enumerate(tools)
    )


def _each(check: str, corpus: Corpus, is_sound: Callable[[Record], bool]) -> Finding:
    faults = [record.sample_id for record in corpus.records if not is_sound(record)]
    return none_of(check, faults, len(corpus.records), "samples")


def _a_third(check: str, splits: list[list[Record]], tags: set[str]) -> Finding:
    shares = [sum(not tags.isdisjoint(record.tags) for record in split) / len(split) for split in splits]
    detail = f"{_listed([f'{share:.0%}' for share in shares])} (at least a third of each split)"
    return judged(check, min(shares) >= 1 / 3, detail)


def _listed(values: Sequence[object]) -> str:
    return " / ".join(map(str, values))
