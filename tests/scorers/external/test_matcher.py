"""Each documented fault, on a small invented case: the official verdict, then the strict one."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sage_bench.datasets.readers.formats.call_syntax import parse_call_list
from sage_bench.datasets.records import Call
from sage_bench.scorers.external.matching import rules
from sage_bench.scorers.external.matching.matcher import Expected, match_calls
from sage_bench.scorers.external.matching.strings import rouge_l
from sage_bench.scorers.external.matching.values import Choice

RULES = {
    "bfcl": (rules.BFCL_OFFICIAL, rules.BFCL_STRICT),
    "ace": (rules.ACEBENCH_OFFICIAL, rules.ACEBENCH_STRICT),
    "wild": (rules.WILDTOOL_OFFICIAL, rules.WILDTOOL_STRICT),
}
VALUE, TYPE, MISSING, EXTRA = "wrong_value", "wrong_type", "missing_parameter", "extra_parameter"


def causes(benchmark, calls, gold):
    calls = parse_call_list(calls) if isinstance(calls, str) else calls
    faults = (match_calls(calls, gold, each) for each in RULES[benchmark])
    return tuple(fault and fault.cause for fault in faults)


def of_one_value(benchmark, field, gold, value, language=None):
    schema = {"properties": {"x": field if isinstance(field, dict) else {"type": field}}}
    return causes(
        benchmark, [Call(tool_id="f", arguments={"x": value})], [Expected("f", {"x": gold}, schema, language)]
    )


def array(kind, word="array"):
    return {"type": word, "items": {"type": kind}}


@pytest.mark.parametrize(
    "benchmark, field, gold, value, verdicts",
    [
        ("bfcl", "string", "St. Ives, UK", "st ives uk", (None, None)),
        ("bfcl", "string", "1.5", "15", (None, VALUE)),
        ("bfcl", "string", "-5", "5", (None, VALUE)),
        ("bfcl", "string", "2024-1-11", "2024-11-1", (None, VALUE)),
        ("bfcl", "string", "2024-01-11", "2024/01/11", (None, None)),
        ("bfcl", "string", "x**2 - 4*x + 1,000", "x^2-4x+1000", (None, None)),
        ("bfcl", "string", Choice(["red"], optional=True), "", (None, VALUE)),
        ("bfcl", "float", 2.0, 2, (None, None)),
        ("bfcl", "integer", 2, 2.0, (TYPE, TYPE)),
        ("bfcl", "integer", 1, True, (TYPE, TYPE)),
        ("bfcl", array("float"), [1.0, 2.0], [1, 2], (TYPE, None)),
        ("bfcl", array("array"), [["Red"]], [["red"]], (VALUE, None)),
        ("bfcl", "dict", {"on": Choice([True])}, {"on": 1}, (None, VALUE)),
        ("bfcl", array("float"), "myData", "mydata", (VALUE, VALUE)),
        ("ace", "integer", 5, 6, (None, VALUE)),
        ("ace", "number", 2.5, 7, (None, VALUE)),
        ("ace", "boolean", True, False, (None, VALUE)),
        ("ace", "boolean", True, "true", (None, None)),
        ("ace", "string", "Oslo", "not Oslo at all", (None, VALUE)),
        ("ace", "object", {"n": 5}, {"n": 95}, (None, VALUE)),
        ("ace", "object", {"n": ["a"]}, {"n": ["A"]}, (VALUE, None)),
        ("ace", array("string"), [], [], (VALUE, None)),
        ("ace", "array", ["a"], ["a"], (TYPE, None)),
        ("wild", "number", 2, 2.0, (TYPE, None)),
        ("wild", "string", "New York", "newyork", (None, None)),
        ("wild", "string", "a quiet room with a view", "quiet room with view", (None, None)),
        ("wild", "string", "a quiet room with a view", "not a quiet room with a view", (None, VALUE)),
        ("wild", "string", "a table for 4 by the window", "a table for 6 by the window", (None, VALUE)),
        ("wild", "string", "Meeting with Ana", "Meeting with Ana.", (None, None)),
        ("wild", "string", "example.com", "www.example.com", (None, VALUE)),
        ("wild", "string", "Best Thai Food nearby", "best thai food", (VALUE, None)),
        ("wild", "string", "ring the bell", "ring ring ring ring the bell", (None, VALUE)),
        ("wild", "string", "Call Ana. Buy milk", "Buy milk.Call Ana", (None, VALUE)),
        ("wild", "string", "a b c d e f g h i j", "a b c d e f g x y z", (VALUE, None)),
        ("wild", "string", "ring the bell", "...", (VALUE, VALUE)),
        ("wild", "string", "a b c", "a b c dddddd", (VALUE, VALUE)),
        ("wild", {"type": "string", "enum": ["low"]}, "low", "LOW", (VALUE, VALUE)),
        ("wild", {"anyOf": [{"type": "string"}, {"type": "null"}]}, None, None, (None, None)),
        ("wild", {"type": "object", "additionalProperties": True}, {"k": 1}, {"k": 1}, (None, None)),
        ("wild", {"type": "object"}, {"k": 1}, {"k": 1}, (EXTRA, None)),
    ],
)
def test_values(benchmark, field, gold, value, verdicts):
    assert of_one_value(benchmark, field, gold, value) == verdicts


@pytest.mark.parametrize(
    "language, field, gold, text, verdicts",
    [
        ("java", "long", 5, "5L", (None, None)),
        ("java", "long", 5, "5", (TYPE, None)),
        ("java", "long", 5, 5, (TYPE, TYPE)),
        ("java", "float", 0.5, "5e-1f", (None, None)),
        ("java", "double", 0.5, "0.6", (VALUE, VALUE)),
        ("java", "String", "a", '"a"', (VALUE, None)),
        ("java", array("String", "Array"), ["a", "b"], "new String[]{a, b,}", (None, None)),
        ("java", array("String", "Array"), ["a,}b"], 'new String[]{"a,}b"}', (VALUE, None)),
        (
            "java",
            array("long", "ArrayList"),
            [1, 2],
            "new ArrayList<Long>() {{ add(1L); add(2L); }}",
            (None, None),
        ),
        ("java", array("long", "ArrayList"), [1, 2], "List.of(1L, 2L)", (TYPE, None)),
        ("java", array("long", "ArrayList"), [1, 2], "List.of(1L, 3L)", (TYPE, VALUE)),
        ("java", "HashMap", {"k": 1.5}, 'new HashMap<String, Object>() {{ put("k", 1.5f); }}', (None, None)),
        ("java", "HashMap", {"k": "v"}, 'Map.of("k", "v")', (TYPE, None)),
        ("java", "HashMap", "settings", "settings", (None, None)),
        ("javascript", "Bigint", 5, "5n", (None, None)),
        ("javascript", array("array"), [[1, "a"], [2]], "[[1, 'a'], [2]]", (None, None)),
        ("javascript", "dict", {"a": [1, 2], "b": True}, "{a: [1, 2], 'b': true}", (None, None)),
        ("javascript", "dict", {"a": {"b": 1}, "c": 2}, "{a: {b: 1}, c: 2}", (VALUE, None)),
    ],
)
def test_source_text(language, field, gold, text, verdicts):
    assert of_one_value("bfcl", field, gold, text, language) == verdicts


SCHEMA = {
    "properties": {"city": {"type": "string"}, "size": {"type": "integer", "default": 20}},
    "required": ["city"],
}


def gold(*arguments):
    return [Expected("f", each, SCHEMA) for each in arguments]


@pytest.mark.parametrize(
    "benchmark, calls, expected, verdicts",
    [
        ("bfcl", "[g(city='a')]", gold({"city": "a"}), ("wrong_tool", "wrong_tool")),
        ("bfcl", "[f(city='a'), f(city='a')]", gold({"city": "a"}), ("wrong_count", "wrong_count")),
        ("bfcl", "[f('a')]", gold({"city": "a"}), (MISSING, None)),
        ("bfcl", "[f('b', city='a')]", gold({"city": "a"}), (None, EXTRA)),
        ("bfcl", "[f(city='a', size=20)]", gold({"city": "a"}), (EXTRA, None)),
        ("bfcl", "[f(city='a', size=20.0)]", gold({"city": "a"}), (EXTRA, TYPE)),
        ("bfcl", "[f(city='a', size=21)]", gold({"city": "a"}), (EXTRA, EXTRA)),
        ("wild", "[f(city='a')]", gold({"city": "a", "size": 20}), (MISSING, None)),
        ("ace", "[f(city='a')]", gold({"city": "a", "size": 5}), (None, MISSING)),
        (
            "bfcl",
            "[f(city='a'), f(city='b')]",
            gold({"city": Choice(["a", "b"])}, {"city": "a"}),
            (VALUE, None),
        ),
        ("ace", "[f(city='a'), f(city='z')]", gold({"city": "a"}, {"city": "a"}), (None, VALUE)),
        (
            "wild",
            "[f(size=2, city='a'), f(size=1, city='b')]",
            gold({"city": "a", "size": 2}, {"city": "b", "size": 1}),
            (VALUE, None),
        ),
    ],
)
def test_calls(benchmark, calls, expected, verdicts):
    assert causes(benchmark, calls, expected) == verdicts


def test_rouge_l_on_the_example_of_its_paper():
    reference = ["police", "killed", "the", "gunman"]
    assert rouge_l(["police", "kill", "the", "gunman"], reference) == 0.75
    assert rouge_l(["the", "gunman", "kill", "police"], reference) == 0.5


pieces = st.sampled_from(
    [*"{}[](),:;\"' 1-", "new X[]{", "new HashMap<>() {{", "put(", "Map.of(", "new Array(", "9" * 400]
)


@given(
    st.lists(pieces).map("".join),
    st.sampled_from(["java", "javascript"]),
    st.sampled_from(["Array", "ArrayList", "HashMap", "array", "dict", "long", "float", "String"]),
)
def test_no_source_text_crashes_or_passes(text, language, word):
    assert all(of_one_value("bfcl", array("integer", word), ["gold"], text, language))


def test_the_docs_say_which_score_has_which_rule():
    page = (Path(__file__).parents[3] / "docs" / "external-benchmarks.md").read_text("utf-8")
    table = {
        row[0]: row[1:]
        for row in re.findall(r"^\| `([A-Z_]+)` \|.*\|(.*)\|(.*)\|(.*)\|$", page, re.MULTILINE)
    }
    words = {(True, True): "both", (True, False): "official", (False, True): "strict", (False, False): ""}
    assert {name: [cell.strip() for cell in cells] for name, cells in table.items()} == {
        rule.name: [words[rule in official, rule in strict] for official, strict in RULES.values()]
        for rule in rules.Rule
    }
