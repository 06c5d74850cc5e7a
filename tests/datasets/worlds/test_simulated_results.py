import re

import pytest

from sage_bench.datasets.agent_requests import load_mixed
from sage_bench.datasets.bundled import bundled_catalog
from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.tool import Parameter, Tool
from sage_bench.datasets.worlds.gold_calls import execute_gold
from sage_bench.datasets.worlds.simulator import Simulator


def result(tool_id, seed=0, **arguments):
    catalog = bundled_catalog()
    return Simulator(catalog, str(arguments), seed).call(catalog[tool_id], arguments).output


def test_no_result_of_a_bundled_gold_call_contradicts_its_arguments():
    corpus, dated = load_mixed("sage"), 0
    for record in corpus.records:
        for call in execute_gold(record, corpus.catalog):
            given, got, where = call.arguments, call.output, (record.sample_id, call.tool_id)
            for output in corpus.catalog[call.tool_id].outputs:
                value = got[output.name]
                if output.name in given and not output.metadata.get("new") and output.format != "text":
                    assert value == given[output.name], where
                if output.format == "date-time" and (day := got.get("date", given.get("date"))):
                    dated += 1
                    assert value.startswith(day), where
                if scale := re.search(r"[Ff]rom (-?\d+) to (\d+)", output.description):
                    assert int(scale[1]) <= value <= int(scale[2]), where
            assert got.get("start_date", "") <= got.get("end_date", "9"), where
    assert dated > 50


@pytest.mark.parametrize("seed", range(5))
def test_bundled_results_follow_from_their_arguments(seed):
    assert (
        result("hr_shift_lookup", seed, employee_id="E-1", date="2026-12-29")["start_time"][:10]
        == "2026-12-29"
    )
    assert (
        result("travel_fare_calendar", seed, origin="a", destination="b", travel_month="2028-02")["date"][:7]
        == "2028-02"
    )
    assert result("ship_freight_book", seed, freight_quote_id="Q", date="2028-03-01")["date"] > "2028-03-01"
    assert 0 < result("edu_tutor_search", seed, topic="Latin", max_rate=12)["amount"] <= 12
    assert (
        result("bank_fx_exchange", seed, from_currency="EUR", currency="CHF", amount=5)["currency"] == "CHF"
    )
    taxed = result("pay_tax_calculate", seed, amount=250, address="Oban")
    assert taxed["amount"] == 250 + taxed["tax_amount"]
    changed = result("bank_fx_rate", seed, from_currency="EUR", currency="JPY", amount=200)
    assert changed["amount"] == pytest.approx(200 * changed["exchange_rate"])


def test_a_booking_has_the_time_of_its_slot():
    catalog = bundled_catalog()
    search = catalog["health_slot_search"]
    arguments = search.invoke_examples[0].arguments | {"date": "2028-05-02"}
    simulator = Simulator(catalog, str(arguments))
    slot = simulator.call(search, arguments).output
    visit = simulator.call(
        catalog["health_appointment_book"], {"clinic_slot_id": slot["clinic_slot_id"], "reason": "A cough"}
    )
    assert visit.output["start_time"] == slot["start_time"]


@pytest.mark.parametrize("seed", range(20))
def test_a_users_tool_keeps_to_ranges_and_limits(seed):
    days = [Parameter(name=name, format="date") for name in ("from_date", "to_date")]
    numbers = [Parameter(name=name, type="integer") for name in ("limit", "min_price", "max_price")]
    outputs = [
        *(Parameter(name=name, format="date-time") for name in ("endTime", "startTime")),
        Parameter(name="price", type="number"),
        Parameter(name="rooms", type="array"),
    ]
    tool = Tool(tool_id="stay", inputs=[*days, *numbers], outputs=outputs)
    given = {
        "from_date": "2030-01-30",
        "to_date": "2030-02-02",
        "limit": 1,
        "min_price": 300,
        "max_price": 310,
    }
    got = Simulator(Catalog([tool]), "", seed).call(tool, given).output
    assert "2030-01-30" < got["startTime"] < got["endTime"] < "2030-02-03"
    assert 300 <= got["price"] <= 310
    assert len(got["rooms"]) == 1


@pytest.mark.parametrize("arguments", [{}, {"size": "medium"}])
def test_a_result_repeats_an_input_that_is_at_its_default(arguments):
    size = Parameter(name="size", required=False, default="medium")
    tool = Tool(tool_id="van_find", inputs=[size], outputs=[Parameter(name="size")])
    assert Simulator(Catalog([tool]), "").call(tool, arguments).output == {"size": "medium"}
