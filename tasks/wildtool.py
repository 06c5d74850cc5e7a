"""Dialogues of several tasks, in WildToolBench's format and under its rules."""

import hashlib

from inspect_ai import Task, task
from inspect_ai.dataset import Sample

from sage_bench.datasets.external.wildtool import dialogues as wild
from sage_bench.scorers.external.averages import slug
from sage_bench.scorers.external.scorers import wildtool_scorer
from sage_bench.solvers.agents.toolbox import Mode
from sage_bench.solvers.external.wildtool.solver import wildtool_solver
from sage_bench.tasks.benchmark_tasks import benchmark_sample, benchmark_task

VERSION = 2


@task
def wildtool(source: str = wild.EXAMPLES, mode: Mode = "auto") -> Task:
    """Dialogues of several tasks, scored by WildToolBench's official rules and by corrected ones.

    Args:
        source: The path of your copy of Wild-Tool-Bench.jsonl, or of dialogues in its format. The default,
            `sage_examples`, is a dozen dialogues of our own, whose scores are not WildToolBench scores.
        mode: `native` tool calling or tools in the `prompt`. `auto` is native unless the model drops tools.
    """
    dialogues = wild.read_dialogues(wild.source_file(source))
    digest = hashlib.sha256()
    for each in (each for dialogue in dialogues for each in dialogue):
        digest.update(each.model_dump_json().encode())
    return benchmark_task(
        [_sample(each, len(dialogue)) for dialogue in dialogues for each in dialogue],
        wildtool_solver(mode),
        wildtool_scorer(),
        mode,
        VERSION,
        challenge="wildtool",
        source=source,
        split="all",
        data_version=digest.hexdigest()[:16],
    )


def _sample(each: wild.DialogueTask, dialogue_size: int) -> Sample:
    position = len(each.earlier)
    turn = ["subsequent_turn", slug(each.subtype)] if each.subtype else ["first_turn"]
    return benchmark_sample(
        f"{each.dialogue}_{position}",
        each.request,
        [node.action.model_dump() for node in each.nodes],
        category=each.type,
        tags=[f"position_{position}", *turn],
        group=each.dialogue,
        group_size=dialogue_size,
        task=each.model_dump(),
    )


def max_model_calls(sample: Sample, **_: object) -> int:
    return len((sample.metadata or {})["task"]["nodes"])
