"""The words for types that schemas use in practice: JSON Schema's, Python's, Java's and JavaScript's."""

import re
from typing import Any, get_args

from sage_bench.datasets.tool import JsonType
from sage_bench.errors import unknown_choice

_SYNONYMS = {
    "string": "str text char character enum binary bytes file password",
    "integer": "int long short byte bigint biginteger int32 int64",
    "number": "float double decimal bigdecimal numeric real float32 float64",
    "boolean": "bool",
    "array": "list tuple set sequence arraylist linkedlist hashset queue stack",
    "object": "dict dictionary json map mapping hashmap hashtable record",
    "any": "unknown",
    "null": "none nonetype undefined",
}
_TYPES = {word: kind for kind, words in _SYNONYMS.items() for word in (kind, *words.split())}
_FORMATS = {
    "date": "date",
    "time": "time",
    "datetime": "date-time",
    "date-time": "date-time",
    "url": "uri",
    "uri": "uri",
    "email": "email",
    "uuid": "uuid",
}
_WORD = re.compile(r"([\w-]+)\s*(?:[\[<(](.*)[\]>)])?(?:\s*,.*)?", re.DOTALL)
_LONGEST_WORD = 200


def word_schema(word: object) -> dict[str, Any] | None:
    """JSON Schema for a word such as `float`, `List[str]` or `DATE (YYYY-MM-DD)`; None if it is no type."""
    if not isinstance(word, str) or len(word) > _LONGEST_WORD:
        return None
    text = word.strip().lower()
    if text.endswith("[]"):
        return {"type": "array", "items": word_schema(text[:-2]) or {}}
    match = _WORD.fullmatch(text)
    if not match:
        return None
    head, inner = match.groups()
    if head == "optional":
        return {**schema, "nullable": True} if (schema := word_schema(inner)) else None
    if head in _FORMATS:
        return {"type": "string", "format": _FORMATS[head]}
    if _TYPES.get(head) == "array" and (items := word_schema(inner)):
        return {"type": "array", "items": items}
    return {"type": _TYPES[head]} if head in _TYPES else None


def json_type(word: object) -> JsonType:
    """The JSON type that a word stands for. Any other word is a `UserError`."""
    schema = word_schema(word)
    if schema is None or schema["type"] == "null":
        raise unknown_choice("type", word, get_args(JsonType))
    kind: JsonType = schema["type"]
    return kind
