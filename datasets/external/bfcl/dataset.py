"""The entries of the Berkeley Function Calling Leaderboard, v4."""

import json
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from sage_bench.datasets.external.bfcl.backends import Backends, documentation_file
from sage_bench.datasets.external.functions import Function
from sage_bench.datasets.records import Turn
from sage_bench.datasets.sources.building import read_lines
from sage_bench.datasets.sources.download import source_folder
from sage_bench.datasets.sources.loaders.bfcl import DATA

SourceLanguage = Literal["java", "javascript"]

SIMPLE = ("simple_python", "simple_java", "simple_javascript")
NON_LIVE = (*SIMPLE, "multiple", "parallel", "parallel_multiple")
LIVE = ("live_simple", "live_multiple", "live_parallel", "live_parallel_multiple")
IRRELEVANCE = ("irrelevance", "live_irrelevance")
RELEVANCE = "live_relevance"
SINGLE_TURN = (*NON_LIVE, *LIVE, *IRRELEVANCE, RELEVANCE)
MULTI_TURN = ("multi_turn_base", "multi_turn_miss_func", "multi_turn_miss_param", "multi_turn_long_context")
CATEGORIES = (*SINGLE_TURN, *MULTI_TURN)
GROUPS = {
    "all": CATEGORIES,
    "single_turn": SINGLE_TURN,
    "multi_turn": MULTI_TURN,
    "non_live": NON_LIVE,
    "live": LIVE,
    "simple": SIMPLE,
}

MAX_STEPS = 20
"""The replies with calls that one turn may have. The run stops once it has executed one more."""

_SOURCE_LANGUAGES: dict[str, SourceLanguage] = {"simple_java": "java", "simple_javascript": "javascript"}
_LANGUAGE_NAMES = {None: "Python 3", "java": "Java 8", "javascript": "JavaScript"}


class BfclEntry(BaseModel):
    """A question without its answer. `missed_function` maps a turn to the tools withheld until then."""

    id: str
    category: str
    question: list[list[Turn]]
    function: list[Any] = []
    involved_classes: list[str] = []
    initial_config: dict[str, Any] = {}
    missed_function: dict[int, list[str]] = {}

    @property
    def language(self) -> SourceLanguage | None:
        return _SOURCE_LANGUAGES.get(self.category)

    def backends(self) -> Backends:
        return Backends(
            self.involved_classes, self.initial_config, self.category == "multi_turn_long_context"
        )

    def offered(self, turn: int) -> list[Function]:
        """The tools on offer at a turn, as the model sees them."""
        withheld = {name for at, names in self.missed_function.items() if at > turn for name in names}
        functions = self.function or [each for name in self.involved_classes for each in _documentation(name)]
        return [_offered(each, self.language) for each in functions if each["name"] not in withheld]


@cache
def entries(category: str) -> dict[str, BfclEntry]:
    rows = read_lines(_folder() / f"BFCL_v4_{category}.json")
    return {row["id"]: BfclEntry(category=category, **row) for row in rows}


@cache
def gold_answers(category: str) -> dict[str, Any]:
    """Each entry's `ground_truth`. The relevance and irrelevance categories have none."""
    if category in (*IRRELEVANCE, RELEVANCE):
        return {name: [] for name in entries(category)}
    rows = read_lines(_folder() / "possible_answer" / f"BFCL_v4_{category}.json")
    return {row["id"]: row["ground_truth"] for row in rows}


@cache
def _folder() -> Path:
    return source_folder("bfcl") / DATA


@cache
def _documentation(backend: str) -> list[Function]:
    return read_lines(_folder() / "multi_turn_func_doc" / documentation_file(backend))


def _offered(function: Function, language: SourceLanguage | None) -> Function:
    name = _LANGUAGE_NAMES[language]
    fields = {
        key: _as_source_text(field, name) if language else _for_python(field)
        for key, field in function["parameters"].get("properties", {}).items()
    }
    return {
        "name": function["name"],
        "description": f"{function['description']} (A {name} function.)",
        "parameters": function["parameters"] | {"properties": fields},
    }


def _for_python(field: dict[str, Any]) -> dict[str, Any]:
    """The checker takes `any` for a string, and tells floats from integers, so the model must know both."""
    field = dict(field)
    if field.get("type", "any") == "any":
        field["type"] = "string"
    elif field["type"] == "float":
        field["description"] = f"{field.get('description', '')} (A float.)".strip()
    if isinstance(field.get("items"), dict):
        field["items"] = _for_python(field["items"])
    if isinstance(field.get("properties"), dict):
        field["properties"] = {
            key: _for_python(each) if isinstance(each, dict) else each
            for key, each in field["properties"].items()
        }
    return field


def _as_source_text(field: dict[str, Any], language: str) -> dict[str, Any]:
    kind = "any type" if field.get("type") in ("any", "", None) else f"type {field['type']}"
    if "items" in field:
        kind += f" with items of type {field['items'].get('type')}"
    if "properties" in field:
        kind += f" with the fields {json.dumps(field['properties'], ensure_ascii=False)}"
    note = f"(A {language} value of {kind}, written in a string.)"
    kept: dict[str, Any] = {
        key: field[key] for key in ("enum", "default") if key in field and field.get("type") == "String"
    }
    return {"type": "string", "description": f"{field.get('description', '')} {note}".strip(), **kept}
