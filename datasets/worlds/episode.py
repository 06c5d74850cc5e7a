"""What an agent did, as the scorer needs it."""

from pydantic import BaseModel

from sage_bench.datasets.worlds.simulator import Outcome

EPISODE_KEY = "sage_bench:episode"
OFFER_KEY = "sage_bench:offer"
SEARCH_NAME = "search_tools"


class Episode(BaseModel):
    """`reply` is the closing message, or None if the agent never got to one."""

    searches: int = 0
    shown: list[str] = []
    outcomes: list[Outcome] = []
    reply: str | None = None

    @property
    def calls(self) -> int:
        return self.searches + len(self.outcomes)

    @property
    def latency_ms(self) -> float:
        return sum(outcome.latency_ms for outcome in self.outcomes)


class Offer(BaseModel):
    """What a user's own agent was offered. `names` lead from the names that it saw to the tools' ids."""

    max_calls: int
    names: dict[str, str] = {}
    asked_for: bool = False
    over_budget: bool = False
    train_overlap: bool = False
