"""The requests of all three challenges, mixed, for the agent task."""

from collections import Counter
from pathlib import Path

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.load import challenges_of, load_corpus
from sage_bench.datasets.records import RECORD_TYPES, Challenge, Record, TimingRecord
from sage_bench.datasets.seeds import stable_seed
from sage_bench.errors import UserError


def challenge_of(record: Record) -> Challenge:
    return next(challenge for challenge, kind in RECORD_TYPES.items() if isinstance(record, kind))


def load_mixed(source: str, catalog: str | None = None) -> Corpus:
    """In a stable shuffled order. A search covers the catalogue, unless a sample has its own tools."""
    corpora = [load_corpus(challenge, source, catalog) for challenge in _challenges(source, catalog)]
    every = [record for corpus in corpora for record in corpus.records]
    scorable = [record for record in every if not _lacks_gold_call(record)]
    uses = Counter(record.sample_id for record in scorable)
    records = [_for_agent(record, uses[record.sample_id] > 1) for record in scorable]
    records.sort(key=lambda record: stable_seed(record.sample_id))
    tools = {tool.tool_id: tool for corpus in reversed(corpora) for tool in corpus.catalog}
    left_out = {f"{c.challenge}: {reason}": n for c in corpora for reason, n in c.left_out.items()}
    if len(scorable) < len(every):
        left_out["a tool is needed, but the source does not say which"] = len(every) - len(scorable)
    return Corpus(corpora[0].source, corpora[0].challenge, Catalog(tools.values()), records, left_out)


def _challenges(source: str, catalog: str | None) -> list[Challenge]:
    if not Path(source).expanduser().is_file():
        return challenges_of(source)
    faults = []
    for challenge in RECORD_TYPES:
        try:
            load_corpus(challenge, source, catalog)
        except UserError as error:
            faults.append(f"As {challenge}: {error}")
        else:
            return [challenge]
    raise UserError("\n".join([f"{source} could not be read.", *faults]))


def _lacks_gold_call(record: Record) -> bool:
    return isinstance(record, TimingRecord) and record.ground_truth.should_call_tool and not record.gold_tools


def _for_agent(record: Record, shares_id: bool) -> Record:
    # "No offered tool fits" is true only of the tools that were offered.
    keeps_tools = isinstance(record, TimingRecord) or record.tools
    return record.model_copy(
        update={
            "sample_id": f"{challenge_of(record)}:{record.sample_id}" if shares_id else record.sample_id,
            "candidate_tools": record.candidate_tools if keeps_tools else None,
        }
    )
