"""Dialogues in WildToolBench's format, from a user's file or from our own examples."""

from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from sage_bench.datasets.external.functions import Function, as_tools
from sage_bench.datasets.readers.files import listed_rows
from sage_bench.datasets.readers.rows import FieldError
from sage_bench.errors import UserError

EXAMPLES = "sage_examples"
EXAMPLES_FILE = Path(__file__).parents[2] / "data" / "wildtool_examples.jsonl"

FINAL_REPLY = "prepare_to_answer"
QUESTION = "ask_user_for_required_parameters"
MAX_NODES = 100

TaskType = Literal[
    "Single-Tool", "Parallel Multi-Tool", "Sequential Multi-Tool", "Mixed Multi-Tool", "Clarify", "Chat"
]
Subtype = Literal["Partial Information", "Coreferential Reference", "Long-Range Dependency"]


class Action(BaseModel):
    name: str
    arguments: dict[str, Any] = {}


class Node(BaseModel):
    """A call and its recorded result, or a text reply. A question has the user's scripted answer."""

    action: Action
    observation: Any = None
    dependency_list: list[int] = []
    user_input: str | None = None

    @property
    def is_text(self) -> bool:
        return self.action.name in (FINAL_REPLY, QUESTION)


class Exchange(BaseModel):
    request: str
    nodes: list[Node]


class DialogueTask(BaseModel):
    """One task of a dialogue. `counted_nodes` is the denominator of the official progress rate."""

    dialogue: str
    date: str
    functions: list[Function]
    earlier: list[Exchange]
    request: str
    nodes: list[Node]
    type: TaskType
    subtype: Subtype | None
    counted_nodes: int


class _Definition(BaseModel):
    name: str = Field(min_length=1)
    description: str = ""
    parameters: dict[str, Any] = {"type": "object", "properties": {}}


class _Offered(BaseModel):
    function: _Definition


class _Dialogue(BaseModel):
    id: str = Field(min_length=1)
    english_env_info: str = ""
    english_tools: list[_Offered]
    english_tasks: list[Annotated[str, Field(min_length=1)]] = Field(min_length=1)
    english_task_types: list[TaskType]
    english_turn_subtypes: list[Subtype] = []
    english_answer_list: list[Annotated[list[Node], Field(max_length=MAX_NODES)]]
    answer_list: list[Annotated[list[Any], Field(min_length=1)]] | None = None


def source_file(source: str) -> Path:
    return EXAMPLES_FILE if source == EXAMPLES else Path(source).expanduser()


def read_dialogues(path: Path) -> list[list[DialogueTask]]:
    dialogues: dict[str, list[DialogueTask]] = {}
    for row in listed_rows(path):
        with row.blamed():
            written = _Dialogue.model_validate(row.value)
            if written.id in dialogues:
                raise FieldError("id", f"{written.id!r} occurs twice.")
            dialogues[written.id] = _tasks(written)
    return list(dialogues.values())


def _tasks(written: _Dialogue) -> list[DialogueTask]:
    count = len(written.english_tasks)
    lengths = {"english_task_types": count, "english_turn_subtypes": count - 1, "english_answer_list": count}
    for field, length in (lengths | ({"answer_list": count} if written.answer_list else {})).items():
        if (found := len(getattr(written, field))) != length:
            raise FieldError(field, f"expected {length} items for {count} tasks; got {found}.")
    functions = [tool.function.model_dump() for tool in written.english_tools]
    for position, function in enumerate(functions):
        try:
            as_tools([function])
        except UserError as error:
            raise FieldError(f"english_tools[{position}]", str(error)) from None
    exchanges = []
    for position, nodes in enumerate(written.english_answer_list):
        _check_graph(nodes, f"english_answer_list[{position}]")
        exchanges.append(Exchange(request=written.english_tasks[position], nodes=nodes))
    return [
        DialogueTask(
            dialogue=written.id,
            date=written.english_env_info,
            functions=functions,
            earlier=exchanges[:position],
            request=exchange.request,
            nodes=exchange.nodes,
            type=written.english_task_types[position],
            subtype=written.english_turn_subtypes[position - 1] if position else None,
            counted_nodes=len((written.answer_list or written.english_answer_list)[position]),
        )
        for position, exchange in enumerate(exchanges)
    ]


def _check_graph(nodes: list[Node], field: str) -> None:
    final = [index for index, node in enumerate(nodes) if node.action.name == FINAL_REPLY]
    if len(final) != 1:
        raise FieldError(field, f"a task needs one {FINAL_REPLY} node, and this has {len(final)}.")
    for index, node in enumerate(nodes):
        if strays := [each for each in node.dependency_list if not 0 <= each < len(nodes) or each in final]:
            raise FieldError(
                f"{field}[{index}].dependency_list", f"{strays[0]} is no node that can come first."
            )
        if node.action.name == QUESTION and not node.user_input:
            raise FieldError(f"{field}[{index}].user_input", "a question needs the user's answer.")
    try:
        TopologicalSorter({index: node.dependency_list for index, node in enumerate(nodes)}).prepare()
    except CycleError as error:
        raise FieldError(field, f"the nodes {error.args[1]} depend on each other in a circle.") from None
