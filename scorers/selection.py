"""Scoring a ranking of tools."""

import math
from collections.abc import Collection, Sequence
from typing import Any, Literal

from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.families import look_alike
from sage_bench.datasets.load import load_corpus
from sage_bench.datasets.prediction import MRR_DEPTH, Trace
from sage_bench.datasets.records import Need, Record, as_needs
from sage_bench.scorers.ceiling import with_ceiling
from sage_bench.scorers.scoring import AnswerKey, mean_and_error, tool_ids_of
from sage_bench.scorers.verdict import Verdict, code_list


def ranking_metrics(ranking: Sequence[str], gold: Collection[str | Need], k: int) -> dict[str, float]:
    """A need counts once, at the first place of any of its tools. So does a tool that the ranking repeats."""
    wanted = set(map(frozenset, as_needs(gold)))
    places = {tool_id: rank for rank, tool_id in enumerate(dict.fromkeys(ranking), 1)}
    ranks = sorted(min(places[i] for i in need & places.keys()) for need in wanted if need & places.keys())
    within_k = [rank for rank in ranks if rank <= k]
    ideal = range(1, min(k, len(wanted)) + 1)
    return {
        "top1": float(ranks[:1] == [1]),
        "top_k": float(bool(within_k)),
        "recall_at_k": len(within_k) / len(wanted),
        "complete_at_k": float(len(within_k) == len(wanted)),
        "mrr": 1 / ranks[0] if ranks and ranks[0] <= MRR_DEPTH else 0.0,
        "ndcg_at_k": _discounted_gain(set(within_k)) / _discounted_gain(ideal),
    }


def _discounted_gain(ranks: Collection[int]) -> float:
    return sum(1 / math.log2(rank + 1) for rank in ranks)


def judge_selection(
    ranking: list[str], gold: Sequence[str | Need], k: int, catalog: Catalog, trace: Trace
) -> Verdict:
    """A failure is a ranking whose first tool is not gold."""
    values = ranking_metrics(ranking, gold, k)
    accepted = [tool_id for need in as_needs(gold) for tool_id in need]
    if trace.shortlist is not None:
        values["shortlist_recall"] = float(not set(accepted).isdisjoint(trace.shortlist))
        values["retriever_top1"] = float(not set(accepted).isdisjoint(trace.shortlist[:1]))
    places = [" or ".join(_placed(tool_id, ranking) for tool_id in need) for need in as_needs(gold)]
    summary = f"Gold: {', '.join(places)}.\n\nRanking: {code_list(ranking)}."
    if values["top1"]:
        return Verdict(values, f"A gold tool is first.\n\n{summary}")
    if not ranking:
        cause = "unparsed" if trace.unparsed else "no_answer"
        return Verdict(values, f"No tool was named.\n\n{summary}", cause)
    first = ranking[0]
    twin = next((i for i in accepted if first in catalog and look_alike(catalog[i], catalog[first])), None)
    if values.get("shortlist_recall") == 0:
        cause, why = (
            "not_shortlisted",
            "The retriever's shortlist held no gold tool, so the model never saw one.",
        )
    elif twin:
        cause, why = (
            "lookalike_tool",
            f"{code_list([first])} was taken for its look-alike {code_list([twin])}.",
        )
    else:
        cause, why = "wrong_tool", f"{code_list([first])} is first, and is not gold."
    return Verdict(values, f"{why}\n\n{summary}", cause, (twin or accepted[0], first))


def _placed(tool_id: str, ranking: list[str]) -> str:
    place = f"rank {ranking.index(tool_id) + 1}" if tool_id in ranking else "not ranked"
    return f"{code_list([tool_id])} ({place})"


def _depth(ranking: Sequence[str], needs: Sequence[Need], trace: Trace) -> dict[str, Any]:
    """Each need's rank, however low. A label added after the run is found only within the logged answer."""
    if trace.gold_ranks is None:
        return {}
    places = trace.gold_ranks | {tool_id: rank for rank, tool_id in enumerate(ranking, 1)}
    distinct = dict.fromkeys(map(frozenset, needs))
    ranks = [min((places[i] for i in need if i in places), default=None) for need in distinct]
    return {"gold_ranks": ranks, "ranked": trace.ranked, "tokens_by_depth": trace.tokens_by_depth}


def train_tools(records: Sequence[Record]) -> set[str]:
    return {tool_id for record in records if record.split == "train" for tool_id in record.gold_tools}


def gold_in_train(gold: Collection[str], in_train: set[str]) -> Literal["all", "some", "none"]:
    """How many of the gold tools are gold in the train split too, where a fitted method could learn them."""
    return "all" if in_train.issuperset(gold) else "none" if in_train.isdisjoint(gold) else "some"


@scorer(metrics={"*": mean_and_error()})
def selection_scorer(source: str | None = "sage", catalog: str | None = None, top_k: int = 5) -> Scorer:
    """Scores a ranking against the gold of `source`, or with None against that in the log."""
    key = AnswerKey(load_corpus("tool_selection", source, catalog) if source else None)
    in_train = train_tools(key.corpus.records if key.corpus else ())

    async def score(state: TaskState, target: Target) -> Score:
        ranking, trace = tool_ids_of(state)
        sheet = key.sheet(state, ranking[:1])
        record = sheet.record
        sheet.gold_in_train = sheet.gold_in_train or gold_in_train(record.gold_tools, in_train)
        verdict = judge_selection(ranking, record.needs, top_k, sheet.catalog, trace)
        verdict = with_ceiling(verdict, "top1", record, trace)
        details = {"gold_in_train": sheet.gold_in_train, **_depth(ranking, record.needs, trace)}
        return key.score(state, verdict, ranking, trace, sheet=sheet, **details)

    return score
