"""The Berkeley Function Calling Leaderboard's data, mapped to the three challenges."""

from collections.abc import Iterable
from pathlib import Path

from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.readers.formats.call_syntax import parse_call_list
from sage_bench.datasets.records import Call, Challenge, Turn
from sage_bench.datasets.schemas.parameters import parameters_from_schema
from sage_bench.datasets.sources.building import Builder, Json, read_lines
from sage_bench.datasets.sources.download import source_folder
from sage_bench.datasets.sources.plans import plan_steps, stated_arguments
from sage_bench.datasets.sources.splits import group_of
from sage_bench.datasets.tool import Tool

DATA = "berkeley-function-call-leaderboard/bfcl_eval/data"

_POOLED = ("simple_python", "multiple", "live_simple", "live_multiple")
_OTHER_ANSWERED = (
    "simple_java",
    "simple_javascript",
    "parallel",
    "parallel_multiple",
    "live_parallel",
    "live_parallel_multiple",
)
_IRRELEVANT = ("irrelevance", "live_irrelevance")
_UNPOOLED = (*_OTHER_ANSWERED, "live_relevance", *_IRRELEVANT)
_VARIANTS = ("multi_turn_long_context", "multi_turn_miss_func", "multi_turn_miss_param")
_MULTI_TURN = ("multi_turn_base", *_VARIANTS)
_CLASS_FILES = {
    "GorillaFileSystem": "gorilla_file_system",
    "MathAPI": "math_api",
    "MessageAPI": "message_api",
    "TicketAPI": "ticket_api",
    "TradingBot": "trading_bot",
    "TravelAPI": "travel_booking",
    "TwitterAPI": "posting_api",
    "VehicleControlAPI": "vehicle_control",
}


def load(name: str, challenge: Challenge) -> Corpus:
    folder = source_folder(name) / DATA
    builder = Builder(name, challenge)
    pooled = {category: _rows(folder, category) for category in _POOLED}
    if challenge == "tool_selection":
        _selection(builder, folder, pooled)
    elif challenge == "timing":
        _timing(builder, folder, pooled | {category: _rows(folder, category) for category in _UNPOOLED})
    else:
        _planning(builder, folder)
    functions = (function for rows in pooled.values() for row in rows for function in row["function"])
    return builder.corpus(builder.pool(functions))


def _rows(folder: Path, category: str) -> list[Json]:
    return read_lines(folder / f"BFCL_v4_{category}.json")


def _count(folder: Path, categories: Iterable[str]) -> int:
    return sum(
        len((folder / f"BFCL_v4_{category}.json").read_bytes().splitlines()) for category in categories
    )


def _answers(folder: Path, category: str) -> Json:
    return {row["id"]: row["ground_truth"] for row in _rows(folder / "possible_answer", category)}


def _user_messages(row: Json) -> list[str]:
    return [message["content"] for turn in row["question"] for message in turn if message["role"] == "user"]


def _selection(builder: Builder, folder: Path, pooled: dict[str, list[Json]]) -> None:
    for category, rows in pooled.items():
        answers = _answers(folder, category)
        for row in rows:
            builder.selection(
                row["id"],
                " ".join(_user_messages(row)),
                [name for call in answers[row["id"]] for name in call],
                candidate_tools=[function["name"] for function in row["function"]],
                category=category,
            )
    builder.leave_out("outside the four pooled categories", _count(folder, _UNPOOLED + _MULTI_TURN))


def _timing(builder: Builder, folder: Path, single_turn: dict[str, list[Json]]) -> None:
    for category, rows in single_turn.items():
        answers = _answers(folder, category) if category in _POOLED + _OTHER_ANSWERED else {}
        for row in rows:
            *history, request = row["question"][0]
            builder.timing(
                row["id"],
                request["content"],
                "decline" if category in _IRRELEVANT else "call",
                [Call(tool_id=name) for call in answers.get(row["id"], []) for name in call],
                history=history,
                tools=[builder.tool(function) for function in row["function"]],
                category=category,
                group=group_of(_user_messages(row)[0]),
            )
    builder.leave_out("a multi-turn scenario", _count(folder, _MULTI_TURN))


def _planning(builder: Builder, folder: Path) -> None:
    classes = {
        name: [_with_outputs(builder, row) for row in read_lines(folder / f"multi_turn_func_doc/{file}.json")]
        for name, file in _CLASS_FILES.items()
    }
    answers = _answers(folder, "multi_turn_base")
    for row in _rows(folder, "multi_turn_base"):
        tools = {tool.tool_id: tool for name in row["involved_classes"] for tool in classes[name]}
        offered = [tool for tool in tools.values() if tool.tool_id not in row.get("excluded_function", [])]
        requests = _user_messages(row)
        history: list[Turn] = []
        for index, (request, texts) in enumerate(zip(requests, answers[row["id"]], strict=True)):
            written = f"[{', '.join(texts)}]"
            said = "\n".join(requests[: index + 1])
            calls = [_checked(call, tools[call.tool_id], said) for call in parse_call_list(written) or []]
            builder.planning(
                f"{row['id']}_turn_{index}",
                request,
                # The calls share hidden state, so only the given order is known to work.
                plan_steps(calls, lambda earlier, later: later == earlier + 1),
                history=list(history),
                tools=offered,
                category="multi_turn_base",
                group=group_of(requests[0]),
            )
            history.append(Turn(role="user", content=request))
            if texts:
                history.append(Turn(role="assistant", content=written))
    builder.leave_out("a variant of a multi_turn_base scenario", _count(folder, _VARIANTS))
    builder.leave_out("a single turn, whose calls have no order", _count(folder, _POOLED + _UNPOOLED))


def _with_outputs(builder: Builder, function: Json) -> Tool:
    outputs = parameters_from_schema(function["response"], lenient=True)
    return builder.tool(function).model_copy(update={"outputs": outputs})


def _checked(call: Call, tool: Tool, said: str) -> Call:
    names = (parameter.name for parameter in tool.inputs)
    arguments = dict(zip(names, call.metadata.get("positional", []), strict=False)) | (call.arguments or {})
    return Call(tool_id=call.tool_id, arguments=stated_arguments(arguments, tool, said))
