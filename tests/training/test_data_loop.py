import json
import re
from collections import Counter

import anyio
import pytest

from sage_bench.datasets.load import load_corpus
from sage_bench.datasets.readers.samples import load_samples
from sage_bench.datasets.text import request_hash
from sage_bench.errors import UserError
from sage_bench.solvers.posing import Bench
from sage_bench.solvers.remedies import prompts
from sage_bench.training.config import DataLoop, TrainConfig
from sage_bench.training.examples.items import Item
from sage_bench.training.recipe import load_config
from support import workshop
from support.models import answering
from support.oracle import asks
from support.pottery import write_source
from support.provider_server import ProviderServer

torch = pytest.importorskip("torch")
pytest.importorskip("trl")

from sage_bench.training.data_loop.cases import Case  # noqa: E402
from sage_bench.training.data_loop.revision import revise  # noqa: E402
from sage_bench.training.run import train  # noqa: E402


def side_of(answer, prompt):
    found = re.search(rf"Answer ([AB]): {re.escape(json.dumps(answer))}", prompt)
    return found[1] if found else "neither"


@pytest.fixture
def case(tmp_path):
    """Makes a probed record whose label is parcel_track."""
    names = "confirmed mislabelled ambiguous hopeless garbled unsure sure surest".split()  # noqa: SIM905
    rows = [
        {"sample_id": n, "instruction": f"A {n} case.", "ground_truth": {"top_k": ["parcel_track"]}}
        for n in names
    ]
    corpus = load_corpus("tool_selection", write_source(tmp_path, tool_selection=rows))
    bench = Bench(corpus, corpus.records, 9)

    def make(name, answer, loss=1.0):
        return Case(
            Item(bench.records[name], corpus), bench.problem(name), [answer], answer == "parcel_track", loss
        )

    return make


def test_each_verdict_has_its_consequence(case):
    sides, seeds = set(), []

    def judge(prompt):
        if asks(prompt, prompts.CRITIQUE):
            return {"sound": True}
        sides.add(label := side_of(["parcel_track"], prompt))
        verdicts = {"confirmed": label, "mislabelled": side_of(["tide_get"], prompt), "ambiguous": "both"}
        return {"right": (verdicts | {"hopeless": "neither"}).get(re.search(r"A (\w+) case", prompt)[1], "?")}

    def writer(prompt):
        seeds.append(right := re.search("The right answer: (.*)", prompt)[1])
        return {"request": f"Another one for {right}", "answer": json.loads(right)}

    cases = [
        case(name, "tide_get") for name in ("confirmed", "mislabelled", "ambiguous", "hopeless", "garbled")
    ]
    cases += [
        case(name, "parcel_track", loss) for name, loss in (("sure", 0.2), ("unsure", 3), ("surest", 0))
    ]
    settings = DataLoop(judge="a/b", per_failure=1, unsure_share=0.5, mastered_share=0)
    revision = anyio.run(revise, cases, settings, answering(judge), answering(writer), 1, 0)
    assert [key[2] for key in revision.kept] == ["confirmed", "mislabelled", "garbled", "unsure", "ambiguous"]
    assert [key[2] for key in revision.dropped] == ["hopeless"]
    (mended,) = (item.record for item in revision.relabelled)
    assert (mended.gold_tools, mended.tags) == (["tide_get"], ["model-labelled"])
    assert mended.metadata["label_was"] == ["parcel_track"]
    written = [(item.record.metadata["from"], item.record.gold_tools) for item in revision.written]
    assert written == [("confirmed", ["parcel_track"]), ("mislabelled", ["tide_get"])]
    assert sides == {"A", "B"} and revision.counts["failures judged: unread"] == 1


@pytest.mark.parametrize(
    ("answer", "review", "reason"),
    [
        (["no_such_tool"], {"sound": True}, "not on offer"),
        (["parcel_track"], {"sound": False, "critique": "No parcel is named."}, "rejected"),
        (["parcel_track"], "Hm.", "was unreadable"),
    ],
)
def test_a_doubtful_new_example_is_dropped_and_counted(case, answer, review, reason):
    judge = answering(
        lambda p: review if asks(p, prompts.CRITIQUE) else {"right": side_of(["parcel_track"], p)}
    )
    writer = answering(lambda _: {"request": "Something new.", "answer": answer})
    revision = anyio.run(revise, [case("confirmed", "tide_get")], DataLoop(judge="a/b"), judge, writer, 1, 0)
    assert revision.written == []
    assert [count for name, count in revision.counts.items() if reason in name] == [2]


def test_a_run_survives_an_outage_and_trains_on_audited_examples_alone(tmp_path, monkeypatch):
    torch.set_num_threads(1)
    source = workshop.write_source(tmp_path / "data", train=4, dev=2)
    records = load_corpus("planning", str(source)).records
    held_out, fresh = records[-1].instruction, "Kindly get that oven going before breakfast."
    requests = iter([f"{held_out} now", records[0].instruction, fresh, fresh])
    output, asked, down = tmp_path / "run", Counter(), [True]

    def reply(request):
        second_round = (output / "stage-1").is_dir()
        if second_round and down:
            return 400
        asked[second_round] += 1
        if asks(request.text, prompts.JUDGE_LABEL):
            return json.dumps({"right": re.search(r'Answer (.): \["\w+_open", "\w+_heat"', request.text)[1]})
        if asks(request.text, prompts.CRITIQUE):
            return json.dumps({"sound": True})
        return json.dumps({"request": next(requests, fresh), "answer": ["kiln_open", "kiln_heat"]})

    config = TrainConfig(
        model=str(workshop.write_model(tmp_path / "tiny")),
        output_dir=output,
        sources=[str(source)],
        challenges="planning",
        max_steps=2,
        batch_size=5,
        data_loop={"judge": "openai-api/local/judge", "per_failure": 1},
    )
    with ProviderServer(reply) as server:
        monkeypatch.setenv("LOCAL_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("LOCAL_API_KEY", "test")
        with pytest.raises(RuntimeError, match="scripted failure"):
            train(config)
        down.clear()
        summary = train(config)
    assert asked == {False: 4 * 3, True: 5 * 3}, "three calls for each failure, and none of them twice"
    assert [stage["records"] for stage in summary["stages"]] == [5, 5]
    counts = json.loads((output / "stage-1-data/round.json").read_text())["counts"]
    assert counts["new examples dropped: they repeat a held-out request"] == 1
    assert counts["new examples dropped: they repeat a training request"] == 2
    (new,) = load_samples(output / "stage-1-data/planning.jsonl", "planning")
    assert (new.instruction, new.split, new.tags) == (fresh, "train", ["model-written"])
    trained = set(json.loads((output / "training_requests.json").read_text()))
    assert trained == {request_hash(text) for text in (fresh, *(r.instruction for r in records[:4]))}


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("max_steps=1", "too few for 2 rounds"),
        ("continual.buffer_size=5", "only one"),
        ("data_loop.jugde=a/b", "'judge'"),
    ],
)
def test_settings_that_cannot_work_are_refused(override, message):
    with pytest.raises(UserError, match=message):
        load_config("data_loop", [override])
