"""Matches the keys and columns that people write to the fields of our records."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, TypeVar

from sage_bench.datasets.readers.rows import FieldError, within

T = TypeVar("T")

_OR = re.compile(r"(?<=\S) ++or ++", re.IGNORECASE)


@lru_cache(maxsize=4096)
def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


class Fields:
    """Known names and their aliases. Letter case, spaces and underscores make no difference."""

    def __init__(self, names: Iterable[str], **aliases: str) -> None:
        self._names = {_bare(name): name for name in names}
        self._aliases = {_bare(alias): name for name, words in aliases.items() for alias in words.split()}

    def name_of(self, key: str) -> str | None:
        return self._names.get(_bare(key)) or self._aliases.get(_bare(key))

    def read(self, value: Any) -> dict[str, Any]:
        """The known fields that are not null, under our names, with every other field in `metadata`."""
        if not isinstance(value, dict):
            raise FieldError("", f"expected an object; got {value!r:.80}.")
        known: dict[str, Any] = {}
        unknown: dict[str, Any] = {}
        keys: dict[str, str] = {}
        for key, item in value.items():
            name = self._names.get(_bare(key)) or self._alias(key, value)
            if name is None:
                unknown[key] = item
            elif item is not None:
                if known.setdefault(name, item) != item:
                    raise FieldError(key, f"it disagrees with {keys[name]!r}, and both give the {name}.")
                keys[name] = key
        if unknown:
            known["metadata"] = with_metadata(known.get("metadata", {}), unknown)
        return known

    def _alias(self, key: str, siblings: Mapping[str, Any]) -> str | None:
        """An alias beside the proper name is an unknown field like any other."""
        name = self._aliases.get(_bare(key))
        taken = name and any(
            _bare(other) == _bare(name) and item is not None for other, item in siblings.items()
        )
        return None if taken else name


def with_metadata(metadata: Any, more: Mapping[str, Any]) -> dict[str, Any]:
    """Where a key is taken by another value, the newcomer's gains an underscore."""
    merged = dict(metadata) if isinstance(metadata, dict) else {"metadata": metadata}
    for key, item in more.items():
        while merged.setdefault(key, item) != item:
            key += "_"
    return merged


def read_list(fields: dict[str, Any], name: str, read: Callable[[Any], T]) -> list[T]:
    """Read each member of a list, naming its position in any error."""
    members = fields.get(name, [])
    if not isinstance(members, list):
        raise FieldError(name, f"expected a list; got {members!r:.80}.")
    results = []
    for position, member in enumerate(members):
        with within(f"{name}[{position}]"):
            results.append(read(member))
    return results


def as_text(value: Any) -> Any:
    """Spreadsheets and scripts turn an id such as `7` into a number."""
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


def as_need(value: Any) -> Any:
    """Tools that serve equally, each once. A single tool stays a name."""
    if not isinstance(value, list) or not all(isinstance(as_text(name), str) for name in value):
        return value
    distinct = list(dict.fromkeys(map(as_text, value)))
    return distinct[0] if len(distinct) == 1 else distinct


def as_gold(value: Any) -> Any:
    """Like `as_names`, but a cell may say `a or b; c`. In a list, a name is never split."""
    names = as_names(value)
    return [as_need(_OR.split(name)) for name in names] if isinstance(value, str) else names


def as_call(entry: Any) -> Any:
    """A call's or a step's fields, where the entry only names its tools."""
    need = as_need(entry)
    if isinstance(need, list) and need:
        return {"tool_id": need[0], "alternatives": need[1:]}
    return {"tool_id": need} if isinstance(need, str) else entry


def with_alternatives(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {"alternatives": as_names(fields.get("alternatives", []))}


def as_names(value: Any) -> Any:
    """A list of names, from a list or from one cell such as `a; b` or `["a", "b"]`."""
    if isinstance(value, list):
        return [as_text(name) for name in value]
    text = as_text(value)
    if not isinstance(text, str):
        return value
    text = text.strip()
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    cells = re.findall(r"""\s*+(?:"([^"]*)"|'([^']*)'|([^,;|\n]+)|.|$)""", text)
    return [name for cell in cells if (name := "".join(cell).strip())]
