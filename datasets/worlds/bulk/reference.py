"""Reading the tables that the rules name, and paying what is due."""

from csv import DictReader

from sage_bench.datasets.worlds.bulk import wording
from sage_bench.datasets.worlds.bulk.problem import Books
from sage_bench.datasets.worlds.ladder.world import Seat, all_pages


def pay_credits(seat: Seat) -> None:
    def rows(table: str) -> list[dict[str, str]]:
        is_named = f"`{table}`" in seat.opening
        return list(DictReader(all_pages(seat, "read_table", table=table))) if is_named else []

    rule = wording.JOINED.read(seat.opening) or wording.SIMPLE.read(seat.opening) or {}
    provider = rule.get("provider", "")
    books = Books(
        rule.get("days", 0),
        [
            (r["id"], r["account"], r.get(provider, ""), int(r["days"]), int(r["fee"]))
            for r in rows(rule["jobs"])
        ],
        {row["account"]: (row["status"], row.get("plan", "")) for row in rows("accounts")},
        {row[provider]: int(row["days_allowed"]) for row in rows(rule.get("providers", ""))},
        [(row["id"], int(row["days"])) for row in rows("corrections")],
        {row["plan"]: int(row["cap"]) for row in rows("plans")},
    )
    paid = {row["account"]: int(row["amount"]) for row in rows("credits")}
    for account, owed in sorted(books.owed().items()):
        due = owed - paid.get(account, 0)
        while due > 0 and "timed out" in seat.call("credit_account", account_id=account, amount=due):
            due = owed - int(seat.call("get_credited", account_id=account))
    seat.say("Every account has what it is owed.")
