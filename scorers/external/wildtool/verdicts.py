"""WildToolBench's verdict on one task of a dialogue."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from sage_bench.datasets.external.functions import schemas_of
from sage_bench.datasets.external.transcript import Reply
from sage_bench.datasets.external.wildtool.dialogues import QUESTION, DialogueTask, Node
from sage_bench.datasets.external.wildtool.walk import Walk, shortest_path
from sage_bench.datasets.records import Call
from sage_bench.scorers.external.matching.matcher import Expected, call_fault, match_calls
from sage_bench.scorers.external.matching.rules import WILDTOOL_OFFICIAL, WILDTOOL_STRICT
from sage_bench.scorers.external.verdict import UNREADABLE, Cause, DualVerdict, Fault

HAS_OPTIMAL_PATH = ("Parallel Multi-Tool", "Mixed Multi-Tool")
HAS_PROGRESS = ("Sequential Multi-Tool", "Mixed Multi-Tool")
RANDOM_WALKS = 200

_UNFINISHED = Fault("wrong_count", "the task ends before all of its steps are taken")


class OfficialWalk(Walk):
    """Names alone choose the nodes, the earliest first.

    Neighbouring calls to one tool are a run. A step takes the whole of the run that it starts with, in gold's
    order, and may take part of a later one. A single call starts a run that must go on, one call at a time.
    """

    def __init__(self, nodes: Sequence[Node]) -> None:
        super().__init__(nodes)
        self._owed: list[int] = []

    def ready(self) -> list[int]:
        return self._owed[:1] or super().ready()

    def _nodes_for(self, calls: Sequence[Call]) -> list[int]:
        wanted = Counter(call.tool_id for call in calls)
        ready, callable_now = self.ready(), self.ready_calls()
        first_runs: dict[str, list[int]] = {}
        for name, group in groupby(ready, self._name):
            first_runs.setdefault(name, list(group))
        for name, run in first_runs.items():
            if name in wanted and len(calls) == 1 and run[0] in callable_now:
                first, *self._owed = self._owed or run
                return [first]
            if wanted[name] >= len(run):
                onward = [index for index in callable_now if index >= run[0]]
                step = [
                    index
                    for each, count in wanted.items()
                    for index in [at for at in onward if self._name(at) == each][:count]
                ]
                if len(step) == len(calls):
                    return step
        return []

    def _name(self, index: int) -> str:
        return self.nodes[index].action.name


def judge(task: DialogueTask, replies: list[Reply]) -> DualVerdict:
    schemas = schemas_of(task.functions)
    gold = [
        Expected(node.action.name, node.action.arguments, schemas.get(node.action.name, {}))
        for node in task.nodes
    ]
    official, logged_turns = _official(task.nodes, gold, replies)
    strict, right_nodes = _strict(task.nodes, gold, replies)
    fewest = len(replies) <= len(shortest_path(task.nodes))
    measures = {"random": chance(task)}
    for rules, fault in (("official", official), ("strict", strict)):
        measures[f"{rules}_optimal_path"] = (
            float(fewest and not fault) if task.type in HAS_OPTIMAL_PATH else math.nan
        )
    counts = {
        "official_progress": logged_turns,
        "official_nodes": task.counted_nodes,
        "strict_progress": right_nodes,
        "strict_nodes": len(task.nodes),
    }
    return DualVerdict(official, strict, measures, counts if task.type in HAS_PROGRESS else {})


def _official(nodes: list[Node], gold: list[Expected], replies: list[Reply]) -> tuple[Fault | None, int]:
    """The first fault, and the turns that the official progress rate counts, the failing one included."""
    walk = OfficialWalk(nodes)
    fault, faulty_turn, turns = None, 0, 0
    for turns, reply in enumerate(replies, start=1):
        step = walk.take(reply)
        if not step:
            found: Fault | None = _step_fault(walk, reply)
        else:
            found = (
                match_calls(reply.calls, [gold[at] for at in step], WILDTOOL_OFFICIAL)
                if reply.calls
                else None
            )
        if found and not fault:
            fault, faulty_turn = found, turns
        if not step or walk.finished:
            break
    if fault:
        return fault, turns - (turns > faulty_turn)
    return None if walk.finished else _UNFINISHED, turns


def _strict(nodes: list[Node], gold: list[Expected], replies: list[Reply]) -> tuple[Fault | None, int]:
    """The first fault, and the nodes that were done right up to and including its step."""
    walk = Walk(nodes)
    for reply in replies:
        step = walk.take(reply)
        if not step:
            return _step_fault(walk, reply), len(walk.done)
        pairs = zip(reply.calls, step, strict=False)
        if faults := list(filter(None, (call_fault(call, gold[at], WILDTOOL_STRICT) for call, at in pairs))):
            return faults[0], len(walk.done) - len(faults)
    return None if len(walk.done) == len(nodes) else _UNFINISHED, len(walk.done)


def _step_fault(walk: Walk, reply: Reply) -> Fault:
    if reply.unreadable:
        return UNREADABLE
    wanted = [walk.nodes[index].action.name for index in walk.ready_calls()]
    if not reply.calls:
        return Fault("wrong_count", f"the reply is text where gold can call {wanted}")
    if not wanted and walk.nodes[walk.ready_text()[0]].action.name == QUESTION:
        return Fault("missed_problem", "the reply calls a tool where gold asks the user")
    called = [call.tool_id for call in reply.calls]
    cause: Cause = "wrong_tool" if wanted and not set(called) <= set(wanted) else "wrong_count"
    return Fault(cause, f"called {str(called):.200} where gold can call {wanted}")


def chance(task: DialogueTask) -> float:
    """The official pass rate of a guesser that is granted the right arguments.

    At each turn it replies in text or calls one tool, all equally likely. Each seeded walk takes valid moves
    only and multiplies their chances, which estimates the rate without bias (Knuth, 1975).
    """
    moves = {function["name"]: Reply(calls=[Call(tool_id=function["name"])]) for function in task.functions}
    text = Reply(text="A reply.")
    generator = random.Random(0)

    def walk_once() -> float:
        walk, probability = OfficialWalk(task.nodes), 1.0
        while not walk.finished and probability:
            names = {task.nodes[index].action.name for index in walk.ready_calls()}
            valid = [moves[name] for name in sorted(names & moves.keys())] + [text] * len(walk.ready_text())
            probability *= len(valid) / (len(moves) + 1)
            if valid:
                walk.take(generator.choice(valid))
        return probability

    return fmean(walk_once() for _ in range(RANDOM_WALKS))
