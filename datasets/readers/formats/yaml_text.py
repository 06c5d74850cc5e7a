"""YAML read as JSON's data, as OpenAPI asks: keys are text, and so are dates, `on` and `no`."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from yaml.constructor import ConstructorError

from sage_bench.datasets.readers.rows import MAX_NESTING, TOO_DEEP, Keys, Row, error_at
from sage_bench.errors import UserError

if TYPE_CHECKING or not yaml.__with_libyaml__:
    from yaml import SafeLoader
else:
    from yaml import CSafeLoader as SafeLoader

MAX_CHARACTERS = 32 * 2**20
MAX_ALIASED_VALUES = 1_000_000
"""Values that aliases may add to a file. Long text counts as one value for each 100 characters."""

_TAG = "tag:yaml.org,2002:"
_PLAIN_SCALARS = {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]{0,99})",
    "float": r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]{1,2})?",
    "merge": "<<",
}
_SETTING_SCALARS = {
    "bool": "[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF",
    "int": "[-+]?([1-9][0-9_]{0,99}|0x[0-9a-fA-F]{1,99})",
    "float": r"[-+]?([0-9][0-9_]*\.[0-9_]*|\.(inf|Inf|INF))",
}


def _resolvers(*tables: dict[str, str]) -> dict[Any, Any]:
    return {None: [(_TAG + kind, re.compile(f"(?:{form})$")) for t in tables for kind, form in t.items()]}


class _Loader(SafeLoader):
    yaml_implicit_resolvers = _resolvers(_PLAIN_SCALARS)

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        self.flatten_mapping(node)
        return {key.value: self.construct_object(value, deep) for key, value in node.value}


class _SettingsLoader(_Loader):
    yaml_implicit_resolvers = _resolvers(_PLAIN_SCALARS, _SETTING_SCALARS)

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        """A `label` is shown as it was typed, be it `no` or `1.10`."""
        mapping = super().construct_mapping(node, deep)
        if isinstance(mapping.get("label"), int | float):
            mapping["label"] = {key.value: value.value for key, value in node.value}["label"]
        return mapping


def one_mapping(path: Path, rows: Iterator[Row], holding: str) -> Row:
    found = list(rows)
    if len(found) != 1 or not isinstance(found[0].value, dict):
        raise UserError(f"{path} must hold one mapping {holding}.")
    return found[0]


def yaml_rows(path: Path, text: str | bytes, settings: bool = False) -> Iterator[Row]:
    """With `settings`, `yes` and `off` are flags and `4_096` is a number, as they are in Inspect's own."""
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"{path}: YAML may have {MAX_CHARACTERS:,} characters at most. Save it as JSON.")
    try:
        _check_events(text)
        loader = (_SettingsLoader if settings else _Loader)(text)
        while loader.check_node():
            node = loader.get_node()
            if (value := loader.construct_document(node)) is not None:
                yield Row(path, value, partial(_line_of, node))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise error_at(path, line, f"this YAML cannot be read: {error.problem}") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path}: this YAML cannot be read: {error}") from None


class _Extent:
    """How large a collection is once its aliases are written out, and the keys that it has so far."""

    def __init__(self, anchor: str | None, size: int = 1, is_mapping: bool = False) -> None:
        self.anchor, self.size, self.is_mapping = anchor, size, is_mapping
        self.height = self.members = 0
        self.keys: set[str] = set()


def _check_events(text: str | bytes) -> None:
    """Refuse deep nesting, alias bombs, tags and repeated keys before any value is built."""
    stack = [_Extent(None)]
    anchors: dict[str | None, _Extent] = {}
    aliased = 0
    for event in yaml.parse(text, Loader=_Loader):
        _check_tag(event)
        if isinstance(event, yaml.NodeEvent):
            _check_key(stack[-1], event)
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Extent(event.anchor, is_mapping=isinstance(event, yaml.MappingStartEvent)))
            if len(stack) > MAX_NESTING + 1:
                raise _refusal(event, TOO_DEEP)
            continue
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise _refusal(event, f"the alias *{event.anchor} has no finished anchor before it.")
            done = anchors[event.anchor]
            aliased += done.size
            if aliased > MAX_ALIASED_VALUES:
                raise _refusal(event, f"its aliases expand to more than {MAX_ALIASED_VALUES:,} values.")
            if len(stack) + done.height > MAX_NESTING + 1:
                raise _refusal(event, TOO_DEEP)
        elif isinstance(event, yaml.ScalarEvent):
            done = _Extent(event.anchor, size=1 + len(event.value) // 100)
        elif isinstance(event, yaml.CollectionEndEvent):
            done = stack.pop()
        else:
            continue
        anchors[done.anchor] = done
        stack[-1].size += done.size
        stack[-1].height = max(stack[-1].height, done.height + 1)


def _check_tag(event: Any) -> None:
    """A tag may confirm what a value looks like: `!!float 1e-4` is how PyYAML's users write that number."""
    tag = getattr(event, "tag", None)
    if tag in (None, "!", _TAG + "str", _TAG + "map", _TAG + "seq"):
        return
    if isinstance(event, yaml.ScalarEvent):
        kinds = {kind for kind, form in _Loader.yaml_implicit_resolvers[None] if form.fullmatch(event.value)}
        if tag in kinds or (tag == _TAG + "float" and _TAG + "int" in kinds):
            return
    raise _refusal(event, f"the tag {tag} is not supported.")


def _check_key(parent: _Extent, event: Any) -> None:
    parent.members += 1
    if not (parent.is_mapping and parent.members % 2):
        return
    if not isinstance(event, yaml.ScalarEvent):
        raise _refusal(event, "a key must be plain text.")
    if event.value in parent.keys and event.value != "<<":
        raise _refusal(event, f"the key {event.value!r} occurs twice in one mapping.")
    parent.keys.add(event.value)


def _refusal(event: Any, problem: str) -> ConstructorError:
    return ConstructorError(problem=problem, problem_mark=event.start_mark)


def _line_of(node: Any, keys: Keys) -> int:
    mark = node.start_mark
    for key in keys:
        if isinstance(key, int):
            node = node.value[key]
            mark = node.start_mark
        else:
            mark, node = {name.value: (name.start_mark, value) for name, value in node.value}[key]
    return int(mark.line) + 1
