"""Runs any catalogue tool, with no network and no waiting."""

import json
import random
import re
from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.schemas.arguments import argument_error, has_trusted_schema, stated
from sage_bench.datasets.seeds import stable_seed
from sage_bench.datasets.tool import Tool
from sage_bench.datasets.worlds.simulated_results import first_moment, simulated_output
from sage_bench.datasets.worlds.simulated_values import nonsense_value

Fault = Literal["error", "timeout", "wrong_result"]
FailureRate = float | Literal["reliability"]

DEFAULT_LATENCY_MS = 200.0
TIMEOUT_MS = 10_000.0

_ALPHANUMERIC = re.compile("[a-z0-9]")
_FAULT_MESSAGES = {"error": "503: the service is unavailable.", "timeout": "The call timed out."}


class Outcome(BaseModel):
    """A call and what came of it. A `refusal` is the caller's doing; a `fault` is the tool's."""

    tool_id: str
    arguments: dict[str, Any] = {}
    output: dict[str, Any] = {}
    refusal: str | None = None
    fault: Fault | None = None
    latency_ms: float = 0

    @property
    def succeeded(self) -> bool:
        return self.refusal is None and self.fault is None

    @property
    def observation(self) -> str:
        """What the caller sees. A wrong result looks like any other."""
        error = self.refusal or _FAULT_MESSAGES.get(self.fault or "")
        return json.dumps({"error": error} if error else self.output, ensure_ascii=False)


class Simulator:
    """One conversation's calls. `context` is what the user said: an id in it needs no earlier call."""

    def __init__(self, catalog: Catalog, context: str, seed: int = 0, failure_rate: FailureRate = 0) -> None:
        self.outcomes: list[Outcome] = []
        self._obtainable = _output_names(catalog)
        self._known = [context]
        self._seed = seed
        self._failure_rate = failure_rate
        self._attempts: Counter[str] = Counter()
        # When each thing that a call returned takes place, by its id.
        self._times: dict[str, datetime] = {}

    @property
    def latency_ms(self) -> float:
        return sum(outcome.latency_ms for outcome in self.outcomes)

    def call(self, tool: Tool, arguments: Mapping[str, Any]) -> Outcome:
        if refusal := argument_error(tool, arguments) or self._invented_handle(tool, arguments):
            return self.refuse(tool.tool_id, arguments, refusal)
        fault = self._fault(tool)
        latency = DEFAULT_LATENCY_MS if tool.latency_ms is None else tool.latency_ms
        outcome = Outcome(
            tool_id=tool.tool_id,
            arguments=dict(arguments),
            fault=fault,
            latency_ms=TIMEOUT_MS if fault == "timeout" else latency,
        )
        if fault == "wrong_result":
            outcome.output = {output.name: nonsense_value(output) for output in tool.outputs} or {
                "status": ""
            }
        elif fault is None:
            outcome.output = self._output(tool, stated(arguments, tool))
            self._known += map(str, outcome.output.values())
        self.outcomes.append(outcome)
        return outcome

    def refuse(self, tool_id: str, arguments: Mapping[str, Any], reason: str) -> Outcome:
        """Record a call that could not be run."""
        self.outcomes.append(Outcome(tool_id=tool_id, arguments=dict(arguments), refusal=reason))
        return self.outcomes[-1]

    def _invented_handle(self, tool: Tool, arguments: Mapping[str, Any]) -> str | None:
        given = stated(arguments, tool)
        for parameter in tool.inputs if has_trusted_schema(tool) else ():
            value = given.get(parameter.name)
            if not (isinstance(value, str) and parameter.is_handle and parameter.name in self._obtainable):
                continue
            if not value.strip() or not any(_holds_id(text, value) for text in self._known):
                return f"{parameter.name} {value!r} came from neither the request nor an earlier call."
        return None

    def _fault(self, tool: Tool) -> Fault | None:
        """Drawn by tool and attempt, so that two models meet the same faults whatever else they call."""
        self._attempts[tool.tool_id] += 1
        rate = self._failure_rate
        if rate == "reliability":
            rate = 0 if tool.reliability_score is None else 1 - tool.reliability_score
        draw = random.Random(stable_seed(self._seed, tool.tool_id, self._attempts[tool.tool_id]))
        faults: tuple[Fault, ...] = ("error", "timeout", "wrong_result")
        return draw.choice(faults) if draw.random() < rate else None

    def _output(self, tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
        seed = stable_seed(self._seed, tool.tool_id, json.dumps(arguments, sort_keys=True))
        times = {
            name: self._times[v] for name, v in arguments.items() if isinstance(v, str) and v in self._times
        }
        output = simulated_output(tool, arguments, times, seed)
        if moment := first_moment(tool.outputs, output) or first_moment(tool.inputs, arguments):
            made = (output[p.name] for p in tool.outputs if p.is_handle)
            self._times |= {
                i: moment for i in made if isinstance(i, str) and i not in (*self._times, *arguments.values())
            }
        return output or {"status": "ok"}


def _holds_id(text: str, value: str) -> bool:
    """As a whole word, in any case."""
    text, value = text.lower(), value.lower()
    at = text.find(value)
    while at >= 0 and _ALPHANUMERIC.search(text[at - 1 : at] + text[at + len(value) : at + len(value) + 1]):
        at = text.find(value, at + 1)
    return at >= 0


@lru_cache(maxsize=4)
def _output_names(catalog: Catalog) -> frozenset[str]:
    return frozenset(output.name for tool in catalog for output in tool.outputs)
