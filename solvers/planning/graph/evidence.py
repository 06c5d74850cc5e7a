"""How strongly the words, phrases and clauses of a request point at each candidate tool."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.text import content_terms, split_identifiers, tokenize, words
from sage_bench.datasets.tool import Tool
from sage_bench.routing.clauses import clauses
from sage_bench.routing.encoder import Encoder
from sage_bench.routing.index import Scores
from sage_bench.solvers.planning.graph.values import proper_names, without_values

_PHRASE_WORDS = 4
_UNRELATED_COSINE = 0.3


class Claims(NamedTuple):
    """Pieces of the request by tools: how well each tool fits a piece, and the share of it that it wins."""

    fit: Scores
    share: Scores
    weight: Scores


@dataclass(frozen=True)
class Evidence:
    """`mentions` spreads each tool over the clauses, and over the phrases, that `pieces` holds."""

    by_tool: dict[str, Scores]
    claims: dict[str, Claims]
    pieces: dict[str, list[str]]
    mentions: dict[str, Scores]
    likeness: Scores


class Reader:
    """Compares requests with the tools of one catalogue, and encodes each text once."""

    def __init__(self, catalog: Catalog, encoder: Encoder) -> None:
        self._catalog, self._encoder = catalog, encoder
        self._vectors: dict[str, Scores] = {}
        self._tool_vectors: dict[str, Scores] = {}
        self._tools_with = Counter(term for tool in catalog for term in set(tokenize(tool.text)))

    def vectors(self, texts: Sequence[str]) -> Scores:
        if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            self._vectors.update(zip(new, self._encoder.examples(new), strict=True))
        return np.array([self._vectors[text] for text in texts])

    def relevance(self, request: str) -> Scores:
        """Each catalogue tool's best standing with the request or one of its clauses or phrases."""
        plain = _plain(request)
        # Each length of text has its own batch, which saves padding.
        pieces = ([plain], clauses(plain), _phrases(plain))
        cosines = np.vstack([self.vectors(texts) for texts in pieces]) @ self._catalog_vectors.T
        below_best = (cosines - cosines.max(axis=1, keepdims=True) / 2).max(axis=0)
        return np.asarray(below_best + cosines[0] / 3)

    def evidence(self, request: str, tools: Sequence[Tool]) -> Evidence:
        plain = _plain(request)
        parts, phrases = clauses(plain), _phrases(plain)
        views = {
            "text": self._passages([tool.text for tool in tools]),
            "name": self.vectors([_name(tool) for tool in tools]),
            "example": self.vectors([_example(tool) for tool in tools]),
        }
        blend = sum(views.values()) + views["text"]
        blend /= np.linalg.norm(blend, axis=1, keepdims=True)
        by_tool, claims = self._word_evidence(plain, tools)
        for piece, texts in (("request", [plain]), ("clause", parts), ("phrase", phrases)):
            vectors = self.vectors(texts)
            by_tool |= {f"{piece} to {view}": 4 * (vectors @ v.T).max(axis=0) for view, v in views.items()}
            if piece != "request":
                weight = np.full(len(texts), 1 if piece == "clause" else 0.4)
                claims[piece] = _claims(4 * vectors @ blend.T, 0.2, weight)
        pieces = {"clause": parts, "phrase": phrases}
        mentions = {
            piece: _softmax(claims[piece].fit / 0.2 + np.log(claims[piece].share) / 2, axis=0)
            for piece in pieces
        }
        return Evidence(by_tool, claims, pieces, mentions, blend @ blend.T)

    def _word_evidence(
        self, plain: str, tools: Sequence[Tool]
    ) -> tuple[dict[str, Scores], dict[str, Claims]]:
        asked = _keywords(plain)
        vocabulary = list(dict.fromkeys(w for tool in tools for part in _word_lists(tool) for w in part))
        column = {word: at for at, word in enumerate(vocabulary)}
        same = np.array([_stem(word) for word in asked])[:, None] == [_stem(word) for word in vocabulary]
        cosines = self.vectors(asked) @ self.vectors(vocabulary).T
        alike = np.maximum(same, (cosines - _UNRELATED_COSINE) / (1 - _UNRELATED_COSINE))
        rarity, found, found_exactly = self._rarity(vocabulary), alike.max(axis=0), same.max(axis=0)
        rows, fits = [], []
        for tool in tools:
            name, text, inputs = ([column[word] for word in part] for part in _word_lists(tool))
            rows.append(
                {
                    "name's words found": 2 * found[name] @ rarity[name] / rarity[name].sum(),
                    "name's words found exactly": found_exactly[name] @ rarity[name] / rarity[name].sum(),
                    "name's worst word": 2 * found[name].min(),
                    "name's rarest word": found[name][rarity[name].argmax()],
                    "text's words found": 5 * found[text] @ rarity[text] / rarity[text].sum(),
                    "text's words found exactly": found_exactly[text] @ rarity[text],
                    "inputs' words found": found[inputs].mean(),
                }
            )
            fits.append([alike[:, part].max(axis=1) for part in (name, text, inputs)])
        by_name, by_text, by_inputs = np.array(fits).transpose(1, 2, 0)
        named = set(words(" ".join(proper_names(plain))))
        weight = self._rarity(asked) * [0.5 if word in named else 1 for word in asked]
        return {key: np.array([row[key] for row in rows]) for key in rows[0]}, {
            "name word": _claims(by_name, 0.12, weight),
            "word": _claims((by_name + 2 * np.maximum(by_text, by_inputs)) / 3, 0.12, weight),
        }

    def _passages(self, texts: Sequence[str]) -> Scores:
        if new := [text for text in texts if text not in self._tool_vectors]:
            self._tool_vectors.update(zip(new, self._encoder.passages(new), strict=True))
        return np.array([self._tool_vectors[text] for text in texts])

    def _rarity(self, keywords: Iterable[str]) -> Scores:
        """Inverse document frequency, from 0 to 1."""
        size = len(self._catalog) + 2
        return np.array([math.log(size / (1 + self._tools_with[_stem(w)]), size) for w in keywords])

    @cached_property
    def _catalog_vectors(self) -> Scores:
        return self._encoder.passages([tool.text for tool in self._catalog])


def _claims(fit: Scores, temperature: float, weight: Scores) -> Claims:
    return Claims(fit, _softmax(fit / temperature, axis=1), weight)


def _softmax(scores: Scores, axis: int) -> Scores:
    raised = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return np.asarray(raised / raised.sum(axis=axis, keepdims=True))


def _plain(request: str) -> str:
    return " ".join(without_values(request).split()) or request


def _phrases(plain: str) -> list[str]:
    """Overlapping runs of words, since one clause often asks for several steps."""
    pieces = plain.split()
    starts = range(0, max(len(pieces) - _PHRASE_WORDS + 2, 1), 2)
    return [" ".join(pieces[start : start + _PHRASE_WORDS]) for start in starts]


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return " ".join(tokenize(word))


@lru_cache(maxsize=1 << 14)
def _keywords(text: str) -> list[str]:
    """Never empty, so that every comparison has something on both sides."""
    terms = set(content_terms(text))
    kept = (word for word in words(split_identifiers(text)) if terms.intersection(tokenize(word)))
    return list(dict.fromkeys(kept)) or [text]


def _name(tool: Tool) -> str:
    return split_identifiers(tool.name or tool.tool_id)


def _example(tool: Tool) -> str:
    return next((_plain(e.instruction) for e in tool.invoke_examples if e.instruction), _name(tool))


def _word_lists(tool: Tool) -> tuple[list[str], list[str], list[str]]:
    """The keywords of its name, of all its text, and of its inputs."""
    choices = (str(choice) for parameter in tool.inputs for choice in parameter.enum or ())
    inputs = " ".join([*(parameter.name for parameter in tool.inputs), *choices])
    text = f"{tool.tool_id} {tool.text} {_example(tool)}"
    return _keywords(_name(tool)), _keywords(text), _keywords(inputs or _name(tool))
