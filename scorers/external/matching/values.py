"""Whether one argument matches its gold value, under a set of rules."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sage_bench.scorers.external.matching.rules import Rule
from sage_bench.scorers.external.matching.strings import normalise, same_string
from sage_bench.scorers.external.verdict import Cause

Schema = Mapping[str, Any]

# The type words of Python, Java and JavaScript entries. Any other word declares a string.
_KINDS: dict[str, type] = {
    **dict.fromkeys(("integer", "long", "Bigint", "number"), int),  # `number` as in ACEBench's checker
    **dict.fromkeys(("float", "double"), float),
    **dict.fromkeys(("boolean", "Boolean", "bool"), bool),
    **dict.fromkeys(("array", "tuple", "list", "Array", "ArrayList"), list),
    **dict.fromkeys(("dict", "object", "HashMap"), dict),
}
_BOOLEAN_WORDS = {"true": True, "false": False}


class Choice(NamedTuple):
    """The accepted values of a parameter or of an object's key. Any other gold value is the only choice."""

    values: list[Any]
    optional: bool = False


def choice(gold: Any) -> Choice:
    return gold if isinstance(gold, Choice) else Choice([gold])


def part(schema: Schema, key: str) -> Schema:
    """A sub-schema, or the empty one: the benchmarks' schemas are not all well formed."""
    found = schema.get(key)
    return found if isinstance(found, Mapping) else {}


def declared_kind(schema: Schema) -> type:
    return _KINDS.get(str(schema.get("type")), str)


def value_fault(value: Any, gold: Choice, schema: Schema, rules: Rule) -> Cause | None:
    """Why a parameter's value is wrong, or None."""
    declared = declared_kind(schema)
    gold_kind = _first_kind(gold.values)
    irregular = gold_kind not in (None, declared)
    kind = type(_as_boolean(value, rules))
    accepted = _accepted(gold, rules)

    if Rule.TYPE_GATE in rules and kind not in (declared, gold_kind) and (kind, declared) != (int, float):
        return "wrong_type"
    if Rule.ITEM_GATE in rules and kind is declared is list and not _items_fit(value, accepted, schema):
        return "wrong_type"
    if Rule.EMPTY_GOLD_FAILS in rules and kind is declared and kind in (list, dict) and not any(accepted):
        return "wrong_value"
    if Rule.UNCOMPARED in rules:
        if kind is not declared:
            fits = gold_kind and (kind is gold_kind or _as_boolean(value, rules) in accepted)
            return None if fits else "wrong_type"
        if irregular or kind in (int, float, bool):
            return None

    if Rule.EXACT_VARIABLES in rules and irregular:
        rules &= Rule.TRUE_IS_ONE
    elif Rule.BLANK_IS_A_VALUE in rules and gold.optional and declared is list:
        accepted = [*accepted, []]
    if any(_same(value, each, schema, rules) for each in accepted):
        return None
    right_kind = kind is gold_kind or gold_kind is None or {kind, gold_kind} == {int, float}
    return "wrong_value" if right_kind and not any(value == each for each in accepted) else "wrong_type"


def with_defaults(given: Mapping[str, Any], gold: Mapping[str, Any], schema: Schema) -> dict[str, Choice]:
    """`gold`, changed so that a default passes where absence does, and absence where the default does."""
    choices = {name: choice(each) for name, each in gold.items()}
    for name, field in part(schema, "properties").items():
        if not isinstance(field, Mapping) or "default" not in field or name in required(schema):
            continue
        values, optional = choices.get(name, Choice([], optional=True))
        if name not in given and any(_same(field["default"], each, {}, Rule(0)) for each in values):
            choices[name] = Choice(values, optional=True)
        elif name in given and optional and _same(given[name], field["default"], {}, Rule(0)):
            choices[name] = Choice([field["default"]], optional=True)
    return choices


def required(schema: Schema) -> list[str]:
    names = schema.get("required")
    return names if isinstance(names, list) else []


def _accepted(gold: Choice, rules: Rule) -> list[Any]:
    return [*gold.values, ""] if gold.optional and Rule.BLANK_IS_A_VALUE in rules else gold.values


def _first_kind(values: list[Any]) -> type | None:
    return next((type(value) for value in values if value != ""), None)


def _as_boolean(value: Any, rules: Rule) -> Any:
    if Rule.BOOLEAN_WORDS in rules and isinstance(value, str):
        return _BOOLEAN_WORDS.get(value, value)
    return value


def _items_fit(items: list[Any], accepted: list[Any], schema: Schema) -> bool:
    declared = declared_kind(part(schema, "items"))
    return any(
        not isinstance(gold, list) or all(type(item) in (declared, _first_kind(gold)) for item in items)
        for gold in accepted
    )


def _same(value: Any, gold: Any, schema: Schema, rules: Rule) -> bool:
    if isinstance(gold, dict):
        return isinstance(value, dict) and _same_object(value, gold, schema, rules)
    if isinstance(gold, list):
        if not isinstance(value, list) or len(value) != len(gold):
            return False
        return all(_same_item(*pair, part(schema, "items"), rules) for pair in zip(value, gold, strict=True))
    if isinstance(gold, str) and isinstance(value, str):
        return same_string(value, gold, rules)
    if Rule.TWO_IS_NOT_A_FLOAT in rules and type(value) is not type(gold):
        return False
    value, gold = _as_boolean(value, rules), _as_boolean(gold, rules)
    return value == gold and (Rule.TRUE_IS_ONE in rules or isinstance(value, bool) == isinstance(gold, bool))


def _same_item(value: Any, gold: Any, schema: Schema, rules: Rule) -> bool:
    holds_objects = "type" not in schema or declared_kind(schema) is dict
    if Rule.UNTYPED_ITEMS_FAIL in rules and holds_objects and not isinstance(gold, dict):
        return False
    if Rule.SHALLOW_LISTS in rules and not (holds_objects and isinstance(gold, dict)):
        if isinstance(gold, str):
            return isinstance(value, str) and same_string(value, gold, rules & ~Rule.SUBSTRING)
        return bool(value == gold)
    return _same(value, gold, schema, rules)


def _same_object(value: dict[str, Any], gold: dict[str, Any], schema: Schema, rules: Rule) -> bool:
    if Rule.DEFAULTS in rules:
        gold = with_defaults(value, gold, schema)
    if value.keys() - gold.keys():
        return False
    fields = part(schema, "properties")
    return all(
        any(
            _same_field(value[key], each, part(fields, key), rules)
            for each in _accepted(choice(wanted), rules)
        )
        if key in value
        else choice(wanted).optional
        for key, wanted in gold.items()
    )


def _same_field(value: Any, gold: Any, schema: Schema, rules: Rule) -> bool:
    if Rule.FIELDS_AS_TEXT in rules and not isinstance(gold, dict):
        return _printed(gold, rules) in _printed(value, rules)
    if Rule.SHALLOW_OBJECTS in rules and isinstance(gold, list | dict):
        return bool(value == gold)
    return _same(value, gold, schema, rules)


def _printed(value: Any, rules: Rule) -> str:
    value = _as_boolean(value, rules)
    return normalise(value, rules) if isinstance(value, str) else str(value)
