"""What each account is owed, from the tables of a bulk job."""

from collections import Counter
from dataclasses import dataclass, field

MERGED_INTO = "merged into "


@dataclass
class Books:
    """A table that a level lacks is empty. Without `allowed` days by provider, `days` hold for all.

    A job is its id, account, provider, days and fee. An account has a status and a plan.
    """

    days: int = 0
    jobs: list[tuple[str, str, str, int, int]] = field(default_factory=list)
    accounts: dict[str, tuple[str, str]] = field(default_factory=dict)
    allowed: dict[str, int] = field(default_factory=dict)
    corrections: list[tuple[str, int]] = field(default_factory=list)
    caps: dict[str, int] = field(default_factory=dict)

    def owed(self) -> dict[str, int]:
        totals, corrected = Counter[str](), dict(self.corrections)
        for job, account, provider, days, fee in self.jobs:
            if corrected.get(job, days) > self.allowed.get(provider, self.days):
                while (status := self.status(account)).startswith(MERGED_INTO):
                    account = status.removeprefix(MERGED_INTO)
                if status != "closed":
                    totals[account] += fee
        if self.caps:
            return {name: min(total, self.caps[self.accounts[name][1]]) for name, total in totals.items()}
        return dict(totals)

    def status(self, account: str) -> str:
        return self.accounts[account][0] if self.accounts else "open"
