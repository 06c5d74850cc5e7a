"""A router in one `.npz` file: JSON and plain arrays, and no pickle."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from pydantic import BaseModel

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.tool import Tool
from sage_bench.errors import UserError
from sage_bench.routing.encoder import Encoder
from sage_bench.routing.router.everyday import EverydayMap
from sage_bench.routing.router.fusion import Weights
from sage_bench.routing.router.precedents import Precedent, PrecedentSignals
from sage_bench.routing.router.signals import CatalogSignals

_FORMAT = 1

Parts = tuple[CatalogSignals, PrecedentSignals | None, Weights]


class _Contents(BaseModel):
    format: int
    encoder: tuple[str, str | None, str | None]
    tools: list[Tool]
    examples: dict[str, list[str]]
    rows: list[int]
    precedents: list[Precedent]
    weights: dict[str, float]


def write_router(path: Path, base: CatalogSignals, past: PrecedentSignals | None, weights: Weights) -> None:
    vectors = [base.vectors_of(tool_id) for tool_id in base.catalog.ids]
    contents = _Contents(
        format=_FORMAT,
        encoder=(base.encoder.name, base.encoder.query_prompt, base.encoder.passage_prompt),
        tools=base.catalog.tools,
        examples={tool_id: list(texts) for tool_id, texts in base.examples.items()},
        rows=[*map(len, vectors)],
        precedents=list(past.precedents) if past else [],
        weights=dict(weights),
    )
    arrays = {
        "contents": np.frombuffer(contents.model_dump_json(exclude_defaults=True).encode(), dtype=np.uint8),
        "vectors": np.vstack([base.profiles[:0], *vectors]),
        **({"past": np.stack([past.known[each.query] for each in past.precedents])} if past else {}),
        **(base.everyday._asdict() if base.everyday else {}),
    }
    draft = path.with_name(f"{path.name}.part")
    try:
        with draft.open("wb") as file:
            np.savez(file, **arrays)
        draft.replace(path)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None


def read_router(path: Path) -> Parts:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            arrays = dict(stored)
        contents = _Contents.model_validate_json(arrays["contents"].tobytes())
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, EOFError, BadZipFile):
        raise UserError(f"{path} is damaged, or is not a saved router.") from None
    if contents.format != _FORMAT:
        raise UserError(f"{path} was saved by another version of sage-bench. Build the router again.")
    catalog = Catalog(contents.tools)
    everyday = EverydayMap(*(arrays[name] for name in EverydayMap._fields)) if "matrix" in arrays else None
    known = dict(
        zip(catalog.ids, np.split(arrays["vectors"], np.cumsum(contents.rows, dtype=int)), strict=False)
    )
    base = CatalogSignals(catalog, Encoder(*contents.encoder), contents.examples, everyday, known)
    if not contents.precedents:
        return base, None, contents.weights
    asked = dict(zip((each.query for each in contents.precedents), arrays["past"], strict=True))
    return base, PrecedentSignals(base, contents.precedents, asked), contents.weights
