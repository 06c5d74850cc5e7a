"""A router in one `.npz` file: JSON and plain arrays, and no pickle."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.readers.files import replacing
from sage_bench.datasets.tool import Tool
from sage_bench.errors import UserError
from sage_bench.routing.encoder import Encoder
from sage_bench.routing.router.everyday import EverydayMap
from sage_bench.routing.router.fusion import Weights
from sage_bench.routing.router.precedents import Precedent, PrecedentSignals
from sage_bench.routing.router.signals import CatalogSignals
from sage_bench.routing.router.tool_texts import own_examples
from sage_bench.routing.vector_cache import Vectors

Parts = tuple[CatalogSignals, PrecedentSignals | None, Weights, bool]
"""The last says whether the weights were set by hand."""


class _Contents(BaseModel):
    format: Literal[1]
    encoder: tuple[str, str | None, str | None]
    encoder_identity: str
    has_map: bool
    tools: list[Tool]
    examples: dict[str, list[str]]
    precedents: list[Precedent]
    weights: dict[str, float]
    set_by_hand: bool = False

    @property
    def rows(self) -> list[int]:
        """How many vectors each tool has."""
        return [1 + len(own_examples(tool)) + len(self.examples.get(tool.tool_id, ())) for tool in self.tools]

    def fits(self, arrays: dict[str, Vectors], width: int) -> bool:
        wanted: dict[str, tuple[int, ...]] = {"vectors": (sum(self.rows), width)}
        if self.precedents:
            wanted["past"] = (len(self.precedents), width)
        if self.has_map:
            wanted |= {"tool_mean": (width,), "request_mean": (width,), "matrix": (width, width)}
        named = all(0 <= at < len(self.tools) for each in self.precedents for at in each.tools)
        return named and wanted == {name: array.shape for name, array in arrays.items()}


def write_router(
    path: Path, base: CatalogSignals, past: PrecedentSignals | None, weights: Weights, set_by_hand: bool
) -> None:
    contents = _Contents(
        format=1,
        encoder=(base.encoder.name, base.encoder.query_prompt, base.encoder.passage_prompt),
        encoder_identity=base.encoder.identity,
        has_map=base.everyday is not None,
        tools=base.catalog.tools,
        examples={tool_id: list(texts) for tool_id, texts in base.examples.items()},
        precedents=list(past.precedents) if past else [],
        weights=dict(weights),
        set_by_hand=set_by_hand,
    )
    arrays = {
        "contents": np.frombuffer(contents.model_dump_json(exclude_defaults=True).encode(), dtype=np.uint8),
        "vectors": np.vstack([base.profiles[:0], *map(base.vectors_of, base.catalog.ids)]),
        **({"past": np.stack([past.known[each.query] for each in past.precedents])} if past else {}),
        **(base.everyday._asdict() if base.everyday else {}),
    }
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)


def read_router(path: Path) -> Parts:
    contents, arrays = _unpacked(path)
    encoder = Encoder(*contents.encoder)
    if encoder.identity != contents.encoder_identity:
        raise UserError(
            f"The encoder {encoder.name} has changed since {path} was saved. Build the router again."
        )
    if not contents.fits(arrays, encoder.dimensions):
        raise _damaged(path)
    everyday = EverydayMap(*(arrays[name] for name in EverydayMap._fields)) if contents.has_map else None
    blocks = np.split(arrays["vectors"], np.cumsum(contents.rows, dtype=int))[:-1]
    known = {tool.tool_id: block for tool, block in zip(contents.tools, blocks, strict=True)}
    base = CatalogSignals(Catalog(contents.tools), encoder, contents.examples, everyday, known)
    if not contents.precedents:
        return base, None, contents.weights, contents.set_by_hand
    asked = dict(zip((each.query for each in contents.precedents), arrays["past"], strict=True))
    return base, PrecedentSignals(base, contents.precedents, asked), contents.weights, contents.set_by_hand


def _unpacked(path: Path) -> tuple[_Contents, dict[str, Vectors]]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None
    try:
        with file, np.load(file, allow_pickle=False) as stored:
            arrays = dict(stored)
        return _Contents.model_validate_json(arrays.pop("contents").tobytes()), arrays
    # zipfile and NumPy raise ten kinds of error between them, by where the damage lies.
    except Exception as error:
        raise _damaged(path) from error


def _damaged(path: Path) -> UserError:
    return UserError(f"{path} is damaged, or is not a saved router of this version. Build the router again.")
