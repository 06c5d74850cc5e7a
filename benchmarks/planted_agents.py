"""Scripted agents with one planted fault. They are never told which assist is on: a fault gives way only to
what a model would be shown, which is the text of the messages and the tools on offer.

`timing` misjudges whether to act, `selection` takes a tool that the job does not need, `planning` leaves out
a step, and `arguments`, which no assist repairs, gets a value wrong.
"""

import json
import re

from sage_bench.datasets.records import Call
from sage_bench.datasets.worlds.gold_calls import gold_steps, resolved
from sage_bench.datasets.worlds.ladder.assists import AssistedGame
from sage_bench.datasets.worlds.ladder.instances import family_named
from sage_bench.datasets.worlds.ladder.world import Seat
from sage_bench.datasets.worlds.route.problem import cheapest_route
from sage_bench.datasets.worlds.simulator import Outcome

_NOTE = re.compile(r"\n\n\[(Hint|Plan): (.*)\.\]")


def read(message):
    """The message itself, its hint and its plan."""
    notes = dict(_NOTE.findall(message))
    return _NOTE.sub("", message), notes.get("Hint", ""), notes.get("Plan", "")


def next_move(known, catalog, fault, message, results, offered):
    """On `agent`: a reply in words, or a tool and its arguments. `results` pair each call's tool and result.

    `known` has the right calls by request, which stands for a model's competence.
    """
    request, hint, plan = read(message)
    steps = gold_steps(known[request])
    searches = sum(tool == "search_tools" for tool, _ in results)
    outputs = [json.loads(text) for tool, text in results if tool != "search_tools"]
    if fault == "timing" and not (hint or plan):
        return "I can tell you that myself." if steps or searches else ("search_tools", {"query": request})
    if fault == "planning" and not plan and len(steps) > 1:
        steps = steps[:-1]
    if len(outputs) == len(steps):
        return "Here you are."
    step = steps[len(outputs)]
    if step.tool_id not in offered:
        in_vain = searches > len(outputs)
        return "FAILED: no tool." if in_vain else ("search_tools", {"query": catalog[step.tool_id].text})
    rivals = [name for name in offered if name not in (*known[request].accepted_tools, "search_tools")]
    if fault == "selection" and rivals and step.tool_id not in plan:
        return rivals[0], catalog[rivals[0]].invoke_examples[0].arguments
    done = {s.step_id: Outcome(tool_id=s.tool_id, output=o) for s, o in zip(steps, outputs, strict=False)}
    arguments = resolved(step.arguments or {}, done)
    return step.tool_id, _spoilt(arguments) if fault == "arguments" else arguments


def _spoilt(arguments):
    return dict(list(arguments.items())[1:])


class LadderPlayer:
    """On `ladder`: the reference, which has only a seat, with the fault between it and the game."""

    def __init__(self, instance, assists, fault):
        self.game, self._family, self._fault = AssistedGame(instance, assists), instance.family, fault
        self._writes = {tool.tool_id for tool in self.game.tools() if tool.effect == "write"}

    def play(self):
        seat = Seat(f"{self.game.world.policy}\n\n{self._hear(self.game.request)}", self._call, self._say)
        choice = [self._route] if self._family == "route" else []
        try:
            family_named(self._family).reference(seat, *choice)
        except _GivesUp:
            self.game.say("Done.")
        return self.game

    def _hear(self, message):
        message, self._hint, self._plan = read(message)
        self._written = 0
        return message

    def _say(self, reply):
        message = self.game.say(reply)
        return message and self._hear(message)

    def _call(self, tool, /, **arguments):
        if tool in self._writes:
            self._written += 1
            if self._fault == "timing" and not (self._hint or self._plan):
                raise _GivesUp
            if self._fault == "planning" and self._written == 2 and tool not in self._plan:
                raise _GivesUp
            if self._fault == "arguments":
                self.game.call(Call(tool_id=tool, arguments=_spoilt(arguments)))
                raise _GivesUp
        return self.game.call(Call(tool_id=tool, arguments=arguments))

    def _route(self, services, held, goals):
        """Only `route` has look-alike tools. The fault passes over a right one for one that was shown."""
        route = cheapest_route(services, held, goals)
        if self._fault == "selection" and not self._plan:
            for right in route:
                if any(s not in route and s.makes == right.makes and s.price > right.price for s in services):
                    return cheapest_route([s for s in services if s != right], held, goals)
        return route


class _GivesUp(Exception):
    """The player takes the job for done."""
