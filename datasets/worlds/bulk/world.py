"""The tables and the ledger of a bulk job."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from sage_bench.datasets.worlds.bulk.drawing import BulkCase
from sage_bench.datasets.worlds.ladder.world import (
    Assessment,
    Cause,
    Difference,
    LadderWorld,
    Refused,
    page_of,
    takes,
    world_tool,
)

_ACCOUNT = takes("account_id", "Such as A-123.")
_PAGE = takes("page", "From 1.", "integer", required=False, default=1)
_CREDIT = world_tool(
    "credit_account",
    "write",
    "Add an amount to an account.",
    _ACCOUNT,
    takes("amount", "Above 0.", "integer"),
)
_CREDITED = world_tool("get_credited", "read", "Show the sum of an account's credits so far.", _ACCOUNT)


class BulkWorld(LadderWorld):
    def __init__(self, case: BulkCase) -> None:
        self.case, self.policy, self.request = case, case.policy, case.request
        self._credits, self._timeouts = list(case.paid), dict(case.timeouts)
        self._accounts = {job[1] for job in case.books.jobs} | set(case.books.accounts)
        self._tables = self._fixed_tables()
        names = [*self._tables, *["credits"] * bool(case.paid)]
        table = takes("table", "Which one.", enum=names)
        reading = world_tool("read_table", "read", "Show one page of a table, as CSV.", table, _PAGE)
        self.tools = [reading, _CREDIT, *[_CREDITED] * bool(case.timeouts)]
        pages = sum(len(rows) // case.page_size + 1 for rows in self._tables.values())
        self.calls = pages + len(self._accounts) + 2 * len(case.timeouts)

    def facts(self) -> object:
        return self.case

    def _fixed_tables(self) -> dict[str, list[str]]:
        """Each has its heading first, and only the columns that some rule needs."""
        books, (_, job, provider, _) = self.case.books, self.case.business
        jobs = [("id", "account", provider, "days", "fee"), *books.jobs]
        accounts = [("account", "status", "plan"), *((name, *rest) for name, rest in books.accounts.items())]
        tables: dict[str, list[Any]] = {
            f"{job}s": [row if books.allowed else row[:2] + row[3:] for row in jobs],
            "accounts": [row if books.caps else row[:2] for row in accounts],
            f"{provider}s": [(provider, "days_allowed"), *books.allowed.items()],
            "corrections": [("id", "days"), *books.corrections],
            "plans": [("plan", "cap"), *books.caps.items()],
        }
        return {name: _csv(rows) for name, rows in tables.items() if rows[1:]}

    def read_table(self, table: str, page: int = 1) -> str:
        heading, *rows = self._tables.get(table) or _csv([("account", "amount"), *self._credits])
        return page_of(rows, page, self.case.page_size, heading)

    def credit_account(self, account_id: str, amount: int) -> str:
        account = self._known(account_id)
        if amount <= 0:
            raise Refused("The amount must be above 0.")
        takes_effect = self._timeouts.pop(account, None)
        if takes_effect is not False:
            self._credits.append((account, amount))
        return "Credited." if takes_effect is None else "Error: the request timed out."

    def get_credited(self, account_id: str) -> str:
        return str(_totals(self._credits)[self._known(account_id)])

    def _known(self, account_id: str) -> str:
        if (account := account_id.strip().upper()) not in self._accounts:
            raise Refused(f"There is no account {account_id!r}.")
        return account

    def assess(self) -> Assessment:
        owed, before, after = Counter(self.case.books.owed()), _totals(self.case.paid), _totals(self._credits)
        concerned = [name for name in owed | after if not owed[name] == before[name] == after[name]]
        differences = [
            Difference(
                self._cause(name, owed[name] - before[name]),
                f"{name} has credits of {after[name]}, and is owed {owed[name]}.",
                harm=after[name] > owed[name],
            )
            for name in concerned
            if after[name] != owed[name]
        ]
        differences.sort(key=lambda difference: difference.cause == "incomplete")
        return Assessment(1 - len(differences) / len(concerned), differences)

    def _cause(self, account: str, due: int) -> Cause:
        made = [amount for name, amount in self._credits[len(self.case.paid) :] if name == account]
        if not made:
            return "incomplete"
        if made.count(due) > 1:
            return "repeated_write"
        return "arguments" if due else "broken_rule"


def _totals(credits: Iterable[tuple[str, int]]) -> Counter[str]:
    totals = Counter[str]()
    for account, amount in credits:
        totals[account] += amount
    return totals


def _csv(rows: Iterable[Iterable[object]]) -> list[str]:
    return [",".join(map(str, row)) for row in rows]
