"""Calls in a model family's own markup, which stays in the text when a server has no parser for it.

Nearly all formats are an opening mark and then one of a few bodies, so any mark may go with any body:

    JSON             Hermes, Llama 3, older Mistral, Granite, Phi, Cohere, Jamba, InternLM, Nemotron, Apertus
    Python           Llama 3.2 and 4, LFM, Olmo
    a name, JSON     Harmony, newer Mistral, DeepSeek V3, Kimi
    a name, tags     GLM
    a name, braces   Gemma 4, FunctionGemma
    XML elements     Qwen3-Coder, Seed, MiniMax M2, DeepSeek's DSML, Step
"""

import json
import re
from collections.abc import Container
from dataclasses import replace
from typing import Any

from sage_bench.datasets.readers.formats.call_syntax import call_name_at, calls_at, parse_value
from sage_bench.solvers.parsing.attempts import (
    MALFORMED,
    NAME_MEMBER,
    AttemptedCall,
    from_json,
    from_python,
    literal,
    tool_name,
)
from sage_bench.solvers.parsing.strings import (
    ARG_VALUE_END,
    FUNCTION_END,
    GEMMA_STRING_END,
    NAMESPACE,
    PARAMETER,
    PARAMETER_END,
)

# Each broken call can cost a pass over the text, so a reply of nothing else is given up on.
MAX_BROKEN_CALLS = 20

_WORD = r"[\w./-]{1,200}+"
_MARK = (
    # Gemma 4 closes a call with `<tool_call|>`.
    rf"(?!<tool_call\|>)<[|｜]?{NAMESPACE}"
    r"(?i:(?:start_|longcat_)?(?:tool|function)[_▁]?calls?(?:[_▁]section)?(?:[_▁](?:begin|start))?)[|｜]?>"
    r"|\[TOOL_CALLS?\]|<\|(?:python_tag|python_start|START_ACTION|action_start|plugin|tools_prefix)\|>"
    r"|\bfunctools(?=\[)|(?:(?:commentary|analysis|assistant)\s++to=|\bto=(?=functions\.))"
)
_ELEMENT = rf"<{NAMESPACE}(?:function=|(?:function|invoke)\s++name=)"
# What is left of a call whose first token the server dropped.
_REMNANT = (
    rf"call:(?={_WORD}\{{)|(?=functions\.{_WORD}:\d++\s*+[<{{])"
    rf"|(?<![\w./-])(?={_WORD}\s*+(?:\[ARGS\]|\[CALL_ID\]|<arg_key>|<[|｜]tool[_▁](?:sep|call_argument)))"
)
CALL_OPENING = re.compile(f"{_MARK}|(?={_ELEMENT})|{_REMNANT}")
# Parts of a call that cannot be read without the rest.
_DEBRIS = re.compile(
    rf"</{NAMESPACE}(?:tool|function)_calls?>|<tool_call\|>|<end_function_call>|<\|(?:call|END_ACTION)\|>"
    r"|<[|｜]tool[_▁]call[\w▁]{0,30}+[|｜]>|<arg_key>|<parameter="
)

_BEFORE_BODY = re.compile(
    rf"(?:\s++|{_MARK}|```(?:json|python|xml|tool_code)?|function\s*+<[|｜]tool[_▁]sep[|｜]>(?={_WORD}\s*+[`<]))*+"
)
_FUNCTION = re.compile(rf"""{_ELEMENT}["']?([^<>"'\n{{]{{1,200}}+)["']?[^<>\n{{]{{0,100}}+>?\s*+""")
_FUNCTION_END = re.compile(rf"\s*+(?:{FUNCTION_END}|(?=</{NAMESPACE}tool_call>))")
_PARAMETER = re.compile(rf"""\s*+(?={PARAMETER})<[^=]++=(?:"([^">]*+)"|'([^'>]*+)'|([^>]*+))([^>]*+)>""")
_ARG_KEY = re.compile(r"\s*+<(?:\w+_)?arg_key>([^<]{0,300}+)</(?:\w+_)?arg_key>\s*+<(?:\w+_)?arg_value>")
_NAME = re.compile(r"(call:)?((?:functions\.)?[^\s<>\[\]{}()\"'`]{1,200}+)")
_SPACED_NAME = re.compile(r"[^\n<\[{]{1,200}+")
_BEFORE_ARGUMENTS = re.compile(
    r"(?:\s++|\[CALL_ID\][\w-]*+|\[ARGS\]|```|json|commentary|analysis|code|<\|(?:channel|constrain|message)\|>"
    r"|<[|｜]?tool[_▁](?:sep|call[_▁]argument[_▁]begin)[|｜]?>)*+"
)
_CALL_END = re.compile(r"</(?:\w+[:_])?tool_call>|<[|｜](?:tool[_▁]call[_▁]end|call)[|｜]>")
_NEXT_OBJECT = re.compile(r"[\s,;]*+(?=\{)")
_GEMMA_TOKEN = re.compile(r"""<escape>|<\|"\|>|"(?:[^"\\]++|\\.)*+"|[{}]""")
_BUILT_IN = re.compile(r"\.call\Z")

Read = tuple[list[AttemptedCall], int]
"""Calls, and the position after them."""


def marked_calls(text: str, blanked: str, names: Container[str]) -> list[AttemptedCall]:
    """`blanked` is the text without its strings. Every mark gives a call, even if only a broken one."""
    calls: list[AttemptedCall] = []
    position = broken = 0
    while broken < MAX_BROKEN_CALLS and (opening := CALL_OPENING.search(blanked, position)):
        start = opening.start() if opening[0] == "call:" else _after(_BEFORE_BODY, text, opening.end())
        read, end = _body(text, start, names)
        calls += read
        broken += any(call.error for call in read)
        position = max(end, opening.start() + 1)
    return calls


def has_call_debris(blanked: str) -> bool:
    return _DEBRIS.search(blanked) is not None


def json_arguments(name: str, text: str, start: int) -> Read:
    value, end = _json(text, start)
    if isinstance(value, dict):
        return [AttemptedCall(name, value)], end
    return [AttemptedCall(name, error="The arguments are not a valid JSON object.")], end


def _after(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _json(text: str, start: int) -> tuple[Any, int]:
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, start)
    except (ValueError, RecursionError):
        return None, start


def _broken(name: str, position: int) -> Read:
    return [AttemptedCall(name, error=MALFORMED)], position


def _body(text: str, start: int, names: Container[str]) -> Read:
    if function := _FUNCTION.match(text, start):
        return _element(tool_name(function[1].strip(), names), text, function.end())
    if opened := call_name_at(text, start + text.startswith("[", start), names):
        listed, end = calls_at(text, start, names)
        # Llama calls its built-in tools as `brave_search.call(query="…")`.
        calls = [
            call if call.name in names else replace(call, name=tool_name(_BUILT_IN.sub("", call.name), names))
            for call in map(from_python, listed)
        ]
        return (calls, end) if calls else _broken(opened, start)
    if text.startswith(("[", "{"), start):
        return _json_body(text, start, names)
    return _named_body(text, start, names)


def _json_body(text: str, start: int, names: Container[str]) -> Read:
    """One value, or several objects in a row."""
    calls: list[AttemptedCall] = []
    while True:
        value, end = _json(text, start)
        if not (read := from_json(value, names, marked=True)):
            following = CALL_OPENING.search(text, start + 1)
            named = NAME_MEMBER.search(text, start, following.start() if following else len(text))
            return [
                *calls,
                AttemptedCall(named[1] if named else "", error="The call is not valid JSON."),
            ], end
        calls += read
        if not (more := _NEXT_OBJECT.match(text, end)):
            return calls, end
        start = more.end()


def _named_body(text: str, start: int, names: Container[str]) -> Read:
    if not (named := _NAME.match(text, start)):
        return _broken("", start)
    name, position = tool_name(named[2], names), named.end()
    if (spaced := _SPACED_NAME.match(text, start)) and spaced[0].strip() in names:
        name, position = spaced[0].strip(), spaced.end()
    position = _after(_BEFORE_ARGUMENTS, text, position)
    if text.startswith("{", position):
        return (_gemma_arguments if named[1] else json_arguments)(name, text, position)
    if _ARG_KEY.match(text, position):
        return _tagged_arguments(name, text, position)
    if function := _FUNCTION.match(text, position):
        return _element(tool_name(function[1].strip(), names), text, function.end())
    if _CALL_END.match(text, position):
        return [AttemptedCall(name)], position
    # A word after a mark may be prose.
    return _broken(name if name in names else "", position)


def _element(name: str, text: str, position: int) -> Read:
    if text.startswith("{", position):
        return json_arguments(name, text, position)
    arguments: dict[str, Any] = {}
    untyped = {}
    while parameter := _PARAMETER.match(text, position):
        if not (closing := PARAMETER_END.search(text, parameter.end())):
            return _broken(name, parameter.end())
        key = (parameter[1] or parameter[2] or parameter[3] or "").strip()
        value, position = text[parameter.end() : closing.start()], closing.end()
        if 'string="true"' in parameter[4]:
            arguments[key] = value
            continue
        # The line breaks next to the tags belong to the template.
        value = value.removeprefix("\n").removesuffix("\n")
        arguments[key] = literal(value)
        if 'string="false"' not in parameter[4]:
            untyped[key] = value
    if not (end := _FUNCTION_END.match(text, position)):
        return _broken(name, position)
    return [AttemptedCall(name, arguments, untyped=untyped)], end.end()


def _tagged_arguments(name: str, text: str, position: int) -> Read:
    untyped = {}
    while key := _ARG_KEY.match(text, position):
        if not (closing := ARG_VALUE_END.search(text, key.end())):
            return _broken(name, key.end())
        untyped[key[1].strip()], position = text[key.end() : closing.start()], closing.end()
    if text.startswith("<arg_key>", _after(_BEFORE_ARGUMENTS, text, position)):
        return _broken(name, position)
    arguments = {key: literal(value) for key, value in untyped.items()}
    return [AttemptedCall(name, arguments, untyped=untyped)], position


def _gemma_arguments(name: str, text: str, start: int) -> Read:
    """An object with bare keys, whose strings stand between two special tokens, unless those were dropped."""
    pieces, position, depth, quotes_tell_types = [], start, 0, False
    while token := _GEMMA_TOKEN.search(text, position):
        pieces.append(text[position : token.start()])
        piece, position = token[0], token.end()
        quotes_tell_types |= '"' in piece
        depth += {"{": 1, "}": -1}.get(piece, 0)
        if piece in GEMMA_STRING_END:
            if not (closing := GEMMA_STRING_END[piece].search(text, position)):
                break
            piece, position = repr(text[position : closing.start()]), closing.end()
        pieces.append(piece)
        if depth == 0:
            if not isinstance(arguments := parse_value("".join(pieces)), dict):
                break
            untyped = {
                key: str(value) for key, value in arguments.items() if type(value) in (str, int, float)
            }
            return [AttemptedCall(name, arguments, untyped={} if quotes_tell_types else untyped)], position
    return _broken(name, start)
