import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sage_bench.datasets.readers.formats.call_syntax import (
    MAX_LENGTH,
    opens_call_list,
    parse_call_list,
    write_call_list,
)
from sage_bench.datasets.records import Call


def read(text, names=()):
    calls = parse_call_list(text, names)
    return calls and [(call.tool_id, call.arguments) for call in calls]


@pytest.mark.parametrize(
    "text",
    [
        '[f(a=1), g.h(b="x")]',
        "[\n  f(a = 1,),  # first\n  g.h(b='x'),\n]",
        'Here you are [1]:\n```python\n[f(a=1), g.h(b="x")]\n```\nDone [really].',
        '`[f(a=1), g.h(b="x")]`',
        'f(a=1), g.h(b="x")',
        'Run:\r\n```\r\nf(a=1)\r\ng.h(b="x")\r\n```',
        '[f(a=1)]\n[g.h(b="x")]',
        'In the form [name(key=value)]: [f(a=1), g.h(b="x")]',
        "I could [f(say \"so)] but: [f(a=1), g.h(b='x')]",
    ],
)
def test_a_list_is_found_however_it_is_wrapped(text):
    assert read(text, ["f", "g.h"]) == [("f", {"a": 1}), ("g.h", {"b": "x"})]


@pytest.mark.parametrize(
    "source, value",
    [
        ("-1.50", -1.5),
        ("1e3", 1000.0),
        ("2.0", 2.0),
        ("true", True),
        ("None", None),
        ("(1, 2)", [1, 2]),
        ("(1,)", [1]),
        ("(1)", 1),
        ("{'k': [1, {j: null}]}", {"k": [1, {"j": None}]}),
        (r'"a]\"), \u00e9\ud83d\ude00\d"', 'a]"), é😀\\d'),
        (r"r'\n'", "\\n"),
        ('"""two\n"lines" """', 'two\n"lines" '),
        ("'Domino's'", "Domino's"),
        ("''", ""),
        ("007", "007"),
        ("9**9**9", "9**9**9"),
        ("'a' * 9", "'a' * 9"),
        ("__import__('os').getcwd()", "__import__('os').getcwd()"),
        (
            'new HashMap<String, Object>() {{ put("a", 1); }}',
            'new HashMap<String, Object>() {{ put("a", 1); }}',
        ),
    ],
)
def test_literals_are_values_and_everything_else_is_text(source, value):
    [(_, arguments)] = read(f"[f(x={source}, y=0)]")
    assert repr(arguments) == repr({"x": value, "y": 0})


def test_offered_names_may_hold_any_character_and_keywords_may_be_reserved():
    names = ["Tide Table", "Tide Table (UK)", "moon/phase"]
    assert read('[Tide Table (UK)(from="a"), moon/phase(), 天气(城市="北京")]', names) == [
        ("Tide Table (UK)", {"from": "a"}),
        ("moon/phase", {}),
        ("天气", {"城市": "北京"}),
    ]


def test_positional_arguments_are_kept_apart():
    [call] = parse_call_list("[mv('a', destination='b')]")
    assert (call.metadata["positional"], call.arguments) == (["a"], {"destination": "b"})


@pytest.mark.parametrize(
    "text",
    ["", "Paris(France)", "Plot [sin(x), cos(x)].", "[1, 2]", 'Try:\n```python\nprint(x, end="")\n```'],
)
def test_prose_is_no_call(text):
    assert read(text, ["f"]) is None
    assert not opens_call_list(text, ["f"])


@pytest.mark.parametrize("text", ["[f(a=1", '[f(a="x)]', "[f(a=1, a=2)]", "[f(a=1, b=[g(c=1)]", "[f(a=)]"])
def test_a_broken_list_is_unreadable_but_an_attempt(text):
    assert read(text, ["f", "g"]) is None
    assert opens_call_list(text)


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(values)
def test_any_value_survives_as_python_and_as_json(value):
    calls = [Call(tool_id="a.b", arguments={"x": value})]
    assert repr(parse_call_list(write_call_list(calls))) == repr(calls)
    assert repr(parse_call_list(f"[a.b(x={json.dumps(value)})]")) == repr(calls)


pieces = st.sampled_from([*"[](){},:='\"\\#` \n1.-<>é", "[f(", "a=", ")]", "```", "\\ud800", "1e999"])


@given(st.text() | st.lists(pieces, max_size=30).map("".join))
def test_any_text_gives_calls_that_can_be_logged_or_none(text):
    for call in parse_call_list(f"[f(a={text})]", ["f"]) or []:
        assert json.loads(call.model_dump_json())["arguments"] == call.arguments
    assert read(f"[f(a={text!r}), g()]") == [("f", {"a": text}), ("g", {})]


@pytest.mark.parametrize(
    "unit", ["[", "(", "{", "[f(a=", "[f(a='", '[f(a="""', "<", "9", " ", "\n", "```\n", "f("]
)
def test_huge_or_deep_text_is_unreadable_and_does_not_hang(unit):
    for text in (unit * (100_000 // len(unit)), "[f(a=" + unit * (100_000 // len(unit))):
        assert parse_call_list(text, ["f"]) is None
        assert opens_call_list(text, ["f"]) == ("f(" in text)


def test_the_limits_refuse_even_a_well_formed_list():
    assert read("[f(a=" + "[" * 5000 + "]" * 5000 + ")]") is None
    assert read(f"[f(a='{'x' * MAX_LENGTH}')]") is None
    assert read(f"[f(a='{'x' * 900_000}')]") == [("f", {"a": "x" * 900_000})]
