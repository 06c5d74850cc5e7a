"""BFCL's Java and JavaScript arguments, which are source text, as values of their declared type.

Text that does not fit its type stays text, which is how the name of a variable matches.
"""

import re
from contextlib import suppress
from typing import Any

from sage_bench.datasets.external.bfcl.dataset import SourceLanguage
from sage_bench.datasets.readers.formats.call_syntax import parse_value
from sage_bench.scorers.external.matching.values import Schema, declared_kind, part

MAX_SOURCE = 2_000
"""Longer text is not converted. The longest gold value needs a tenth of this."""

_DECIMAL = r"-?\d+(?:\.\d+)?"
_SCIENTIFIC = _DECIMAL + r"(?:[eE][-+]?\d+)?"
_NUMBERS: dict[tuple[SourceLanguage, str], str] = {
    ("java", "integer"): r"(-?\d+)",
    ("java", "long"): r"(-?\d+)[lL]",
    ("java", "double"): f"({_SCIENTIFIC})",
    ("java", "float"): f"({_SCIENTIFIC})[fF]",
    ("javascript", "integer"): r"(-?\d+)",
    ("javascript", "Bigint"): r"(-?\d+)n",
    ("javascript", "float"): f"({_DECIMAL})",
}
_BOOLEANS = {"true": True, "false": False}
_NEW_LIST = r"new\s+ArrayList<\w*>"
_NEW_MAP = r"new\s+HashMap<[^(]*>\s*\(\)"
_JS_ROW = r"\[([^\]]*)\]"


def official_value(text: str, schema: Schema, language: SourceLanguage) -> Any:
    """The value as the official checker reads it, which splits at commas even inside quotes."""
    if len(text) > MAX_SOURCE:
        return text
    word, items = str(schema.get("type")), part(schema, "items")
    if pattern := _NUMBERS.get((language, word)):
        number = re.fullmatch(pattern, text)
        return declared_kind(schema)(number[1]) if number else text
    if declared_kind(schema) is bool:
        return _BOOLEANS.get(text, text)
    match language, word:
        case "java", "Array":
            return _java_array(text, items)
        case "java", "ArrayList":
            return _java_list(text, items)
        case "java", "HashMap":
            return _java_map(text)
        case "javascript", "String":
            return _unquoted(text, "\"'")
        case "javascript", "array":
            return _js_array(text, items)
        case "javascript", "dict":
            return _js_object(text)
    return text


def mended_value(text: str, schema: Schema) -> Any:
    """The value as a programmer reads it, in either language."""
    if len(text) > MAX_SOURCE:
        return text
    text = text.strip().removesuffix(";")
    if found := re.fullmatch(r"new\s+\w+(?:<[^(]*>)?\s*\(\)\s*(?:\{\s*\{(.*)\}\s*\})?", text, re.DOTALL):
        statements = re.findall(r"(?:add|put)\((.*?)\)\s*;", found[1] or "", re.DOTALL)
        listed = ", ".join(statements)
    elif found := re.fullmatch(
        r"new\s+\w+\[\]\s*\{(.*)\}|new\s+Array\((.*)\)|(?:Arrays\.asList|List\.of|Map\.of)\((.*)\)"
        r"|new\s+\w+<[^(]*>\((?:Arrays\.asList|List\.of|Map\.of)\((.*)\)\)",
        text,
        re.DOTALL,
    ):
        listed = "".join(filter(None, found.groups()))
    if not found or declared_kind(schema) not in (list, dict):
        return _without_suffix(parse_value(text))
    values = parse_value(f"[{listed}]")
    if not isinstance(values, list):
        return text
    if declared_kind(part(schema, "items")) in (int, float) or declared_kind(schema) is dict:
        values = [_without_suffix(value) for value in values]
    if declared_kind(schema) is dict and len(values) % 2 == 0:
        return dict(zip(map(str, values[::2]), values[1::2], strict=True))
    return values


def _without_suffix(value: Any) -> Any:
    number = re.fullmatch(f"({_SCIENTIFIC})[lLfFdDn]", value) if isinstance(value, str) else None
    return parse_value(number[1]) if number else value


def _unquoted(text: str, quotes: str) -> str:
    return text[1:-1] if text and text[0] == text[-1] and text[0] in quotes else text


def _loose_literal(text: str, language: SourceLanguage) -> Any:
    text = text.strip()
    if (unquoted := _unquoted(text, '"' if language == "java" else "\"'")) != text:
        return unquoted
    if language == "java" and (suffixed := re.fullmatch(rf"(-?\d+)[lL]|({_SCIENTIFIC})[fF]", text)):
        return int(suffixed[1]) if suffixed[1] else float(suffixed[2])
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return _BOOLEANS.get(text, text)


def _element(text: str, items: Schema, language: SourceLanguage) -> Any:
    return official_value(text.strip(), items, language) if items else _loose_literal(text, language)


def _java_array(text: str, items: Schema) -> Any:
    found = re.search(r"new\s+\w+\[\]\s*\{([^}]*)\}", text)
    return (
        [_element(piece, items, "java") for piece in found[1].split(",") if piece.strip()] if found else text
    )


def _java_list(text: str, items: Schema) -> Any:
    if found := re.search(_NEW_LIST + r"\(Arrays\.asList\((.+?)\)\)", text, re.DOTALL):
        pieces = found[1].split(",")
    elif found := re.search(_NEW_LIST + r"\(\)\s*\{\{(.+?)\}\}", text, re.DOTALL):
        pieces = re.findall(r"add\((.+?)\)", found[1])
    else:
        return [] if re.search(_NEW_LIST + r"\(\)", text) else text
    if items.get("type") in ("String", "char"):
        return [piece.strip()[1:-1] for piece in pieces]
    return [_element(piece, items, "java") for piece in pieces]


def _java_map(text: str) -> Any:
    found = re.search(_NEW_MAP + r"(?:\s*\{([^}]*)\})?", text)
    if not found:
        return text
    pairs = re.findall(r'put\("(.*?)",([^)]*)\)', found[1] or "")
    return {key: _loose_literal(value, "java") for key, value in pairs}


def _js_array(text: str, items: Schema) -> Any:
    rows = rf"\s*{_JS_ROW}\s*(?:,\s*{_JS_ROW}\s*)*"
    if found := re.match(rf"\[{rows}\]|new\s+Array\({rows}\)", text.strip()):
        return [
            [_loose_literal(piece, "javascript") for piece in row.split(",")]
            for row in re.findall(_JS_ROW, found[0][1:])
        ]
    found = re.match(rf"{_JS_ROW}|new\s+Array\(([^)]*)\)", text.strip())
    if not found:
        return text
    listed = (found[1] or found[2] or "").strip()
    return [_element(piece, items, "javascript") for piece in listed.split(",")] if listed else []


def _js_object(text: str) -> Any:
    found = re.match(r"\{([^}]*)\}", text.strip())
    if not found:
        return text
    fields = {}
    for key, source in re.findall(r"([^:]++):\s*(.*?)\s*(?:,(?=[^,:]++:)|\Z)", found[1], re.DOTALL):
        bracketed = source.startswith("[") and source.endswith("]")
        value = _js_array(source, {}) if bracketed else _loose_literal(source.strip("\"'"), "javascript")
        fields[key.strip().strip("\"'")] = value
    return fields
