"""Made-up values of a declared type."""

import random
from datetime import datetime, timedelta
from typing import Any

from sage_bench.datasets.schemas.keywords import limits_of
from sage_bench.datasets.tool import FREE_TEXT, Parameter

_EPOCH = datetime(2027, 1, 1)
_RANGES = {"latitude": (-60, 70), "longitude": (-180, 180)}
_STRINGS = {
    "url": "https://example.com/{n}",
    "email_address": "person{n}@example.com",
    "phone_number": "+1 555 {n}",
    "address": "{n} Example Street",
    "currency": "EUR",
}
_NONSENSE = {"integer": -999_999, "number": -999_999.0, "string": ""}


def simulated_value(parameter: Parameter, seed: int) -> Any:
    return _value(parameter.name, parameter.model_dump() | limits_of(parameter.metadata), random.Random(seed))


def nonsense_value(parameter: Parameter) -> Any:
    """What a silently failing tool returns: no error, but nothing that a careful reader would believe."""
    return _NONSENSE.get(parameter.type)


def _value(name: str, schema: dict[str, Any], draw: random.Random) -> Any:
    if schema.get("enum"):
        return draw.choice(schema["enum"])
    match schema.get("type"):
        case "boolean":
            # Most flags confirm an action, and a false one would rightly make an agent stop.
            return True
        case "integer":
            return draw.randint(*map(round, _range(schema, 1, 60)))
        case "number":
            low, high = _range(schema, *_RANGES.get(name, (1, 100)))
            return min(max(round(draw.uniform(low, high), 2), low), high)
        case "array":
            return [_value(name, schema.get("items") or {}, draw) for _ in range(2)]
        case "object":
            return {key: _value(key, child, draw) for key, child in (schema.get("properties") or {}).items()}
    return _string(name, schema.get("format"), draw)


def _range(schema: dict[str, Any], low: float, high: float) -> tuple[float, float]:
    """The declared bounds. A missing one is the usual one, unless that would cross the other."""
    least, most = schema.get("minimum"), schema.get("maximum")
    if least is None:
        least = low if most is None or low < most else most - abs(most) / 2
    if most is None:
        most = high if high > least else least + abs(least) / 2
    return min(least, most), most


def _string(name: str, string_format: str | None, draw: random.Random) -> str:
    number = draw.randint(100_000, 999_999)
    moment = _EPOCH + timedelta(minutes=15 * (number % 30_000))
    if string_format == "date":
        return moment.date().isoformat()
    if string_format == "date-time":
        return moment.isoformat()
    if string_format == FREE_TEXT:
        return f"Simulated {name.replace('_', ' ')}, number {number}."
    return _STRINGS[name].format(n=number) if name in _STRINGS else f"{name.removesuffix('_id')}-{number}"
