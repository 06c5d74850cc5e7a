import json
import math
import subprocess
import sys
from functools import partialmethod
from pathlib import Path

import mcp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata, zscore

from sage_bench.datasets.catalog import Catalog, load_catalog
from sage_bench.datasets.load import load_corpus
from sage_bench.datasets.tool import Tool
from sage_bench.errors import UserError
from sage_bench.routing.encoder import DEFAULT_ENCODER
from sage_bench.routing.encoders.onnx import OnnxModel
from sage_bench.routing.encoders.transformer import TransformerModel
from sage_bench.routing.hybrid import standardised
from sage_bench.routing.index import top_positions
from sage_bench.solvers import retriever
from support.pottery import CATALOG

KEYWORD = ["bm25", "tfidf", "overlap"]

# A description and a request, for the weather, email, flights, translation and an alarm, as far as they go.
SCRIPTS = {
    "Thai": [
        ("ตรวจสอบพยากรณ์อากาศของเมือง", "พรุ่งนี้อากาศที่เชียงใหม่เป็นอย่างไร"),
        ("ส่งอีเมลถึงผู้รับ", "ช่วยเขียนอีเมลหาหัวหน้าหน่อย"),
        ("ค้นหาและจองตั๋วเครื่องบิน", "อยากได้ตั๋วเครื่องบินไปภูเก็ต"),
        ("แปลข้อความเป็นภาษาอื่น", "ช่วยแปลประโยคนี้เป็นภาษาอังกฤษ"),
        ("ตั้งนาฬิกาปลุก", "ปลุกฉันตอนหกโมงเช้า"),
    ],
    "Lao": [("ພະຍາກອນອາກາດ", "ມື້ອື່ນອາກາດເປັນແນວໃດ"), ("ສົ່ງອີເມວ", "ຂຽນອີເມວຫາຫົວໜ້າ")],
    "Khmer": [("ព្យាករណ៍អាកាសធាតុ", "តើអាកាសធាតុថ្ងៃស្អែកយ៉ាងណា"), ("ផ្ញើអ៊ីមែល", "សរសេរអ៊ីមែលទៅមេ")],
    "Burmese": [("ရာသီဥတုခန့်မှန်းချက်", "မနက်ဖြန်ရာသီဥတုဘယ်လိုလဲ"), ("အီးမေးလ်ပို့ရန်", "အီးမေးလ်ရေးပေးပါ")],
    "Korean": [("날씨를 조회합니다", "내일 날씨가 어때"), ("이메일을 보냅니다", "팀장님께 이메일로 알려줘")],
    "Arabic": [("توقعات الطقس", "أخبرني بالطقس غدا"), ("إرسال بريد", "أبلغه بالبَرِيد")],
    "Hebrew": [("תחזית מזג אוויר", "מה התחזית למחר"), ("שליחת דואר", "תודיע לו בדואר")],
    "Tamil": [("வானிலை முன்னறிவிப்பு", "நாளைய வானிலையைச் சொல்"), ("மின்னஞ்சல் அனுப்பு", "மின்னஞ்சலில் தெரிவி")],
}


def catalog_of(**names):
    return Catalog(Tool(tool_id=tool_id, name=name) for tool_id, name in names.items())


def ids(hits):
    return [hit.tool_id for hit in hits]


@pytest.fixture
def encoded(monkeypatch, tmp_path):
    """The batches that the real encoder is given, starting from an empty cache."""
    monkeypatch.setenv("SAGE_BENCH_CACHE", str(tmp_path))
    batches = []

    def counted(self, texts, prompt, is_query, encode):
        batches.append([(prompt or "") + text for text in texts])
        return encode(self, texts, prompt, is_query)

    for model in (OnnxModel, TransformerModel):
        monkeypatch.setattr(model, "encode", partialmethod(counted, encode=model.encode))
    return batches


def test_a_matching_word_scores_on_a_catalogue_of_two():
    first, second = retriever("bm25", catalog_of(a="invoice create", b="parcel track")).search("parcel")
    assert (first.tool_id, second.score) == ("b", 0)
    assert first.score == pytest.approx(math.log(2) / 2.5)


def test_equal_scores_standardise_to_zero_despite_rounding():
    assert standardised(np.full((2, 7), 0.1, np.float32)) == pytest.approx(np.zeros((2, 7)), abs=1e-6)


def test_overlap_is_jaccard():
    (hit,) = retriever("overlap", catalog_of(a="track parcel abroad")).search("track my parcels home")
    assert hit.score == pytest.approx(2 / 4)


@pytest.mark.parametrize("name", KEYWORD)
def test_keyword_methods_read_chinese_and_accents(name):
    index = retriever(name, catalog_of(a="发送邮件", b="查询天气预报", c="réserverCafé"))
    assert ids(index.search("明天北京天气怎么样", k=1)) == ["b"]
    assert ids(index.search("CAFE", k=1)) == ["c"]


@pytest.mark.parametrize("name", KEYWORD)
@pytest.mark.parametrize("query", ["unheard-of", "", "???"])
def test_ties_go_to_the_first_id_whatever_the_order_of_the_file(name, query):
    assert ids(retriever(name, catalog_of(c="tide", a="kiln", b="glaze")).search(query, k=2)) == ["a", "b"]


@pytest.mark.parametrize("name", KEYWORD)
def test_a_mask_keeps_the_scores_of_the_whole_catalogue(name):
    index, among = retriever(name, CATALOG), ["tide_get", "kiln_release", "kiln_find"]
    whole = index.search("a free kiln", k=len(CATALOG))
    assert index.search("a free kiln", among=among) == [hit for hit in whole if hit.tool_id in among]


@given(st.lists(st.integers(0, 4), min_size=1, max_size=40), st.integers(1, 45))
def test_the_partial_sort_is_a_stable_sort(scores, k):
    expected = sorted(range(len(scores)), key=lambda at: -scores[at])[:k]
    assert top_positions(np.array(scores, dtype=float), k).tolist() == expected


def test_bad_names_and_options_say_what_is_valid():
    with pytest.raises(UserError, match="Did you mean 'bm25'"):
        retriever("bm52", CATALOG)
    with pytest.raises(UserError, match="Did you mean 'keyword_weight'"):
        retriever("hybrid", CATALOG, keywordweight=1)
    with pytest.raises(UserError, match="keyword_weight.*less than or equal to 1"):
        retriever("hybrid", CATALOG, keyword_weight=3)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(UserError, match=r"sage-bench\[local\]"):
        retriever("embedding", CATALOG, model="not/loaded-before")


@pytest.mark.parametrize("name", ["bm25", "router"])
def test_retrieval_needs_neither_inspect_nor_torch(name):
    program = """
import sys
from sage_bench.datasets.catalog import load_catalog
from sage_bench.solvers import retriever
print(retriever(sys.argv[1], load_catalog("examples/tools.json")).search("weather forecast", k=1)[0].tool_id)
print(sorted({"inspect_ai", "torch"} & set(sys.modules)))
"""
    output = subprocess.run([sys.executable, "-c", program, name], capture_output=True, text=True, check=True)
    assert output.stdout.split() == ["weather_forecast", "[]"]


def test_only_new_tool_texts_are_encoded(encoded):
    first = retriever("embedding", CATALOG).search("when is the sea highest", k=3)
    assert (first[0].tool_id, len(encoded[0])) == ("tide_get", len(CATALOG))
    encoded.clear()
    again = retriever("embedding", CATALOG)
    assert encoded == []
    assert again.search("when is the sea highest", k=3) == first
    encoded.clear()
    retriever("embedding", Catalog([*CATALOG, Tool(tool_id="wheel_hire")]))
    assert encoded == [["wheel_hire"]]


def test_announced_queries_are_encoded_together(encoded):
    index, queries = retriever("embedding", CATALOG), ["tides", "parcels", "kilns"]
    encoded.clear()
    index.expect(queries)
    for query in queries:
        index.search(query)
    assert encoded == [queries]


def test_e5_gets_its_prompts_and_a_changed_prompt_misses_the_cache(encoded):
    pytest.importorskip("sentence_transformers")
    tide = catalog_of(a="tide")
    retriever("embedding", tide, model="intfloat/e5-small-v2").search("sea")
    retriever("embedding", tide, model="intfloat/e5-small-v2", passage_prompt="tool: ")
    assert encoded == [["passage: tide"], ["query: sea"], ["tool: tide"]]


@pytest.mark.parametrize("fusion", ["weighted", "rrf"])
@pytest.mark.parametrize(("weight", "pure"), [(0, "embedding"), (1, "bm25")])
def test_the_ends_of_hybrid_are_the_pure_methods(fusion, weight, pure):
    hybrid = retriever("hybrid", CATALOG, fusion=fusion, keyword_weight=weight)
    for query in ("my package is late", "more jars for the kiln"):
        assert ids(hybrid.search(query, k=9)) == ids(retriever(pure, CATALOG).search(query, k=9))


@pytest.mark.parametrize("rerank", ["embedding", "cross_encoder"])
def test_two_stage_reorders_the_shortlist_and_nothing_else(rerank):
    if rerank == "cross_encoder":
        pytest.importorskip("sentence_transformers")
    query = "track my package"
    keyword = ids(retriever("bm25", CATALOG).search(query, k=9))
    narrow = ids(retriever("two_stage", CATALOG, rerank=rerank, shortlist=3).search(query, k=9))
    assert (set(narrow[:3]), narrow[3:]) == (set(keyword[:3]), keyword[3:])
    (best,) = retriever("two_stage", CATALOG, rerank=rerank).search("where is my package", k=1)
    assert best.tool_id.startswith("parcel")


@pytest.mark.parametrize(
    ("name", "options", "low", "high"),
    [
        ("bm25", {"variant": "okapi"}, 0.824, 0.834),
        ("bm25", {}, 0.82, 1),
        ("embedding", {}, 0.828, 0.838),
        ("hybrid", {}, 0.863, 1),
        ("hybrid", {"fusion": "rrf"}, 0.855, 1),
    ],
)
def test_toolbench_agrees_with_an_independent_implementation(public_data, limit, name, options, low, high):
    """Its top-5 rates are 0.829 for stemmed Okapi, 0.833 for MiniLM, and 0.873 and 0.865 for the fusions."""
    if name != "bm25" and limit:
        pytest.skip("set SAGE_BENCH_EXHAUSTIVE=1 to encode all of ToolBench; the next test takes a slice")
    corpus = load_corpus("tool_selection", "toolbench")
    index = retriever(name, corpus.catalog, **options)
    index.expect([record.instruction for record in corpus.records])
    found = [bool(set(r.gold_tools) & set(ids(index.search(r.instruction)))) for r in corpus.records]
    assert low <= np.mean(found) <= high


def test_a_slice_of_toolbench_is_ranked_as_by_an_independent_implementation(public_data):
    """The same first five for every request, from sentence-transformers' vectors and SciPy's fusions."""
    library = pytest.importorskip("sentence_transformers")
    corpus = load_corpus("tool_selection", "toolbench")
    records = corpus.records[::40]
    catalog = Catalog(corpus.catalog[i] for i in {i for record in records for i in record.gold_tools})
    model = library.SentenceTransformer(DEFAULT_ENCODER)
    requests = [record.instruction for record in records]
    cosines = model.similarity(model.encode(requests), model.encode([tool.text for tool in catalog])).numpy()
    words = np.array([*map(retriever("bm25", catalog).scores, requests)])
    expected = [
        ("embedding", {}, cosines),
        ("hybrid", {}, 0.3 * zscore(words, axis=1) + 0.7 * zscore(cosines, axis=1)),
        ("hybrid", {"fusion": "rrf"}, sum(1 / (60 + rankdata(-s, "min", axis=1)) for s in (words, cosines))),
    ]
    for name, options, scores in expected:
        index = retriever(name, catalog, **options)
        for request, row in zip(requests, scores, strict=True):
            assert ids(index.search(request)) == [catalog.ids[at] for at in (-row).argsort(kind="stable")[:5]]


@pytest.mark.parametrize("name", [*KEYWORD, "router"])
@pytest.mark.parametrize("language", SCRIPTS)
def test_scripts_without_spaces_or_with_attached_particles(name, language):
    descriptions, requests = zip(*SCRIPTS[language], strict=True)
    index = retriever(name, [{"name": f"t{at}", "description": text} for at, text in enumerate(descriptions)])
    best = [index.search(request, k=1)[0] for request in requests]
    assert ids(best) == index.catalog.ids and all(hit.score > 0 for hit in best)


@pytest.mark.parametrize("name", ["bm25", "two_stage", "router"])
def test_an_unknown_id_in_a_mask_is_named(name):
    with pytest.raises(UserError, match="`among` names the tool 'gone'"):
        retriever(name, CATALOG).search("kiln", among=["kiln_find", "gone"])


def test_tools_in_memory_are_read_as_a_file_is():
    listed = json.loads(Path("examples/tools.json").read_text())
    assert retriever("bm25", listed).catalog.tools == load_catalog("examples/tools.json").tools
    mixed = [
        {"type": "function", "function": {"name": "a"}},
        mcp.Tool(name="b", inputSchema={}),
        Tool(tool_id="c"),
    ]
    assert retriever("bm25", iter(mixed)).catalog.ids == ["a", "b", "c"]
    with pytest.raises(UserError, match="<tools>, line 2"):
        retriever("bm25", [{"name": "a"}, 7])


@pytest.mark.parametrize("name", ["bm25", "embedding", "hybrid"])
def test_the_baselines_take_examples_too(name):
    index = retriever(name, CATALOG, examples={"kiln_release": ["let the dragon sleep", "dragon, go to bed"]})
    assert ids(index.search("the dragon may sleep", k=1)) == ["kiln_release"]
    assert ids(retriever(name, CATALOG).search("the dragon may sleep", k=1)) != ["kiln_release"]
