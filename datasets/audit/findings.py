"""What a check found."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import WILD_SPLITS

_SHOWN = 3


class Finding(NamedTuple):
    """`skip` is a check that could not run, and `info` a figure that has no limit."""

    status: Literal["pass", "fail", "skip", "info"]
    check: str
    detail: str


def judged(check: str, passed: bool, detail: str) -> Finding:
    return Finding("pass" if passed else "fail", check, detail)


def skipped(check: str, needed: str) -> Finding:
    return Finding("skip", check, f"needs {needed}")


def none_of(check: str, faults: Sequence[str], total: int, things: str) -> Finding:
    """Passes if there were `things` to check and no fault was found."""
    if not total:
        return skipped(check, things)
    return judged(check, not faults, f"{len(faults):,} found in {total:,} {things}{examples(faults)}")


def part_of(corpus: Corpus, *, wild: bool) -> Corpus:
    return replace(corpus, records=[r for r in corpus.records if (r.split in WILD_SPLITS) == wild])


def marked_wild(findings: Iterable[Finding]) -> Iterator[Finding]:
    return (finding._replace(check=f"wild {finding.check}") for finding in findings)


def wild_apart(check: Callable[[Corpus], Iterable[Finding]], corpus: Corpus) -> Iterator[Finding]:
    """The wild splits are written in another way. Judged together, one part could hide the other's fault."""
    if (plain := part_of(corpus, wild=False)).records:
        yield from check(plain)
    if (wild := part_of(corpus, wild=True)).records:
        yield from marked_wild(check(wild))


def examples(faults: Sequence[str]) -> str:
    lines = [*faults[:_SHOWN], *([f"and {len(faults) - _SHOWN:,} more"] if len(faults) > _SHOWN else [])]
    return "".join(f"\n        {line}" for line in lines)
