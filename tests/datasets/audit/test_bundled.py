"""The bundled data passes its audit, and the checks of its design can fail."""

from dataclasses import replace

import pytest
from click.testing import CliRunner

from sage_bench.cli import main
from sage_bench.datasets.audit.blind import blind_findings, read_blind_answers
from sage_bench.datasets.audit.design import catalog_design, corpus_design
from sage_bench.datasets.audit.manifest import MANIFEST_FILE, DataManifest, checksums
from sage_bench.datasets.bundled import BUNDLED_FOLDER, bundled_catalog
from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.load import SPLITS, load_corpus, select_split
from sage_bench.datasets.records import WILD_SPLITS
from sage_bench.datasets.stress.conditions import posed_requests
from sage_bench.scorers.orders import is_valid_order


def failed(findings):
    return {finding.check for finding in findings if finding.status == "fail"}


def test_the_audit_passes():
    result = CliRunner().invoke(main, ["data", "audit"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    not_run = [line.partition(":")[0] for line in result.output.splitlines() if line.startswith("SKIP")]
    assert not_run == ["SKIP  tool_selection groups across splits", "SKIP  planning groups across splits"]
    assert "PASS  wild timing from the style of earlier turns" in result.output


def test_the_files_are_those_of_the_manifest_and_every_row_has_the_canary():
    manifest = DataManifest.model_validate_json((BUNDLED_FOLDER / MANIFEST_FILE).read_bytes())
    assert manifest.sha256 == checksums(BUNDLED_FOLDER)
    rows = [row for name in manifest.sha256 for row in (BUNDLED_FOLDER / name).read_bytes().splitlines()]
    assert all(manifest.canary.encode() in row for row in rows)


def test_every_dev_and_test_request_can_be_posed_in_another_wording(bundled):
    records = [r for corpus in bundled.values() for r in corpus.records if r.split in ("dev", "test")]
    posed = posed_requests("sage", records, "reworded", typos=0, seed=0)
    assert len(set(posed.values()) - {record.instruction for record in records}) == 360


@pytest.mark.parametrize(("wording", "splits"), [("original", set(SPLITS)), ("reworded", {"dev", "test"})])
def test_the_blind_verdicts_follow_from_the_answers(bundled, wording, splits):
    records = {r.sample_id: r for corpus in bundled.values() for r in corpus.records if r.split in splits}
    answers = [answer for answer in read_blind_answers(BUNDLED_FOLDER) if answer.wording == wording]
    assert {answer.sample_id for answer in answers} == set(records)
    mended = {answer.sample_id: answer.round for answer in answers if answer.mended}
    for blind in (answer for answer in answers if answer.round > mended.get(answer.sample_id, 0)):
        truth = records[blind.sample_id].ground_truth
        if blind.challenge == "planning":
            assert blind.agrees == is_valid_order(blind.answer, truth.plan_steps)
        elif blind.challenge == "timing":
            assert blind.agrees == (blind.answer[0] == truth.action)
            if blind.agrees and truth.action != "answer":
                assert blind.answer[1:] == (
                    [truth.about] if truth.about else [c.tool_id for c in truth.calls]
                )
        else:
            assert blind.agrees == (set(blind.answer) == set(truth.top_k))


@pytest.mark.parametrize(
    ("wording", "wild", "name"),
    [
        ("original", False, "timing"),
        ("original", True, "wild timing"),
        ("reworded", False, "reworded timing"),
    ],
)
def test_unsettled_disagreements_fail_their_own_wording_and_splits_alone(bundled, wording, wild, name):
    ids = {r.sample_id for r in bundled["timing"].records if (r.split in WILD_SPLITS) == wild}
    answers = [
        answer.model_copy(update={"agrees": answer.wording != wording or answer.sample_id not in ids})
        for answer in read_blind_answers(BUNDLED_FOLDER)
    ]
    assert failed(blind_findings(answers, bundled["timing"])) == {
        f"{name} blind agreement",
        f"{name} doubts left open",
    }


@pytest.mark.parametrize(
    ("kept", "status", "detail"),
    [(90, "pass", "90 of 90 at first pass"), (80, "fail", "80 of 90 at first pass"), (0, "skip", "needs")],
)
def test_blind_agreement_on_rewordings_is_out_of_all_dev_and_test_samples(bundled, kept, status, detail):
    timing = [answer for answer in read_blind_answers(BUNDLED_FOLDER) if answer.challenge == "timing"]
    answers = [answer for answer in timing if answer.wording == "original"]
    answers += [answer for answer in timing if answer.wording == "reworded"][:kept]
    findings = {finding.check: finding for finding in blind_findings(answers, bundled["timing"])}
    assert findings["timing blind agreement"].detail.startswith("500 of 500 at first pass")
    assert findings["reworded timing blind agreement"].status == status
    assert findings["reworded timing blind agreement"].detail.startswith(detail)


def test_a_catalogue_off_its_design_fails():
    _, second, *rest = bundled_catalog()
    catalog = Catalog([second.model_copy(update={"outputs": []}), *rest])
    assert failed(catalog_design(catalog)) == {"tool counts", "missing tool fields"}


@pytest.mark.parametrize(
    ("challenge", "fields", "truth", "checks"),
    [
        ("timing", {"split": "test"}, {}, {"timing counts"}),
        ("timing", {"tags": []}, {}, {"timing cues misleading or missing"}),
        (
            "timing",
            {},
            {"should_call_tool": True},
            {"timing halves", "timing samples without reasoning and a call or an answer"},
        ),
        ("tool_selection", {"tags": ["direct"]}, {}, {"tool_selection tags"}),
        ("tool_selection", {}, {"top_k": ["msg_sms_send"]}, {"different gold tools"}),
        ("tool_selection", {"candidate_tools": []}, {}, {"pools other than five whole families"}),
        (
            "planning",
            {"tags": ["parallel", "hidden_step", "out_of_order"]},
            {},
            {"plans tagged cross_category"},
        ),
        ("planning", {}, {"metadata": {}}, {"pools other than 20 to 30 tools with a decoy workflow"}),
        (
            "planning",
            {},
            {"plan_steps": []},
            {
                "plans that share their tools",
                "plans outside 3 to 10 steps",
                "pools other than 20 to 30 tools with a decoy workflow",
            },
        ),
    ],
)
def test_samples_off_their_design_fail(bundled, challenge, fields, truth, checks):
    assert failed(corpus_design(changed(bundled[challenge], fields, truth, wild=False))) == checks


def changed(corpus, fields, truth, wild):
    records = [
        record.model_copy(update={**fields, "ground_truth": record.ground_truth.model_copy(update=truth)})
        if (record.split in WILD_SPLITS) == wild
        else record
        for record in corpus.records
    ]
    return replace(corpus, records=records)


UNFIT = "timing samples whose gold or tags do not fit"


@pytest.mark.parametrize(
    ("challenge", "fields", "truth", "checks"),
    [
        ("timing", {"split": "wild"}, {}, {"timing counts"}),
        ("timing", {"history": []}, {}, {"timing samples with earlier turns", UNFIT}),
        ("timing", {"tags": []}, {}, {"earlier turns that decide", UNFIT}),
        ("timing", {}, {"about": None}, {UNFIT}),
        ("timing", {}, {"action": "decline"}, {"timing actions", UNFIT}),
        ("tool_selection", {"category": "ai/speech"}, {}, {"tool_selection categories"}),
        ("tool_selection", {"candidate_tools": []}, {}, {"pools other than five whole families"}),
        ("tool_selection", {}, {"top_k": ["msg_sms_send"]}, {"different gold tools"}),
        ("tool_selection", {}, {"calls": []}, {"selection samples without gold calls or with wrong tags"}),
    ],
)
def test_wild_samples_off_their_design_fail(bundled, challenge, fields, truth, checks):
    found = failed(corpus_design(changed(bundled[challenge], fields, truth, wild=True)))
    assert found == {f"wild {check}" for check in checks}


@pytest.mark.parametrize(("challenge", "wild"), [("tool_selection", 700 / 990), ("timing", 400 / 645)])
def test_a_limit_takes_its_share_of_wild_and_keeps_the_order_of_the_rest(challenge, wild):
    corpus = load_corpus(challenge)
    first = select_split(corpus, "test,extra,wild")[:100]
    assert sum(record.split == "wild" for record in first) / 100 == pytest.approx(wild, abs=0.1)
    released = [record.sample_id for record in select_split(corpus, "train,dev,test,extra")]
    assert released == sorted(released)
