"""The blind check: what a model answered that had the catalogue and the requests, but no gold."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel

from sage_bench.datasets.audit.findings import Finding, judged, none_of, skipped, wild_apart
from sage_bench.datasets.audit.rewordings import COVERED_SPLITS
from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.readers.files import jsonl_rows
from sage_bench.datasets.records import Challenge, Record
from sage_bench.datasets.stress.conditions import Wording
from sage_bench.datasets.tool import Effect

BLIND_FILE = "blind_check.jsonl"
EFFECTS_FILE = "effect_check.jsonl"
MIN_AGREEMENT = 0.95


class BlindAnswer(BaseModel):
    """Round 1 is the first pass, judged against the gold as it then stood. Later rounds solve mended samples.

    An entry of `answer` such as `a or b` names tools that serve equally, and is judged by the first.
    `flag` is the checker's doubt, `review` what came of a doubt or a disagreement that changed nothing, and
    `mended` what was changed after this round. Each `wording` of a request has its own rounds.
    """

    sample_id: str
    challenge: Challenge
    wording: Wording = "original"
    round: int
    answer: list[str]
    agrees: bool
    flag: str = ""
    review: str = ""
    mended: str = ""
    metadata: dict[str, str] = {}


def read_blind_answers(folder: Path) -> list[BlindAnswer]:
    answers = []
    for row in jsonl_rows(folder / BLIND_FILE):
        with row.blamed():
            answers.append(BlindAnswer.model_validate(row.value))
    return answers


def blind_findings(answers: Sequence[BlindAnswer], corpus: Corpus) -> Iterator[Finding]:
    """The two wordings are judged apart, so that neither can make up for the other."""
    name = corpus.challenge
    original = [a for a in answers if a.challenge == name and a.wording == "original"]
    reworded = [a for a in answers if a.challenge == name and a.wording == "reworded"]
    yield from wild_apart(lambda part: _agreement(name, original, part.records), corpus)
    if reworded:
        solved = {answer.sample_id for answer in reworded}
        due = [r for r in corpus.records if r.split in COVERED_SPLITS or r.sample_id in solved]
        yield from _agreement(f"reworded {name}", reworded, due)
    else:
        yield skipped(f"reworded {name} blind agreement", "blind answers to the rewordings")


def _agreement(name: str, answers: Sequence[BlindAnswer], records: Sequence[Record]) -> Iterator[Finding]:
    ids = {record.sample_id for record in records}
    ours = [answer for answer in answers if answer.sample_id in ids]
    first = {answer.sample_id: answer for answer in ours if answer.round == 1}
    agreed = sum(r.sample_id in first and first[r.sample_id].agrees for r in records)
    later = [answer.agrees for answer in ours if answer.round > 1]
    yield judged(
        f"{name} blind agreement",
        agreed >= MIN_AGREEMENT * len(records),
        f"{agreed} of {len(records)} at first pass (at least {MIN_AGREEMENT:.0%}); "
        f"{sum(bool(answer.flag) for answer in first.values())} flagged, "
        f"{len({answer.sample_id for answer in ours if answer.mended})} mended, "
        + (f"{sum(later)} of {len(later)} agreed when solved again" if later else "none solved again"),
    )
    unsettled = [a.sample_id for a in ours if (a.flag or not a.agrees) and not (a.mended or a.review)]
    yield none_of(f"{name} doubts left open", unsettled, len(ours), "blind answers")


class EffectLabels(BaseModel):
    """A tool's effect by its labeller, and by a checker who had not seen that. `mended` explains a change."""

    tool_id: str
    label: Effect
    blind: Effect
    hesitated: bool = False
    mended: str = ""
    metadata: dict[str, str] = {}


def effect_findings(folder: Path, catalog: Catalog) -> Iterator[Finding]:
    if not (folder / EFFECTS_FILE).is_file():
        yield skipped("effect agreement", EFFECTS_FILE)
        return
    found = {}
    for row in jsonl_rows(folder / EFFECTS_FILE):
        with row.blamed():
            labels = EffectLabels.model_validate(row.value)
        if labels.tool_id in catalog:
            found[labels.tool_id] = labels
    agreed = sum(each.label == each.blind for each in found.values())
    yield judged(
        "effect agreement",
        agreed >= MIN_AGREEMENT * len(catalog),
        f"{agreed:,} of {len(catalog):,} (at least {MIN_AGREEMENT:.0%}); "
        f"{sum(each.hesitated for each in found.values())} with hesitation, "
        f"{sum(bool(each.mended) for each in found.values())} mended",
    )
    changed = [i for i, each in found.items() if catalog[i].effect != each.label and not each.mended]
    yield none_of("effects changed without a note", changed, len(found), "tools")
