"""A call's made-up result, kept in line with its arguments."""

import calendar
import math
import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from sage_bench.datasets.schemas.keywords import limits_of
from sage_bench.datasets.seeds import stable_seed
from sage_bench.datasets.tool import FREE_TEXT, Parameter, Tool
from sage_bench.datasets.worlds.simulated_values import simulated_value

Values = Mapping[str, Any]

_DATED = ("date", "date-time")
_NUMERIC = ("integer", "number")
_CLOSING = re.compile(
    r"(?<![a-z])(?:ends?|to|until|before|last|latest|max|out|checkout|return|arrival)(?![a-z])"
)
_PAGE_SIZE = re.compile(
    r"limit|count|top_?[kn]|(?:max|num)_?(?:results|items)|page_?size|per_?page", re.IGNORECASE
)
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


def simulated_output(
    tool: Tool, arguments: Values, times: Mapping[str, datetime], seed: int
) -> dict[str, Any]:
    """`times` says, by input, when the things that the arguments identify take place."""
    values = {p.name: p.default for p in tool.inputs if p.default is not None} | dict(arguments)
    echoed = {p.name: values[p.name] for p in tool.outputs if _is_echoed(p, tool, values)}
    made = [parameter for parameter in tool.outputs if parameter.name not in echoed]
    output = {p.name: simulated_value(_bounded(p, values), stable_seed(seed, p.name)) for p in made}
    output |= _dates([p for p in made if p.format in _DATED], output, tool, values, times)
    sizes = [v for name, v in values.items() if _PAGE_SIZE.fullmatch(name) and type(v) is int and v > 0]
    for parameter in made:
        if parameter.type == "array" and sizes:
            del output[parameter.name][min(sizes) :]
        elif (computed := _computed(parameter, {**output, **values})) is not None:
            output[parameter.name] = computed
    return {p.name: (echoed | output)[p.name] for p in tool.outputs}


def _is_echoed(output: Parameter, tool: Tool, arguments: Values) -> bool:
    if output.name not in arguments or output.metadata.get("new"):
        return False
    if output.metadata.get("same") or output.is_handle:
        return True
    twins = [
        p for p in tool.inputs if (p.name, p.type, p.format) == (output.name, output.type, output.format)
    ]
    return bool(twins) and output.format != FREE_TEXT


def _bounded(output: Parameter, values: Values) -> Parameter:
    """`max_price` bounds `price`. An output's `at_least` and `at_most` name any other such input."""
    if output.type not in _NUMERIC:
        return output
    limits = limits_of(output.metadata)
    for keyword, mark, tighter in (("minimum", "at_least", max), ("maximum", "at_most", min)):
        bound: Any = values.get(str(output.metadata.get(mark, f"{keyword[:3]}_{output.name}")))
        if _is_number(bound):
            limits[keyword] = tighter(bound, limits.get(keyword, bound))
    return output.model_copy(update={"metadata": limits})


def _computed(output: Parameter, values: Values) -> float | None:
    """An output's `sum_of` or `product_of` lists numbers, inputs and other outputs; `1/NAME` divides."""
    for mark, combine in (("sum_of", math.fsum), ("product_of", math.prod)):
        if isinstance(names := output.metadata.get(mark), list):
            terms: list[Any] = [_term(name, values) for name in names]
            if all(map(_is_number, terms)):
                total: float = combine(terms)
                return round(total) if output.type == "integer" else round(total, 2)
    return None


def _term(name: Any, values: Values) -> Any:
    if not isinstance(name, str):
        return name
    value: Any = values.get(name.removeprefix("1/"))
    if not name.startswith("1/"):
        return value
    return 1 / value if _is_number(value) and value else None


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e15


def first_moment(parameters: Sequence[Parameter], values: Values) -> datetime | None:
    """The first date among the values, one with a time for choice."""
    dated = sorted((p for p in parameters if p.format in _DATED), key=lambda p: p.format == "date")
    return next(filter(None, (_moment(values.get(p.name)) for p in dated)), None)


def _moment(value: Any) -> datetime | None:
    try:
        moment = datetime.fromisoformat(value).replace(tzinfo=None)
    except (TypeError, ValueError):
        return None
    # Leave room for the days that are added and taken away.
    return moment if 2 < moment.year < 9998 else None


def _dates(
    outputs: Sequence[Parameter], drawn: Values, tool: Tool, values: Values, times: Mapping[str, datetime]
) -> dict[str, str]:
    """A result's dates share a day inside the period that was asked about, and its ends follow its starts."""
    start = first_moment(outputs, drawn)
    if start is None:
        return {}
    days_on = 1 + start.toordinal() % 7
    start = start.replace(hour=8 + start.hour % 10)
    first, last = _period(tool, values)
    if first or last:
        start = _inside(start, first, last)
    elif times:
        start = max(times.values()) + timedelta(hours=days_on)
    if (weekday := str(values.get("weekday")).lower()) in _WEEKDAYS and not last:
        start += timedelta(days=(_WEEKDAYS.index(weekday) - start.weekday()) % 7)
    dates = {}
    for output in outputs:
        moment = times.get(str(output.metadata.get("time_of")), start)
        if output.metadata.get("new") and output.name in values:
            moment += timedelta(days=days_on)
        elif _closes(output):
            moment += timedelta(days=days_on) if output.format == "date" else timedelta(hours=1)
            moment = min(moment, last or moment)
        dates[output.name] = moment.date().isoformat() if output.format == "date" else moment.isoformat()
    return dates


def _closes(parameter: Parameter) -> bool:
    return bool(_CLOSING.search(re.sub(r"(?=[A-Z][a-z])", "_", parameter.name).lower()))


def _period(tool: Tool, values: Values) -> tuple[datetime | None, datetime | None]:
    """The first and the last moment that the arguments allow, where they say."""
    first = last = None
    for parameter in tool.inputs:
        value = values.get(parameter.name)
        if parameter.format in _DATED and (moment := _moment(value)):
            if _closes(parameter):
                last = moment.replace(hour=23, minute=59) if parameter.format == "date" else moment
            elif "birth" not in parameter.name:
                first = first or moment
        elif "month" in parameter.name and (month := _moment(f"{value}-01")):
            return month, month.replace(day=calendar.monthrange(month.year, month.month)[1], hour=23)
        elif parameter.name == "year" and (year := _moment(f"{value}-01-01")):
            first, last = first or year, last or year.replace(month=12, day=31, hour=23)
    return first, last


def _inside(drawn: datetime, first: datetime | None, last: datetime | None) -> datetime:
    day = (first or last or drawn).date()
    if first and last and last > first:
        day += timedelta(days=drawn.toordinal() % ((last - first).days + 1))
    moment = datetime.combine(day, drawn.time())
    return min(max(moment, first or moment), last or datetime.max)
