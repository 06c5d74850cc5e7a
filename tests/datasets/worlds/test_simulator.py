import pytest

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.schemas.arguments import differing_argument
from sage_bench.datasets.tool import Parameter, Tool
from sage_bench.datasets.worlds.gold_calls import resolved
from sage_bench.datasets.worlds.simulator import Outcome, Simulator
from support.pottery import CATALOG

FIND, RESERVE = CATALOG["kiln_find"], CATALOG["kiln_reserve"]
TRIP = Tool(
    tool_id="trip",
    inputs=[
        Parameter(name="city"),
        Parameter(name="phone_number", required=False),
        Parameter(name="page_size", type="integer", required=False, default=20),
        Parameter(name="day", format="date", required=False),
        Parameter(name="note", format="text", required=False),
        Parameter(name="stops", type="array", required=False),
        Parameter(name="direct", type="boolean", required=False),
        Parameter(name="cabin", enum=["economy", "business"], required=False),
    ],
    outputs=[Parameter(name=kind, type=kind) for kind in ("string", "integer", "number", "boolean", "array")],
)


def test_outputs_are_typed_and_seeded():
    first, again, other = (
        Simulator(CATALOG, "", seed).call(TRIP, {"city": "Lyon"}).output for seed in (1, 1, 2)
    )
    assert [type(value) for value in first.values()] == [str, int, float, bool, list]
    assert first == again != other


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({}, "city"),
        ({"city": 3}, "city"),
        ({"city": "Lyon", "colour": "red"}, "colour"),
        ({"city": "Lyon", "page_size": True}, "page_size"),
        ({"city": "Lyon", "cabin": "first"}, "cabin"),
        ({"city": "Lyon", "day": "tomorrow"}, "day"),
    ],
)
def test_bad_arguments_are_refused_by_name(arguments, named):
    assert named in Simulator(CATALOG, "").call(TRIP, arguments).refusal


def test_arguments_go_unchecked_where_the_schema_cannot_be_trusted():
    untrusted = RESERVE.model_copy(update={"metadata": {"unchecked_arguments": True}})
    assert Simulator(CATALOG, "").call(untrusted, {"kiln_id": 7, "other": 1}).succeeded


def test_an_id_must_come_from_the_request_or_an_earlier_call():
    simulator = Simulator(CATALOG, "Reserve kiln K-47.")
    assert [simulator.call(RESERVE, {"kiln_id": i}).succeeded for i in ("K-47", "K-4", "")] == [
        True,
        False,
        False,
    ]
    found = Simulator(CATALOG, "").call(FIND, {"studio": "Northgate"}).output
    assert not simulator.call(RESERVE, found).succeeded
    simulator.call(FIND, {"studio": "Northgate"})
    assert simulator.call(RESERVE, found).succeeded
    assert simulator.latency_ms == 300


def test_a_tool_fails_as_often_as_its_reliability_says():
    flaky = FIND.model_copy(update={"reliability_score": 0.8})
    simulator = Simulator(Catalog([flaky]), "", failure_rate="reliability")
    faults = [simulator.call(flaky, {"studio": "x"}).fault for _ in range(500)]
    assert 370 < faults.count(None) < 430
    assert set(faults) == {None, "error", "timeout", "wrong_result"}
    silent = simulator.outcomes[faults.index("wrong_result")]
    assert "error" not in silent.observation


@pytest.mark.parametrize(
    ("given", "gold", "differs"),
    [
        ({"page_size": 20}, {}, None),
        ({}, {"page_size": 20}, None),
        ({"page_size": 21}, {}, "page_size"),
        ({"page_size": None}, {"page_size": 5}, "page_size"),
        ({"city": "LYON, France"}, {"city": "Lyon"}, None),
        ({"city": "not Lyon"}, {"city": "Lyon"}, "city"),
        ({"city": "New York"}, {"city": "York"}, "city"),
        ({"city": "-1.5"}, {"city": "15"}, "city"),
        ({"city": "Lyon"}, {"city": "Lyon, France"}, None),
        ({"city": "Paris, Texas"}, {"city": "Paris, France"}, "city"),
        ({"city": "Paris, Texas, USA"}, {"city": "Paris, Texas"}, None),
        ({"city": "Lyon, other@example.org"}, {"city": "Lyon"}, "city"),
        ({"city": "1-2"}, {"city": "12"}, "city"),
        ({"phone_number": "(555) 0142"}, {"phone_number": "555-0142"}, None),
        ({"stops": ["Ann, Bob"]}, {"stops": ["Ann"]}, "stops"),
        ({"stops": [4.8, 45.7]}, {"stops": [45.7, 4.8]}, "stops"),
        ({"day": "2027-05-03T00:00:00Z"}, {"day": "2027-05-03"}, None),
        ({"day": "2027-03-05"}, {"day": "2027-05-03"}, "day"),
        ({"note": "in other words"}, {"note": "some words"}, None),
        ({}, {"note": "some words"}, "note"),
        ({"stops": ["b", "A"]}, {"stops": ["a", "b"]}, None),
        ({"stops": ["a", "a"]}, {"stops": ["a", "b"]}, "stops"),
        ({"direct": False}, {"direct": True}, "direct"),
    ],
)
def test_which_arguments_say_the_same(given, gold, differs):
    assert differing_argument(TRIP, given, gold) == differs


def test_which_outputs_repeat_an_input():
    marks = {
        "cart_id": {},
        "file_id": {"new": True},
        "sku": {"same": True},
        "colour": {},
        "url": {"new": True},
    }
    values = [Parameter(name=name, metadata=metadata) for name, metadata in marks.items()]
    outcome = Simulator(CATALOG, "").call(
        Tool(tool_id="t", inputs=values, outputs=values), dict.fromkeys(marks, "x")
    )
    assert [name for name, value in outcome.output.items() if value == "x"] == ["cart_id", "sku", "colour"]


def test_a_reference_is_resolved_at_any_depth():
    done = {1: Outcome(tool_id="kiln_find", output={"kiln_id": "K-4"})}
    assert resolved({"kilns": [{"id": "$1.kiln_id"}]}, done) == {"kilns": [{"id": "K-4"}]}


@pytest.mark.parametrize(
    ("name", "given", "gold", "same"),
    [
        ("pickup_address", "4 Quay Street, Oban PA34 4LW", "4 Quay Street", True),
        ("homeTown", "Oban, Scotland", "Oban", True),
        ("email_address", "Ana@Example.org", "ana@example.org", True),
        ("email_address", "ana@example.org, other@example.org", "ana@example.org", False),
        ("email_address", "ana-b@example.org", "anab@example.org", False),
        ("destination", "/srv/a-b", "/srv/ab", False),
        ("ip_address", "10.0.0.1, 10.0.0.2", "10.0.0.1", False),
        ("region", "eu-west-1, us-east-1", "eu-west-1", False),
        *(
            (name, "one, two", "one", False)
            for name in ("capacity", "replacement", "addressee", "wallet_address")
        ),
    ],
)
def test_only_a_place_may_have_a_qualifier(name, given, gold, same):
    tool = Tool(tool_id="t", inputs=[Parameter(name=name)])
    assert (differing_argument(tool, {name: given}, {name: gold}) is None) == same
