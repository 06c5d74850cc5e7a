"""From the `source`, `catalog` and `split` of a task to its records."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import get_args

from sage_bench.datasets.bundled import BUNDLED, bundled_catalog, load_bundled
from sage_bench.datasets.catalog import load_catalog
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.readers.folder import challenges_in, load_files
from sage_bench.datasets.records import RECORD_TYPES, Challenge, Record, Split, TimingRecord
from sage_bench.datasets.sources.registry import SOURCES, load_source
from sage_bench.errors import UserError, unknown_choice

SPLITS: tuple[Split, ...] = get_args(Split)


def load_corpus(challenge: Challenge, source: str = BUNDLED, catalog: str | None = None) -> Corpus:
    """All splits of the bundled data, a public source or a path. `catalog` replaces the source's tools."""
    if not is_named(source):
        path = _existing_path(source)
        return load_files(challenge, path, catalog, bundled_catalog)
    corpus = _load_named(challenge, source)
    return _with_catalog(corpus, catalog) if catalog else corpus


def challenges_of(source: str) -> list[Challenge]:
    """The challenges that a named source or a folder has samples for."""
    if source == BUNDLED:
        return list(RECORD_TYPES)
    if source in SOURCES:
        return list(SOURCES[source].challenges)
    return challenges_in(_existing_path(source))


def split_names(split: str | Sequence[str]) -> list[Split]:
    """A split, a list of them or `all`, in one spelling."""
    asked = split.split(",") if isinstance(split, str) else list(split)
    for name in asked:
        if name not in (*SPLITS, "all"):
            raise unknown_choice("split", name, (*SPLITS, "all"))
    return [name for name in SPLITS if name in asked or "all" in asked]


def select_split(corpus: Corpus, split: str | Sequence[str]) -> list[Record]:
    wanted = split_names(split)
    records = [record for record in corpus.records if record.split in wanted]
    if not records:
        present = ", ".join(sorted({record.split for record in corpus.records}))
        raise UserError(
            f"{corpus.source} has no {corpus.challenge} sample in split {split}. It has: {present}."
        )
    return records


def is_named(source: str) -> bool:
    return source == BUNDLED or source in SOURCES


def _existing_path(source: str) -> Path:
    path = Path(source).expanduser()
    if not path.exists():
        raise UserError(
            f"{unknown_choice('source', source, [BUNDLED, *SOURCES])} No such file exists either."
        )
    return path


@cache
def _load_named(challenge: Challenge, source: str) -> Corpus:
    return load_bundled(challenge) if source == BUNDLED else load_source(source, challenge)


def _with_catalog(corpus: Corpus, path: str) -> Corpus:
    changed = replace(corpus, catalog=load_catalog(path))
    for record in changed.records:
        about = record.ground_truth.about if isinstance(record, TimingRecord) else None
        for tool_id in filter(None, (*record.accepted_tools, about, *(record.candidate_tools or ()))):
            if tool_id not in changed.catalog:
                raise UserError(
                    f"{path} lacks the tool {tool_id!r}, which sample {record.sample_id} of {corpus.source} "
                    "needs. To evaluate your own tools, also give your own requests as `source`."
                )
    return changed
