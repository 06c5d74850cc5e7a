"""Limits on an agent's loop."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt, ValidationError

from sage_bench.errors import UserError
from sage_bench.solvers import prompts


class Budget(BaseModel):
    """`calls` counts searches and refused calls too. `tokens` counts the prompts and replies of all turns."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    calls: PositiveInt = 30
    tokens: PositiveInt | None = None
    latency_ms: PositiveFloat | None = None

    @classmethod
    def of(cls, given: int | Mapping[str, Any] | None) -> "Budget":
        try:
            return cls.model_validate({"calls": given} if isinstance(given, int) else given or {})
        except ValidationError:
            keys = ", ".join(cls.model_fields)
            raise UserError(f"budget is a number of calls, or a mapping of {keys}; got {given!r}.") from None

    def told(self) -> str:
        limits = [f"{self.calls} tool calls"]
        if self.tokens:
            limits.append(f"{self.tokens} tokens over all prompts and replies")
        if self.latency_ms:
            limits.append(f"{self.latency_ms:g} ms of the tools' time")
        return prompts.BUDGET.format(limits=" and ".join(limits))

    def exceeded(self, calls: int, tokens: int, latency_ms: float) -> bool:
        spent = ((calls, self.calls), (tokens, self.tokens), (latency_ms, self.latency_ms))
        return any(limit is not None and amount > limit for amount, limit in spent)
