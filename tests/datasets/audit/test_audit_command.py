"""`sage-bench data audit DIR` on users' folders."""

import json

import pytest
from click.testing import CliRunner

from sage_bench.cli import main
from sage_bench.datasets.audit.manifest import checksums

FIND = {
    "tool_id": "find",
    "description": "Looks a flight up by its destination.",
    "inputs": [{"name": "city"}],
    "outputs": [{"name": "flight_id"}, {"name": "seats", "type": "integer"}],
    "invoke_examples": [{"arguments": {"city": "Oslo"}}],
}
BOOK = {"tool_id": "book", "description": "Buys a seat.", "inputs": [{"name": "flight_id"}]}
STAY = {
    "tool_id": "stay",
    "description": "Lists hotel rooms.",
    "inputs": [{"name": "date", "format": "date"}, {"name": "budget", "type": "integer"}],
}
REQUESTS = {"train": "Get me on the next plane to Oslo", "test": "I must be in Oslo tonight, buy a ticket"}


def plan(split, *, first=None, second=None, **fields):
    steps = [
        {"step_id": 1, "tool_id": "find", "arguments": {"city": "Oslo"}, "depends_on": [], **(first or {})},
        {"step_id": 2, "tool_id": "book", "arguments": {"flight_id": "$1.flight_id"}, **(second or {})},
    ]
    return {"split": split, "instruction": REQUESTS[split], "ground_truth": {"plan_steps": steps}, **fields}


def write(folder, **files):
    for name, rows in files.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def audit(folder):
    result = CliRunner().invoke(main, ["data", "audit", str(folder)], catch_exceptions=False)
    checks = {"PASS": set(), "FAIL": set(), "SKIP": set()}
    for line in result.output.splitlines():
        checks.get(line[:4], set()).add(line[6:].partition(":")[0])
    assert result.exit_code == bool(checks["FAIL"]), result.output
    return checks


def test_a_small_sound_folder_passes_and_says_what_was_not_run(tmp_path):
    write(tmp_path, tools=[FIND, BOOK], planning=[plan("test")])
    checks = audit(tmp_path)
    assert not checks["FAIL"]
    assert checks["PASS"] >= {"planning gold that does not execute", "dependencies against the types"}
    assert checks["SKIP"] >= {
        "checksums",
        "counts and make-up",
        "timing schema and ids",
        "near duplicates across splits",
        "planning from the candidates' types",
        "blind agreement",
    }


@pytest.mark.parametrize(
    ("tools", "plans", "check"),
    [
        ([FIND], [plan("test")], "planning schema and ids"),
        ([FIND, BOOK], [plan("test", instruction="")], "planning schema and ids"),
        ([FIND, BOOK | {"description": ""}], [plan("test")], "missing descriptions"),
        ([FIND, BOOK | {"description": FIND["description"]}], [plan("test")], "near-duplicate descriptions"),
        ([FIND | {"invoke_examples": [{"arguments": {}}]}, BOOK], [plan("test")], "invalid example calls"),
        (
            [FIND, BOOK],
            [plan("test", second={"arguments": {"flight_id": "FL-1"}})],
            "planning gold that does not execute",
        ),
        (
            [FIND, BOOK],
            [plan("test", second={"arguments": {"flight_id": "$1.seats"}})],
            "dependencies against the types",
        ),
        (
            [FIND, BOOK],
            [plan("test", second={"tool_id": "find", "arguments": {"city": "Oslo"}, "depends_on": [1]})],
            "dependencies against the types",
        ),
        ([FIND, BOOK], [plan("test"), plan("test")], "planning exact duplicates"),
        ([FIND, BOOK], [plan("train"), plan("test")], "tool sequences across splits"),
        ([FIND, BOOK], [plan("train", group="g"), plan("test", group="g")], "planning groups across splits"),
    ],
)
def test_a_fault_fails_its_check(tmp_path, tools, plans, check):
    write(tmp_path, tools=tools, planning=plans)
    assert check in audit(tmp_path)["FAIL"]


def test_a_request_that_leaks_into_another_challenges_test_split_fails(tmp_path):
    leak = {"split": "test", "instruction": REQUESTS["train"], "ground_truth": {"top_k": ["find"]}}
    write(tmp_path, tools=[FIND, BOOK], planning=[plan("train")], tool_selection=[leak])
    assert audit(tmp_path)["FAIL"] == {"near duplicates across splits"}


REWORDED = "Any seat that lands me in Oslo this evening will do"


def audit_rewordings(folder, rewordings, *, tool=FIND, arguments=None, request=REQUESTS["test"]):
    call = {"tool_id": tool["tool_id"], "arguments": arguments or {"city": "Oslo"}}
    truth = {"top_k": [tool["tool_id"]], "calls": [call]}
    sample = {"sample_id": "s1", "split": "test", "instruction": request, "ground_truth": truth}
    write(folder, tools=[FIND, BOOK, STAY], planning=[plan("train")], tool_selection=[sample])
    (folder / "reworded").mkdir()
    if rewordings:
        rows = [{"sample_id": sample_id, "instruction": text} for sample_id, text in rewordings]
        write(folder / "reworded", tool_selection=rows)
    return audit(folder)


def test_sound_rewordings_pass(tmp_path):
    checks = audit_rewordings(tmp_path, [("s1", REWORDED)])
    assert not checks["FAIL"]
    assert sum(check.startswith("reworded") for check in checks["PASS"]) == 5


@pytest.mark.parametrize(
    ("rewordings", "check"),
    [
        ([], "tool_selection coverage"),
        ([("s1", REWORDED), ("s2", REWORDED)], "tool_selection coverage"),
        ([("s1", REWORDED), ("s1", REWORDED)], "tool_selection coverage"),
        ([("s1", REWORDED.replace("Oslo", "Oslofjord"))], "tool_selection values no longer stated"),
        ([("s1", REQUESTS["test"] + " please")], "tool_selection too like the original"),
        ([("s1", REQUESTS["train"] + " please")], "near duplicates across splits"),
    ],
)
def test_a_faulty_rewording_fails_its_check(tmp_path, rewordings, check):
    assert audit_rewordings(tmp_path, rewordings)["FAIL"] == {f"reworded {check}"}


def test_gold_does_not_execute_on_a_rewording_without_its_id(tmp_path):
    sample = {"tool": BOOK, "arguments": {"flight_id": "FL-1"}, "request": "Buy a seat on FL-1"}
    checks = audit_rewordings(tmp_path, [("s1", "I will take that flight")], **sample)
    assert checks["FAIL"] == {
        "reworded tool_selection gold that does not execute",
        "reworded tool_selection values no longer stated",
    }


@pytest.mark.parametrize(
    ("rewording", "fails"),
    [
        ("I can pay 1200 for a bed on May 3, 2027", False),
        ("I can pay 1200 for a bed on May 3", True),
        ("I can pay 12000 for a bed on May 3, 2027", True),
    ],
)
def test_a_rewording_may_restyle_numbers_and_dates_but_not_lose_them(tmp_path, rewording, fails):
    arguments, request = {"date": "2027-05-03", "budget": 1200}, "Find a room for 3 May 2027 under 1,200"
    checks = audit_rewordings(tmp_path, [("s1", rewording)], tool=STAY, arguments=arguments, request=request)
    assert "reworded tool_selection values no longer stated" in checks["FAIL" if fails else "PASS"]


def test_a_template_made_set_fails(tmp_path):
    tools = [{"tool_id": f"tool_{n}", "description": f"A tool for task number {n}."} for n in range(40)]
    cities = ("Oslo", "Lyon", "New York", "Porto", "Accra")
    samples = [
        {
            "split": "train" if days < 8 else "test",
            "instruction": f"Get the weather in {city} for {days} days",
            "ground_truth": {"should_call_tool": days > 1},
        }
        for city in cities
        for days in range(10)
    ]
    write(tmp_path, tools=tools, timing=samples)
    assert audit(tmp_path)["FAIL"] == {
        "near-duplicate descriptions",
        "description openings",
        "near duplicates across splits",
        "timing near duplicates within a split",
        "timing openings",
        "timing balance",
    }


def test_a_manifest_is_checked(tmp_path):
    write(tmp_path, tools=[FIND, BOOK], planning=[plan("test")])
    manifest = tmp_path / "manifest.json"
    manifest.write_text(json.dumps({"version": 1, "canary": "Oslo", "sha256": checksums(tmp_path)}))
    assert audit(tmp_path)["PASS"] >= {"checksums", "missing canary"}
    write(tmp_path, tools=[FIND | {"invoke_examples": []}, BOOK])
    assert audit(tmp_path)["FAIL"] == {"checksums", "missing canary"}
    manifest.write_text("[]")
    assert audit(tmp_path)["FAIL"] == {"checksums"}


def test_a_folder_without_samples_is_an_error(tmp_path):
    result = CliRunner().invoke(main, ["data", "audit", str(tmp_path)])
    assert result.exit_code == 1
    assert "holds no samples to audit" in result.output
