"""The entries of ACEBench, in English and in Chinese."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from sage_bench.datasets.external.functions import Function
from sage_bench.datasets.sources.building import Json, read_lines
from sage_bench.datasets.sources.download import source_folder

Language = Literal["en", "zh"]

DIALOGUES = ("normal_multi_turn_user_adjust", "normal_multi_turn_user_switch")
NORMAL = (
    "normal_single_turn_single_function",
    "normal_single_turn_parallel_function",
    *DIALOGUES,
    "normal_similar_api",
    "normal_preference",
    *(f"normal_atom_{kind}" for kind in ("bool", "enum", "number", "list", "object_deep", "object_short")),
)
MARKERS = {
    "special_incomplete": "Missing necessary parameters",
    "special_error_param": "There is incorrect value",
    "special_irrelevant": "the limitations of the function",
}
"""The words that the checker looks for. They are English in both languages."""
SPECIAL = tuple(MARKERS)
MULTI_STEP, MULTI_TURN = AGENT = ("agent_multi_step", "agent_multi_turn")
CATEGORIES = (*NORMAL, *SPECIAL, *AGENT)
GROUPS = {"all": CATEGORIES, "normal": NORMAL, "special": SPECIAL, "agent": AGENT}


class AceEntry(BaseModel):
    """A question without its answer. In `agent_multi_turn` the question is the simulated user's brief."""

    id: str
    category: str
    language: Language
    question: str
    function: list[Any]
    time: str = ""
    profile: str = ""
    involved_classes: list[str] = []
    initial_config: dict[str, Any] = {}

    @property
    def group(self) -> str:
        """The dialogue that a turn belongs to. Any other entry is a group of its own."""
        return self.id.rpartition("_")[0] if self.category in DIALOGUES else self.id


@cache
def entries(category: str, language: Language) -> dict[str, AceEntry]:
    rows = read_lines(_folder(language) / f"data_{category}.json")
    for row in rows:
        row["function"] = list(map(_function, row["function"]))
    return {row["id"]: AceEntry(category=category, language=language, **row) for row in rows}


@cache
def gold_answers(category: str, language: Language) -> dict[str, Json]:
    """Each entry's `ground_truth` and, for an agent, its `mile_stone`."""
    rows = read_lines(_folder(language) / "possible_answer" / f"data_{category}.json")
    return {row.pop("id"): row for row in rows}


def _function(written: Json) -> Function:
    """Many distractors are written in another form, which would give the right tool away."""
    schema = next(written[key] for key in ("parameters", "arguments", "_arguments") if key in written)
    return {"name": written["name"], "description": written["description"], "parameters": schema}


@cache
def _folder(language: Language) -> Path:
    return source_folder("acebench") / "data_all" / f"data_{language}"
