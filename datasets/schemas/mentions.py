"""Whether a text that a model worded itself carries a given value."""

import calendar
import re
from datetime import datetime
from typing import Any

from sage_bench.datasets.text import without_accents

_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
# What sets one simulated string apart from the next.
_SERIAL = re.compile(r"(?<!\d)\d{6}(?!\d)")
# The scripts from Thai on put their letters right beside a value.
_SPACED_LETTER = r"[^\W\u0e00-\uffff]"
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def mentions(text: str, value: Any) -> bool:
    """A number or a date may be written in any usual way, and a placeholder is known by its number."""
    if isinstance(value, list | dict):
        return all(mentions(text, item) for item in (value.values() if isinstance(value, dict) else value))
    if value is None or isinstance(value, bool):
        return bool(text.strip())
    if isinstance(value, int | float):
        return any(_rounds_to(abs(value), number.replace(",", "")) for number in _NUMBER.findall(text))
    text, wanted = (without_accents(each).casefold() for each in (text, str(value)))
    if serials := _SERIAL.findall(wanted):
        return set(serials) <= set(_SERIAL.findall(text))
    if _ISO_DAY.match(wanted) and _tells_moment(text, str(value)):
        return True
    words = r"[\W_]+".join(map(re.escape, re.findall(r"[^\W_]+", wanted)))
    return bool(re.search(rf"(?<!{_SPACED_LETTER}){words}(?!{_SPACED_LETTER})", text))


def _rounds_to(value: float, written: str) -> bool:
    return round(value, len(written.partition(".")[2])) == float(written)


def _tells_moment(text: str, value: str) -> bool:
    """The day will do; so will the time alone, since the reader often knows the day."""
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        return False
    day, month = rf"0?{moment.day}(?:st|nd|rd|th)?", rf"{calendar.month_abbr[moment.month].lower()}[a-z]*\.?"
    forms = [
        value[:10],
        rf"{day} (?:of )?{month}",
        rf"{month} {day}",
        rf"{day}[/.]0?{moment.month}",
        rf"0?{moment.month}/{day}",
    ]
    if len(value) > len("2027-01-01"):
        hours = rf"0?(?:{moment.hour}|{moment.hour % 12 or 12})"
        forms += [rf"{hours}[:.]{moment.minute:02}", *([] if moment.minute else [rf"{hours} ?[ap]\.?m"])]
    return any(re.search(rf"(?<!\d){form}(?!\d)", text) for form in forms)
