"""Every check, on one folder."""

from collections.abc import Iterator
from pathlib import Path

from sage_bench.datasets.audit import design, integrity, repetition
from sage_bench.datasets.audit.balance import balance
from sage_bench.datasets.audit.blind import BLIND_FILE, blind_findings, effect_findings, read_blind_answers
from sage_bench.datasets.audit.findings import Finding, judged, part_of, skipped, wild_apart
from sage_bench.datasets.audit.probes.planning import planning_shortcuts
from sage_bench.datasets.audit.probes.selection import SearchFor, keyword_search, selection_shortcuts
from sage_bench.datasets.audit.probes.timing import timing_shortcuts
from sage_bench.datasets.audit.rewordings import rewording_findings
from sage_bench.datasets.bundled import BUNDLED_FOLDER, bundled_catalog
from sage_bench.datasets.catalog import load_catalog
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.readers.folder import challenges_in, load_files
from sage_bench.datasets.readers.tool_lists.catalogs import catalog_in
from sage_bench.datasets.records import RECORD_TYPES
from sage_bench.datasets.stress.conditions import REWORDED_FOLDER
from sage_bench.errors import UserError


def audit_folder(folder: Path, search_for: SearchFor) -> Iterator[Finding]:
    """Findings come one by one, so that a long audit shows its progress."""
    is_bundled = folder.resolve() == BUNDLED_FOLDER.resolve()
    challenges = list(RECORD_TYPES) if is_bundled else challenges_in(folder)
    if not challenges:
        names = ", ".join(f"{challenge}.jsonl" for challenge in RECORD_TYPES)
        raise UserError(f"{folder} holds no samples to audit. Name their files {names} (or .json, or .csv).")
    yield from integrity.manifest_findings(folder, required=is_bundled)

    corpora = []
    for challenge in RECORD_TYPES:
        check = f"{challenge} schema and ids"
        if challenge not in challenges:
            yield skipped(check, f"{challenge} samples")
            continue
        try:
            corpora.append(load_files(challenge, folder, None, bundled_catalog))
        except UserError as error:
            yield judged(check, False, str(error))
        else:
            yield judged(check, True, f"{len(corpora[-1].records):,} samples read")
    if not corpora:
        return

    own = catalog_in(folder)
    catalog = load_catalog(own) if own else max((corpus.catalog for corpus in corpora), key=len)
    if is_bundled:
        yield from design.catalog_design(catalog)
        for corpus in corpora:
            yield from design.corpus_design(corpus)
    else:
        yield skipped("counts and make-up", "the bundled data")
    yield integrity.invalid_examples(catalog)
    yield from effect_findings(folder, catalog)
    yield from repetition.description_findings(catalog)
    yield repetition.leaks(corpora)
    for corpus in corpora:
        yield from repetition.request_findings(corpus)
        yield from wild_apart(_corpus_findings, corpus)
        if corpus.challenge == "tool_selection":
            # Wild requests are written with no keyword score to aim for.
            yield keyword_search(part_of(corpus, wild=False), search_for)
    if is_bundled or (folder / REWORDED_FOLDER).is_dir():
        yield from rewording_findings(folder / REWORDED_FOLDER, corpora)

    if (folder / BLIND_FILE).is_file():
        answers = read_blind_answers(folder)
        for corpus in corpora:
            yield from blind_findings(answers, corpus)
    else:
        yield skipped("blind agreement", BLIND_FILE)


def _corpus_findings(corpus: Corpus) -> Iterator[Finding]:
    yield integrity.failing_gold(corpus)
    yield balance(corpus)
    if corpus.challenge == "timing":
        yield from timing_shortcuts(corpus)
    elif corpus.challenge == "planning":
        yield integrity.untyped_dependencies(corpus)
        yield from planning_shortcuts(corpus)
    else:
        yield from selection_shortcuts(corpus)
