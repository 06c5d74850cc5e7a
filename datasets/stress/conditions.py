"""The requests of a run under a stress condition: in another wording, with typos, or both."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, Field

from sage_bench.datasets.agent_requests import challenge_of
from sage_bench.datasets.bundled import BUNDLED, BUNDLED_FOLDER
from sage_bench.datasets.readers.fields import Fields, as_text
from sage_bench.datasets.readers.files import listed_rows
from sage_bench.datasets.readers.rows import FieldError
from sage_bench.datasets.records import Record
from sage_bench.datasets.sources.registry import SOURCES
from sage_bench.datasets.stress.typos import open_words, with_typos
from sage_bench.datasets.text import request_hash
from sage_bench.errors import UserError, unknown_choice

Wording = Literal["original", "reworded"]

REWORDED_FOLDER = "reworded"


class _Rewording(BaseModel):
    sample_id: str = Field(min_length=1)
    instruction: str = Field(pattern=r"\S")


_FIELDS = Fields(_Rewording.model_fields)


def posed_requests(
    source: str, records: Sequence[Record], wording: Wording, typos: float, seed: int
) -> dict[str, str]:
    """Each record's request, by sample id. A condition that cannot be applied is an error."""
    if wording not in get_args(Wording):
        raise unknown_choice("wording", wording, get_args(Wording))
    if type(typos) not in (int, float) or not 0 <= typos <= 1:
        raise UserError(f"typos is the share of words to mistype, from 0 to 1; got {typos!r}.")
    requests = _reworded(source, records) if wording == "reworded" else [r.instruction for r in records]
    pairs = list(zip(requests, records, strict=True))
    if not typos:
        return {record.sample_id: request for request, record in pairs}
    if not any(any(open_words(request, record)) for request, record in pairs):
        raise UserError(
            f"No request of {source} has a word that can be mistyped. Typos need a script with letter case."
        )
    return {record.sample_id: with_typos(request, record, typos, seed) for request, record in pairs}


def read_rewordings(path: Path) -> dict[str, str]:
    """From rows of `sample_id` and `instruction`."""
    rewordings: dict[str, str] = {}
    for row in listed_rows(path):
        with row.blamed():
            fields = {name: as_text(value) for name, value in _FIELDS.read(row.value).items()}
            rewording = _Rewording.model_validate(fields)
            if rewording.sample_id in rewordings:
                raise FieldError("sample_id", f"{rewording.sample_id!r} occurs twice.")
        rewordings[rewording.sample_id] = rewording.instruction
    return rewordings


def _reworded(source: str, records: Sequence[Record]) -> list[str]:
    folder = _folder_of(source) / REWORDED_FOLDER
    paths = {
        challenge: folder / f"{challenge}.jsonl" for challenge in sorted(set(map(challenge_of, records)))
    }
    for path in paths.values():
        if not path.is_file():
            raise UserError(f"wording=reworded needs {path}, with rows of `sample_id` and `instruction`.")
    written = {challenge: read_rewordings(path) for challenge, path in paths.items()}
    requests = []
    for record in records:
        challenge = challenge_of(record)
        # The agent task prefixes an id that two challenges share.
        known_as = (record.sample_id, record.sample_id.removeprefix(f"{challenge}:"))
        request = next(filter(None, map(written[challenge].get, known_as)), None)
        if request is None:
            hint = " The bundled data has them for dev and test." if source == BUNDLED else ""
            raise UserError(
                f"{paths[challenge]} has no rewording of the {record.split} sample {record.sample_id}.{hint}"
            )
        if request_hash(request) == request_hash(record.instruction):
            raise UserError(f"{paths[challenge]} gives {record.sample_id} the same words as the original.")
        requests.append(request)
    return requests


def _folder_of(source: str) -> Path:
    if source in SOURCES:
        raise UserError(
            f"{source} has no rewordings. To use your own, run `sage-bench data export {source} --out DIR` "
            f"and put them in DIR/{REWORDED_FOLDER}/."
        )
    path = BUNDLED_FOLDER if source == BUNDLED else Path(source).expanduser()
    return path if path.is_dir() else path.parent
