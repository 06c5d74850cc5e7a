"""Walking a task's graph of calls. Tracking the finished nodes avoids listing the valid orders."""

import json
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any

from sage_bench.datasets.external.transcript import Reply
from sage_bench.datasets.external.wildtool.dialogues import FINAL_REPLY, Node
from sage_bench.datasets.records import Call

_COMPARED_LENGTH = 2_000


class Walk:
    """Any set of nodes whose dependencies are done may be the next step."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = nodes
        self.done: set[int] = set()

    @property
    def finished(self) -> bool:
        return any(self.nodes[index].action.name == FINAL_REPLY for index in self.done)

    def ready(self) -> list[int]:
        return [
            index
            for index, node in enumerate(self.nodes)
            if index not in self.done and self.done.issuperset(node.dependency_list)
        ]

    def ready_calls(self) -> list[int]:
        return [index for index in self.ready() if not self.nodes[index].is_text]

    def ready_text(self) -> list[int]:
        """The node that a text reply would be: a question if one is ready, else the final reply."""
        texts = [index for index in self.ready() if self.nodes[index].is_text]
        return sorted(texts, key=lambda index: self.nodes[index].action.name == FINAL_REPLY)[:1]

    def take(self, reply: Reply) -> list[int]:
        """Finish and return the nodes that a reply stands for. There are none if it is no valid step."""
        if reply.unreadable:
            return []
        step = self._nodes_for(reply.calls) if reply.calls else self.ready_text()
        self.done.update(step)
        return step

    def _nodes_for(self, calls: Sequence[Call]) -> list[int]:
        """For each call in turn, the ready node of its name with the nearest arguments."""
        ready = self.ready_calls()
        if Counter(call.tool_id for call in calls) - Counter(self.nodes[each].action.name for each in ready):
            return []
        pairs = [
            (-_likeness(call.arguments, self.nodes[index].action.arguments), index, position)
            for position, call in enumerate(calls)
            for index in ready
            if self.nodes[index].action.name == call.tool_id
        ]
        chosen: dict[int, int] = {}
        for _, index, position in sorted(pairs):
            if position not in chosen and index not in chosen.values():
                chosen[position] = index
        return [chosen[position] for position in range(len(calls))]


def shortest_path(nodes: Sequence[Node]) -> list[list[int]]:
    """The steps of a walk that makes every call as soon as it can."""
    walk = Walk(nodes)
    steps = []
    while not walk.finished:
        steps.append(walk.ready_calls() or walk.ready_text())
        walk.done.update(steps[-1])
    return steps


def _likeness(given: Any, gold: Any) -> float:
    ours, theirs = (json.dumps(each, sort_keys=True, ensure_ascii=False).lower() for each in (given, gold))
    if ours == theirs:
        return 2.0
    return SequenceMatcher(None, ours[:_COMPARED_LENGTH], theirs[:_COMPARED_LENGTH], autojunk=False).ratio()
