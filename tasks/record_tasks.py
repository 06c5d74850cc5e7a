"""What the tasks over our records share: their samples, and what their logs say about them."""

import json
from collections.abc import Mapping, Sequence
from logging import getLogger
from typing import Any

from inspect_ai import Task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import Scorer
from inspect_ai.solver import Solver

from sage_bench import __version__
from sage_bench.datasets.load import split_names
from sage_bench.datasets.readers.tool_lists.merging import server_of
from sage_bench.datasets.records import Record, TimingRecord
from sage_bench.datasets.seeds import stable_seed
from sage_bench.datasets.stress.pools import own_pool
from sage_bench.datasets.text import request_hash
from sage_bench.datasets.tool import Tool
from sage_bench.scorers.correctness import is_right
from sage_bench.solvers.as_inspect import pose_problem
from sage_bench.solvers.models.conversation import as_messages
from sage_bench.solvers.posing import Bench
from sage_bench.solvers.registry import SOLVERS
from sage_bench.solvers.remedies.registry import WrapperChoice, choose_wrapped, wrapped

logger = getLogger(__name__)

_OUTLINE_LENGTH = 300


def method_task(
    bench: Bench,
    split: str | list[str],
    method: str,
    options: Mapping[str, Any] | None,
    scorer: Scorer,
    version: int,
    wrapper: WrapperChoice = None,
) -> Task:
    """A task of one of the three challenges."""
    chosen = choose_wrapped(bench.corpus.challenge, method, options, wrapper)
    uses_model = chosen.max_model_calls(len(bench.corpus.catalog)) > 0
    unlisted = sum(own_pool(record) is None for record in bench.selected)
    if unlisted and bench.candidates == "sample" and bench.corpus.challenge != "timing":
        logger.warning(f"{unlisted} samples list no candidates of their own, and get the whole catalogue.")
    described = {"challenge": bench.corpus.challenge, "method": method, "uses_model": uses_model}
    if bench.distractors == "lookalike":
        described["odd_pools"] = _odd_pools(bench)
    if bench.measures_depth:
        described["tools"] = {tool.tool_id: _outline(tool) for tool in bench.corpus.catalog}
    if wrapper is None:
        return bench_task(bench, split, SOLVERS[method](**options or {}), scorer, version, described)
    bench.setup.is_right = is_right
    return bench_task(bench, split, wrapped(method, options, wrapper), scorer, version, described)


def _outline(tool: Tool) -> list[str]:
    """The server and the description's start, once in a log, for the report on a user's tools."""
    text = " ".join(tool.description.split())
    return [server_of(tool), text[:_OUTLINE_LENGTH] + "…" * (len(text) > _OUTLINE_LENGTH)]


def _odd_pools(bench: Bench) -> int:
    """Families are kept whole, so a look-alike pool can miss the size that a random one has."""
    odd = sum(len(bench.pose(record).tools) != bench.candidates for record in bench.selected)
    if odd:
        logger.warning(f"{odd} pools of whole families do not have exactly {bench.candidates} tools.")
    return odd


def bench_task(
    bench: Bench,
    split: str | list[str],
    solver: Solver,
    scorer: Scorer,
    version: int,
    described: dict[str, Any],
    setup: Sequence[Solver] = (),
) -> Task:
    corpus = bench.corpus
    return Task(
        dataset=MemoryDataset([_sample(bench, record) for record in bench.selected], name=corpus.source),
        setup=[pose_problem(bench), *setup],
        solver=solver,
        scorer=scorer,
        version=version,
        metadata={
            "sage_bench": __version__,
            "source": corpus.source,
            "data_version": corpus.fingerprint,
            "split": split_label(split),
            "catalog_size": len(corpus.catalog),
            "left_out": corpus.left_out,
            **_stressed_requests(bench),
            **described,
        },
    )


def _stressed_requests(bench: Bench) -> dict[str, Any]:
    """The data version stays that of the clean run, so a changed rewording needs a version of its own."""
    changed = sorted(
        (r.sample_id, bench.request(r)) for r in bench.selected if bench.request(r) != r.instruction
    )
    return (
        {"requests_changed": len(changed), "requests_version": f"{stable_seed(changed):016x}"}
        if changed
        else {}
    )


def split_label(split: str | list[str]) -> str:
    names = split_names(split)
    return "all" if names == split_names("all") else "+".join(names)


def _sample(bench: Bench, record: Record) -> Sample:
    """The target is for readers of the log. The metadata holds nothing that hints at it."""
    gold: object = [need if len(need) > 1 else need[0] for need in record.needs]
    if isinstance(record, TimingRecord):
        gold = record.ground_truth.should_call_tool
    request = bench.request(record)
    system = [ChatMessageSystem(content=turn.content) for turn in record.history if turn.role == "system"]
    turns = [*system, *as_messages(record.history), ChatMessageUser(content=request)]
    return Sample(
        id=record.sample_id,
        input=turns if record.history else request,
        target=json.dumps(gold, ensure_ascii=False),
        metadata={
            "group": record.group or record.sample_id,
            "request_hash": request_hash(record.instruction),
        },
    )
