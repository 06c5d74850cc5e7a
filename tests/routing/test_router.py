import json
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from sage_bench.datasets.catalog import Catalog, load_catalog
from sage_bench.datasets.records import Turn, search_query
from sage_bench.datasets.tool import Example, Parameter, Tool
from sage_bench.errors import UserError
from sage_bench.routing.clauses import clauses
from sage_bench.routing.encoder import DEFAULT_ENCODER, Encoder
from sage_bench.routing.encoders.onnx import OnnxModel
from sage_bench.routing.router.index import DEFAULT_WEIGHTS, RouterIndex
from sage_bench.solvers import retriever
from sage_bench.solvers.models.checkpoint import requests_in
from sage_bench.tasks.planning import planning
from sage_bench.tasks.tool_selection import tool_selection
from support.models import run, scores
from support.pottery import CATALOG, PLAN, write_source

# In this studio the kilns are dragons and the notice board is the parrot. No description says so.
JARGON = {
    "kiln_release": [
        "let the dragon sleep",
        "the dragon can sleep now",
        "put our dragon to sleep",
        "send the small dragon off to sleep",
        "dragon, go to sleep",
    ],
    "notice_post": [
        "tell the parrot that we start at six",
        "have the parrot say we are late",
        "the parrot should repeat this to everyone",
        "let the parrot know about Friday",
        "teach the parrot our news",
    ],
}
ASLEEP = "our big dragon may sleep"


def sample(request, tool_id, split="train"):
    return {
        "sample_id": request,
        "split": split,
        "instruction": request,
        "ground_truth": {"top_k": [tool_id]},
    }


TRAIN = [sample(request, tool_id) for tool_id, requests in JARGON.items() for request in requests]


def first(index, request):
    return index.search(request, k=1)[0].tool_id


def train_file(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def plain():
    return retriever("router", CATALOG)


def test_it_needs_no_examples(plain):
    assert first(plain, "when is the sea highest") == "tide_get"
    assert first(plain, "") in CATALOG
    assert first(plain, ASLEEP) != "kiln_release"
    assert plain.weights == DEFAULT_WEIGHTS


def test_a_mask_keeps_the_scores_of_the_whole_catalogue(plain):
    among = ["tide_get", "kiln_release", "glaze_order"]
    whole = plain.search("a free kiln", k=len(CATALOG))
    assert plain.search("a free kiln", among=among) == [hit for hit in whole if hit.tool_id in among]


def test_a_second_need_is_not_averaged_away(plain):
    request = "Reserve a kiln for a long stoneware firing on Monday, and tell me when the sea is highest"
    signals, tide = plain.signals(request), CATALOG.positions["tide_get"]
    assert tide in np.argsort(-signals["needs"])[:2]
    assert tide not in np.argsort(-signals["meaning"])[:2]


def test_a_long_run_of_spaces_does_not_stall_a_search(plain):
    """In quadratic time, this would take half an hour."""
    gap = " " * 100_000
    assert first(plain, f"track my parcel{gap}now") == "parcel_track"
    assert clauses(f"track my parcel{gap}and order more glaze") == ["track my parcel", "order more glaze"]


def test_announced_requests_score_as_single_ones(plain):
    requests, index = ["track my parcel, then order more glaze", "tides"], retriever("router", CATALOG)
    index.expect(requests)
    for request in requests:
        assert index.scores(request) == pytest.approx(plain.scores(request), abs=1e-3)


@pytest.mark.parametrize(
    "fields",
    [
        {"inputs": [Parameter(name="finish", enum=["celadon", "tenmoku"])]},
        {"invoke_examples": [Example(instruction="two jars of tenmoku")]},
    ],
)
def test_parameters_and_own_examples_tell_twins_apart(fields):
    twins = [Tool(tool_id=i, name="order", **own) for i, own in (("a", {}), ("b", fields), ("c", {}))]
    assert first(retriever("router", Catalog(twins)), "order tenmoku") == "b"


def test_one_example_teaches_a_tool_and_leaves_the_others(plain):
    index = retriever("router", CATALOG, examples={"kiln_release": JARGON["kiln_release"][:1]})
    assert first(index, ASLEEP) == "kiln_release"
    assert [first(index, tool.description) for tool in CATALOG] == CATALOG.ids


def test_a_train_file_teaches_in_any_order_and_leaves_unseen_tools_in_reach(tmp_path):
    index, backwards = (
        retriever("router", CATALOG, train=train_file(tmp_path / name, rows))
        for name, rows in (("a.jsonl", TRAIN), ("b.jsonl", TRAIN[::-1]))
    )
    assert first(index, ASLEEP) == "kiln_release"
    assert first(index, "track my parcel") == "parcel_track"
    assert index.search(ASLEEP) == backwards.search(ASLEEP)


def test_relatives_do_not_vouch_for_each_other(tmp_path):
    """Where every tool's requests are one group, nothing shows that past requests predict new ones."""
    grouped = [row | {"group": row["ground_truth"]["top_k"][0]} for row in TRAIN]
    apart, together = (
        retriever("router", CATALOG, train=train_file(tmp_path / name, rows)).weights
        for name, rows in (("a.jsonl", TRAIN), ("b.jsonl", grouped))
    )
    assert apart["past_keywords"] > 0.2
    assert together["past_keywords"] == together["frequency"] == 0


def test_a_csv_from_a_spreadsheet_serves_as_train(tmp_path):
    rows = [f"{request};{tool_id}" for tool_id, requests in JARGON.items() for request in requests]
    (tmp_path / "log.csv").write_text("\r\n".join(["Instruction;Tools", *rows]), encoding="utf-8-sig")
    assert first(retriever("router", CATALOG, train=str(tmp_path / "log.csv")), ASLEEP) == "kiln_release"


def test_faults_in_examples_are_named(tmp_path):
    with pytest.raises(UserError, match="`examples` names the tool 'kiln'"):
        retriever("router", CATALOG, examples={"kiln": ["fire it"]})
    with pytest.raises(UserError, match="examples.kiln_find.*list"):
        retriever("router", CATALOG, examples={"kiln_find": "fire it"})
    for wrong in ("fire it", [7], [" "], None):
        with pytest.raises(UserError, match="examples.kiln_find.*list"):
            retriever("router", []).add(CATALOG, {"kiln_find": wrong})
    with pytest.raises(UserError, match="~nobody_here/a.json: No such file"):
        retriever("router", CATALOG, examples="~nobody_here/a.json")
    with pytest.raises(UserError, match="line 2.*'kiln'"):
        retriever("router", CATALOG, train=train_file(tmp_path / "a.jsonl", [TRAIN[0], sample("x", "kiln")]))
    with pytest.raises(UserError, match="missing.csv"):
        retriever("router", CATALOG, train=tmp_path / "missing.csv")


def test_a_run_learns_from_train_unless_told_not_to(tmp_path):
    repeated = sample("Let the dragon sleep!", "kiln_release", "test")
    tests = [
        sample(ASLEEP, "kiln_release", "test"),
        sample("track my parcel", "parcel_track", "test"),
        repeated,
    ]
    source = write_source(tmp_path, tool_selection=TRAIN + tests)
    fitted, unfitted = (
        scores(run(tool_selection(method="router", source=source, options={"train": train})))
        for train in (True, False)
    )
    assert (fitted[ASLEEP].value["top1"], unfitted[ASLEEP].value["top1"]) == (1, 0)
    assert [name for name, score in fitted.items() if score.value["train_overlap"]] == [repeated["sample_id"]]
    assert not any(score.value["train_overlap"] for score in unfitted.values())
    assert fitted[ASLEEP].metadata["gold_in_train"] == "all"
    assert fitted["track my parcel"].metadata["gold_in_train"] == "none"


def test_it_serves_a_planner_and_learns_from_plans(tmp_path):
    source = write_source(tmp_path, planning=[PLAN, PLAN | {"sample_id": "taught", "split": "train"}])
    (score,) = scores(run(planning(method="greedy", source=source, options={"retriever": "router"}))).values()
    assert "glaze_stock" in json.loads(score.answer)
    assert score.value["train_overlap"] == 1


@pytest.fixture(scope="module")
def real(catalogs):
    """The 285 tools of six MCP servers and Slack, cut to their first sentences to be quick to encode."""
    lists = ("filesystem", "memory", "everything", "git", "time", "github", "slack.openapi3")
    tools = [tool for name in lists for tool in load_catalog(catalogs / f"{name}.json")]
    short = [Tool(tool_id=t.tool_id, name=t.name, description=t.description.split(". ")[0]) for t in tools]
    return retriever("router", short)


def test_the_last_turn_decides_unless_it_leans_on_the_one_before(real):
    said = ["List the open pull requests in the acme/shop repository on GitHub", "What time is it in Tokyo?"]
    history = [Turn(role="user", content=text) for text in said]
    assert first(real, search_query(said[1], history[:1])) == first(real, said[1]) == "get_current_time"
    assert first(real, search_query("and in Quito?", history)) == "get_current_time"
    assert "pull_request" in first(real, search_query("and the closed ones?", history[:1]))


def test_an_exact_name_comes_first(real):
    assert [first(real, tool_id) for tool_id in real.catalog.ids] == real.catalog.ids
    assert {first(real, name) for name in ("`Git_Diff`", "git diff", "please run git_diff here")} == {
        "git_diff"
    }


def test_it_says_when_no_tool_fits(plain):
    assert (
        plain.chance_of_fit("track my parcel") > 0.8 > 0.35 > plain.chance_of_fit("write me a haiku on love")
    )
    assert plain.chance_of_fit("track my parcel", among=["tide_get", "kiln_find"]) < 0.5
    assert plain.search("write me a haiku on love", min_fit=0.5) == []
    assert plain.search("track my parcel", min_fit=0.5) == plain.search("track my parcel")


def test_adding_and_removing_give_the_router_that_a_fresh_build_would(plain):
    index, taught = retriever("router", []), {"kiln_release": JARGON["kiln_release"]}
    assert (index.search("tides"), index.chance_of_fit("tides")) == ([], 0)
    index.add([{"name": "wheel_hire"}, {"name": "tide_get", "description": "Bake bread"}])
    index.add(CATALOG, taught)
    index.remove("wheel_hire")
    fresh = retriever("router", CATALOG, examples=taught)
    for request in (ASLEEP, "when is the sea highest"):
        assert index.scores(request) == pytest.approx(fresh.scores(request), abs=1e-4)
    with pytest.raises(UserError, match="'wheel_hire', which is not"):
        index.remove(["tide_get", "wheel_hire"])
    assert index.catalog.ids == CATALOG.ids


@pytest.mark.parametrize("by_hand", [None, {"keywords": 1}, DEFAULT_WEIGHTS])
def test_only_weights_set_by_hand_outlast_saving_and_teaching(by_hand, tmp_path):
    index = retriever("router", CATALOG)
    if by_hand:
        index.weights = by_hand
    index.save(tmp_path / "router")
    for each in (index, RouterIndex.load(tmp_path / "router")):
        each.add([], JARGON)
        assert each.weights == (by_hand or retriever("router", CATALOG, examples=JARGON).weights)


def test_weights_set_by_hand_outlast_the_last_tool_with_past_requests(tmp_path):
    index = retriever("router", CATALOG, train=train_file(tmp_path / "a.jsonl", TRAIN))
    index.weights = {"keywords": 1, "nearest": 2}
    index.remove(JARGON)
    assert index.weights == {"keywords": 1}


def test_a_past_conversation_is_weighed_as_a_searched_one(tmp_path):
    said = ["my parcel is late", "the glaze ran out"]
    row = sample(ASLEEP, "kiln_release") | {"history": [{"role": "user", "content": text} for text in said]}
    retriever("router", CATALOG, train=train_file(tmp_path / "a.jsonl", [row])).save(tmp_path / "a.npz")
    blend = [0.25, 0.5, 1] @ Encoder(DEFAULT_ENCODER).queries([*said, ASLEEP])
    with np.load(tmp_path / "a.npz") as stored:
        assert stored["past"][0] == pytest.approx(blend / 1.75, abs=1e-5)


def test_a_long_history_does_not_hide_what_a_past_request_asked(tmp_path):
    """The encoder reads 256 tokens, and the history comes first."""
    history = [{"role": "user", "content": "I spent the morning wedging clay. " * 60}]
    rows = [row | {"history": history} for row in TRAIN]
    index = retriever("router", CATALOG, train=train_file(tmp_path / "a.jsonl", rows))
    for request, tool_id in ((ASLEEP, "kiln_release"), ("tell the parrot about Sunday", "notice_post")):
        assert CATALOG.ids[index.signals(request)["nearest"].argmax()] == tool_id


def test_a_saved_router_answers_alike_without_encoding_a_tool(tmp_path, monkeypatch):
    train = train_file(tmp_path / "a.jsonl", TRAIN)
    index = retriever("router", CATALOG, train=train, examples={"tide_get": ["can we sail yet?"]})
    index.save(tmp_path / "router")
    monkeypatch.setenv("SAGE_BENCH_CACHE", str(tmp_path / "empty"))
    monkeypatch.delattr(OnnxModel, "encode")
    loaded = RouterIndex.load(tmp_path / "router")
    assert loaded.search(ASLEEP, k=9) == index.search(ASLEEP, k=9)
    loaded.remove(["glaze_order", "notice_post"])
    assert first(loaded, ASLEEP) == "kiln_release"


def test_a_damaged_or_pickled_file_is_refused(plain, tmp_path):
    plain.save(tmp_path / "whole")
    data = (tmp_path / "whole").read_bytes()
    listed = data.rindex(b"PK\1\2")
    (tmp_path / "cut").write_bytes(data[:-700])
    (tmp_path / "packing").write_bytes(data[: listed + 10] + b"\x63" + data[listed + 11 :])
    (tmp_path / "header").write_bytes(data.replace(b"384), }", b"384(, }"))
    np.savez(tmp_path / "pickled", contents=np.array([{}], dtype=object))
    for name in ("cut", "packing", "header", "pickled.npz"):
        with pytest.raises(UserError, match="not a saved router"):
            RouterIndex.load(tmp_path / name)


@pytest.mark.parametrize(
    ("contents", "arrays", "message"),
    [
        ({"format": 2}, {}, "of this version"),
        ({}, {"vectors": None}, "damaged"),
        ({}, {"matrix": None}, "damaged"),
        ({}, {"vectors": np.zeros((1, 384))}, "damaged"),
        ({"examples": {"tide_get": ["never encoded"]}}, {}, "damaged"),
        ({"precedents": [["a request", [99], "group"]]}, {"past": np.zeros((1, 384))}, "damaged"),
        ({"weights": {"nearest": 1}}, {}, "Unknown signal 'nearest'"),
        ({"encoder_identity": "before it was tuned again"}, {}, "has changed since"),
    ],
)
def test_a_file_whose_parts_disagree_is_refused(plain, tmp_path, contents, arrays, message):
    plain.save(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as stored:
        text = json.dumps(json.loads(stored["contents"].tobytes()) | contents)
        parts = dict(stored) | arrays | {"contents": np.frombuffer(text.encode(), dtype=np.uint8)}
    np.savez(tmp_path / "a.npz", **{name: part for name, part in parts.items() if part is not None})
    with pytest.raises(UserError, match=message):
        RouterIndex.load(tmp_path / "a.npz")


def test_routers_may_save_to_one_file_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    routers = [retriever("router", CATALOG.tools[:size]) for size in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda index: index.save("~/new/router"), routers * 5))
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["router"]
    assert len(RouterIndex.load("~/new/router").catalog) < 4


def test_an_encoder_under_the_home_folder_is_found_and_its_fault_named(tmp_path, monkeypatch):
    def refuse(name):
        raise OSError("it has no weights")

    monkeypatch.setitem(sys.modules, "sentence_transformers", SimpleNamespace(SentenceTransformer=refuse))
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "training_requests.json").write_text('["a hash"]')
    assert requests_in("~") == {"a hash"}
    with pytest.raises(UserError, match=f"{tmp_path} could not be loaded: it has no weights"):
        retriever("router", CATALOG, model="~")


def test_threads_search_while_tools_come_and_go():
    index = retriever("router", CATALOG)

    def work(number):
        index.add([{"name": f"a_{number}"}, {"name": f"b_{number}"}])
        found = first(index, "track my parcel")
        index.remove([f"a_{number}"])
        return found

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(12))) == {"parcel_track"}
    assert set(index.catalog.ids) == {*CATALOG.ids, *(f"b_{number}" for number in range(12))}
