"""The backends of one ACEBench agent entry, and the executor that runs calls on them."""

import json
from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from sage_bench.datasets.external.acebench.dataset import MULTI_TURN, AceEntry
from sage_bench.datasets.external.acebench.phone import BaseApi, FoodPlatform, MessageApi, ReminderApi
from sage_bench.datasets.external.acebench.start_state import start_state
from sage_bench.datasets.external.acebench.travel import Travel
from sage_bench.datasets.external.functions import CALL_ERRORS, error_text, invoke, result_text
from sage_bench.datasets.records import Call


class WorldResponse(NamedTuple):
    text: str
    failed: bool


class World:
    def __init__(self, entry: AceEntry) -> None:
        self.start = start_state(entry.language)
        start = deepcopy(self.start)
        device = BaseApi(entry.language, entry.initial_config.get("BaseApi", {}))
        backends: dict[str, Any] = {
            "BaseApi": device,
            "MessageApi": MessageApi(device, start["MessageApi"]),
            "ReminderApi": ReminderApi(device, start["ReminderApi"]),
            "FoodPlatform": FoodPlatform(device, start["FoodPlatform"]),
            "Travel": Travel(entry.language, start["Travel"]),
        }
        self._backends = {name: backends[name] for name in entry.involved_classes}
        self._stops_at_failure = entry.category == MULTI_TURN

    def run(self, calls: Sequence[Call]) -> list[WorldResponse]:
        """Run the calls of one message, in order."""
        outcomes: list[WorldResponse] = []
        for call in calls:
            outcomes.append(self.answer(call, bool(outcomes) and outcomes[-1].failed))
        return outcomes

    def answer(self, call: Call, after_failure: bool) -> WorldResponse:
        if self._stops_at_failure and after_failure:
            return WorldResponse("The call was skipped, because an earlier one failed.", True)
        try:
            return WorldResponse(result_text(invoke(self._backends.values(), call)), False)
        except CALL_ERRORS as error:
            return WorldResponse(error_text(error), True)

    def state(self) -> dict[str, dict[str, Any]]:
        """Each class's scored attributes as JSON holds them, so that integer keys are strings."""
        return {
            name: json.loads(json.dumps({key: getattr(backend, key) for key in backend.SCORED}))
            for name, backend in self._backends.items()
        }
