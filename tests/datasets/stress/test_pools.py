from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.families import families
from sage_bench.datasets.records import SelectionRecord
from sage_bench.datasets.stress.pools import candidate_pool
from sage_bench.datasets.tool import Tool

CATALOG = Catalog(
    Tool(tool_id=f"t{n:02}", family=f"f{n // 4}", category=f"c{n // 24}") for n in range(48)
)  # fmt: skip


def pool(gold, candidates, distractors="random", seed=0, listed=None):
    record = SelectionRecord(
        sample_id="s", instruction="x", candidate_tools=listed, ground_truth={"top_k": gold}
    )
    return candidate_pool(record, CATALOG, candidates, distractors, seed)


@given(st.lists(st.sampled_from(CATALOG.ids), min_size=1, max_size=3), st.integers(3, 47), st.integers(0, 99))
def test_smaller_pools_are_nested_in_larger_ones(gold, size, seed):
    small, large = pool(gold, size, seed=seed), pool(gold, size + 1, seed=seed)
    assert len(small) == size
    assert set(gold) <= set(small) < set(large)


def test_the_gold_stands_anywhere_even_if_the_file_lists_it_first():
    listed = ["t40", "t01", "t02", "t03"]
    places = Counter(pool(["t40"], "sample", seed=seed, listed=listed).index("t40") for seed in range(400))
    assert all(70 < places[place] < 130 for place in range(4))
    assert pool(["t40"], "sample", listed=listed) == pool(["t40"], "sample", listed=listed[::-1])


def test_a_lookalike_pool_is_whole_families_of_the_golds_category():
    drawn = [CATALOG[tool_id] for tool_id in pool(["t30"], 20, "lookalike")]
    assert list(Counter(tool.family for tool in drawn).values()) == [4] * 5
    assert {tool.category for tool in drawn} == {"c1"}
    assert CATALOG["t30"] in drawn


def test_a_catalogue_without_families_is_grouped_by_its_texts():
    names = [
        f"{verb} {thing} {thing}" for thing in ("kiln", "parcel") for verb in ("add", "drop", "list", "move")
    ]
    groups = families(Catalog(Tool(tool_id=name) for name in names))
    assert [{name.split()[1] for name in group} for group in groups] == [{"kiln"}, {"parcel"}]
