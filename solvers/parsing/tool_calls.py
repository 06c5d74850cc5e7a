"""The tool calls that a reply attempts, whether the provider parsed them or left them as text."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from inspect_ai.model import ChatMessageAssistant

from sage_bench.datasets.readers.formats.call_syntax import calls_at, first_call_name, parse_call_list
from sage_bench.solvers.parsing.attempts import (
    MALFORMED,
    NAME_MEMBER,
    from_json,
    from_python,
    tool_name,
    typed,
    with_arguments,
)
from sage_bench.solvers.parsing.attempts import AttemptedCall as AttemptedCall
from sage_bench.solvers.parsing.embedded_json import json_values
from sage_bench.solvers.parsing.markup import MAX_BROKEN_CALLS, has_call_debris, json_arguments, marked_calls
from sage_bench.solvers.parsing.reasoning import without_reasoning
from sage_bench.solvers.parsing.strings import without_strings

_ACTION = re.compile(r"^Action:[ `]*+([^`\n]++)`*+(?:\s++Action Input:((?s:.*)))?", re.MULTILINE)
_OPENS_WITH_CALL = re.compile(r"(?:Action:\s*+)?(?:```\w*)?[\s`]*+(?:[\[{]|[\w.]++\()")
_OPENS_WITH_JSON = re.compile(r"(?:```\w*)?[\s`]*+(?:\{|\[\s*+[\[{\"'])")
_NAME_AND_ARGUMENTS = re.compile(
    r"(?<![\w./-])(?P<name>[\w./-]{1,200}+)(?:(?=\(\s*+\w++\s*+=(?!=))|(?P<gap>\("
    r"|[`*]*+:?\s*+(?:(?i:(?:with )?(?:arguments|parameters|args)):?\s*+)?(?:```)?(?:json)?\s*+)"
    r"(?=\{\s*+[\"}]))"
)
_LINE_START = re.compile(r"(?:\A|\n|\})[ \t`*]*+\Z")
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9]*+[_.][A-Za-z][\w.]*+")
_AFTER_PROSE = re.compile(r"(?<=[^\w]|[^\x00-\x7f])(?=[A-Za-z])")
# Cohere's older models call this to say that they need no tool.
_NO_TOOL = ("directly-answer", "directly_answer")


def attempted_calls(message: ChatMessageAssistant, names: Collection[str]) -> list[AttemptedCall]:
    """`names` are the tools on offer, as the model knows them."""
    if message.tool_calls:
        return [AttemptedCall(c.function, c.arguments, c.id, c.parse_error) for c in message.tool_calls]
    return calls_in_text(message.text, names)


def calls_in_text(text: str, names: Collection[str]) -> list[AttemptedCall]:
    """Calls in a model's markup, on ReAct's `Action:` line, as JSON, as Python, or as a name and arguments.

    Where `names` maps each tool to the JSON Schema of its arguments, untyped values follow the schema. With a
    set or a mapping, the cost does not depend on the number of tools.
    """
    text = without_reasoning(text)
    blanked = without_strings(text)
    calls = marked_calls(text, blanked, names) or _action(text, blanked, names)
    if not calls:
        calls = _bare_calls(text, blanked, names)
        if has_call_debris(blanked):
            calls = [replace(call, in_prose=False, in_sentence=False) for call in calls]
            calls = calls or [AttemptedCall("", error=MALFORMED)]
    schemas = names if isinstance(names, Mapping) else {}
    return [
        typed(call, schemas[call.name]) if call.untyped and call.name in schemas else call
        for call in calls
        if call.name in names or call.name not in _NO_TOOL
    ]


def outright_calls(text: str, names: Collection[str]) -> list[AttemptedCall]:
    """The calls of a reply that can be nothing else. JSON, such as a plan or a verdict, may only look so."""
    text = without_reasoning(text)
    blanked = without_strings(text)
    if (marked := marked_calls(text, blanked, names)) or _OPENS_WITH_JSON.match(text):
        return marked
    calls = _bare_calls(text, blanked, names)
    if not calls or calls[0].in_prose or any(call.error for call in calls):
        return []
    return calls if calls[0].name in names or _IDENTIFIER.fullmatch(calls[0].name) else []


def _action(text: str, blanked: str, names: Collection[str]) -> list[AttemptedCall]:
    if not (action := _ACTION.search(blanked)):
        return []
    line = text[action.start(1) : action.end(1)]
    if line.strip() in names:
        given = text[action.start(2) :] if action[2] else "{}"
        return [with_arguments(line.strip(), next(json_values(given), given))]
    return [replace(call, in_prose=False, in_sentence=False) for call in _bare_calls(line, action[1], names)]


def _bare_calls(text: str, blanked: str, names: Collection[str]) -> list[AttemptedCall]:
    in_prose = not _OPENS_WITH_CALL.match(text)

    def placed(calls: list[AttemptedCall]) -> list[AttemptedCall]:
        return [replace(call, in_prose=in_prose) for call in calls]

    def before_any_object(name: str) -> bool:
        return "{" not in blanked.partition(name)[0]

    listed = list(map(from_python, parse_call_list(text, names) or ()))
    if listed and blanked != text and not parse_call_list(blanked, names):
        listed = []
    # An argument of one form may look like a call in another, so the form that opens first wins.
    if listed and before_any_object(f"{listed[0].name}("):
        return placed(listed)
    opened = first_call_name(blanked, names)
    named = _named_calls(text, blanked, names)
    if named and opened is not None and any(call.in_sentence for call in named):
        named = []  # They are parts of a broken list.
    if named and before_any_object(named[0].name):
        return named
    in_json = [call for value in json_values(text) for call in from_json(value, names, marked=False)]
    if calls := placed(in_json or listed) or named:
        return calls
    if (member := NAME_MEMBER.search(text)) and member[1] in names:
        return placed([AttemptedCall(member[1], error="The call is not valid JSON.")])
    return (
        [] if opened is None else placed([AttemptedCall(opened if opened in names else "", error=MALFORMED)])
    )


def _named_calls(text: str, blanked: str, names: Collection[str]) -> list[AttemptedCall]:
    """A tool's name and then a JSON object or keyword arguments, wherever they stand."""
    calls: list[AttemptedCall] = []
    position = broken = 0
    in_prose = False
    while broken < MAX_BROKEN_CALLS and (found := _NAME_AND_ARGUMENTS.search(blanked, position)):
        position, start, gap = found.end(), found.start(), found["gap"]
        opens_reply = start < 4 and not blanked[:start].strip("`*")
        name = _offered_name(found["name"], names, glued=gap == "")
        if name is None and opens_reply and _is_made_up_call(found["name"], gap):
            name = found["name"]
        if name is None:
            continue
        if gap is None:
            listed, end = calls_at(text, start, names, most=1)
            read = [replace(from_python(call), name=name) for call in listed]
            read = read or [AttemptedCall(name, error=MALFORMED)]
        else:
            read, end = json_arguments(name, text, position)
        own_line = _LINE_START.search(blanked[max(0, start - 20) : start]) is not None
        in_prose = in_prose or not (opens_reply or calls)
        in_sentence = not (opens_reply or gap == "") and (not own_line or ":" in (gap or ""))
        calls.append(replace(read[0], in_prose=in_prose or in_sentence, in_sentence=in_sentence))
        broken += read[0].error is not None
        position = max(position, end)
    return calls


def _is_made_up_call(word: str, gap: str | None) -> bool:
    """An answer may open with a file's name or a heading, and then JSON."""
    if gap is None or gap.strip() or (gap and "." in word):
        return False
    return _IDENTIFIER.fullmatch(word) is not None


def _offered_name(word: str, names: Collection[str], glued: bool) -> str | None:
    """Where a server dropped the token before a call, the name is `glued` to the prose and the arguments."""
    endings = [word[cut.start() :] for cut in _AFTER_PROSE.finditer(word)] if glued else []
    return next((name for name in (tool_name(word, names), *endings) if name in names), None)
