"""The bundled wild splits, as tasks and training see them."""

from collections import Counter
from dataclasses import replace

import pytest

from sage_bench.datasets.agent_requests import load_mixed
from sage_bench.datasets.load import load_corpus, select_split
from sage_bench.errors import UserError
from sage_bench.tasks.agent import agent
from sage_bench.tasks.planning import planning
from sage_bench.tasks.timing import timing
from sage_bench.tasks.tool_selection import tool_selection
from sage_bench.training.config import TrainConfig
from sage_bench.training.examples.items import Item, without_leaks
from support.models import results, run
from support.oracle import oracle


@pytest.mark.parametrize(
    ("task", "split", "samples"),
    [
        (tool_selection, "wild", 700),
        (tool_selection, "test,extra,wild", 990),
        (timing, "wild_dev", 100),
        (timing, "all", 1000),
        (planning, "test,extra,wild", 245),
        (agent, "wild", 1100),
    ],
)
def test_the_splits_are_chosen_by_name(task, split, samples):
    assert len(task(split=split).dataset) == samples


def test_planning_says_that_it_has_no_wild_split():
    with pytest.raises(UserError, match="no planning sample in split wild"):
        planning(split="wild")


def test_an_agent_that_knows_the_gold_succeeds_on_each_kind_of_sample():
    corpus = load_mixed("sage")
    kinds = {(getattr(r.ground_truth, "action", ""), *r.tags): r for r in select_split(corpus, "wild_dev")}
    records = list(kinds.values())
    assert len(records) == 14
    log = run(
        agent(split="wild_dev"), oracle(records, corpus.catalog), sample_id=[r.sample_id for r in records]
    )
    assert results(log)["success"] == 1


def test_training_keeps_off_wild_requests_but_a_bare_follow_up_is_no_leak():
    corpus = load_corpus("timing")
    wild = select_split(corpus, "wild")
    plain = next(record for record in wild if not record.history)
    follow_up = next(record for record in wild if "turns_decide" in record.tags)
    dev = next(record for record in select_split(corpus, "wild_dev") if not record.history)
    other_turns = next(record.history for record in wild if record.tags == ["history"])
    copies = [plain, dev, follow_up, follow_up.model_copy(update={"history": other_turns})]
    own = replace(corpus, records=[r.model_copy(update={"split": "train", "tags": []}) for r in copies])
    items = [Item(record, own) for record in own.records]
    config = TrainConfig(model="unused", output_dir="unused", sources=["own"], on_leak="drop")
    assert without_leaks(items, [own], config, Counter()) == items[3:]
