"""Drawing the tables of a bulk job."""

from dataclasses import dataclass
from random import Random

from sage_bench.datasets.worlds.bulk import wording
from sage_bench.datasets.worlds.bulk.problem import MERGED_INTO, Books
from sage_bench.datasets.worlds.ladder.phrases import ids

# The level from which each complication applies.
_CLOSED, _TIMEOUTS, _JOINED, _MERGED, _CORRECTED, _PAID, _CAPPED = 3, 3, 4, 4, 5, 5, 6


@dataclass(frozen=True)
class BulkCase:
    """`timeouts` say, for some accounts, whether the first credit takes effect though it times out."""

    policy: str
    request: str
    business: wording.Business
    books: Books
    paid: list[tuple[str, int]]
    timeouts: dict[str, bool]
    page_size: int


def draw_bulk(chance: Random, level: int) -> BulkCase:
    business = chance.choice(wording.BUSINESSES)
    books = _books(chance, business, level)
    while len(owed := books.owed()) < min(level, 3):
        books = _books(chance, business, level)
    # The first two accounts have one timeout of each kind, so that neither retrying nor trusting passes.
    accounts = chance.sample(list(owed), len(owed))
    timeouts = {name: at % 2 == 0 for at, name in enumerate(accounts[: 2 + len(owed) // 8])}
    early = accounts[::-1][: len(owed) // 4] if level >= _PAID else []
    paid = [(name, chance.choice((owed[name], chance.randint(1, owed[name])))) for name in early]
    names = {"jobs": f"{business.job}s", "providers": f"{business.provider}s", "provider": business.provider}
    rules = {
        (wording.JOINED if level >= _JOINED else wording.SIMPLE).say(chance, days=books.days, **names): 1,
        wording.CORRECTED: _CORRECTED,
        wording.CLOSED: _CLOSED,
        wording.MERGED: _MERGED,
        wording.CAPPED: _CAPPED,
        wording.PAID: _PAID,
        wording.FINAL: 1,
        wording.TIMEOUTS: _TIMEOUTS,
    }
    role = wording.ROLE.say(chance, firm=business.firm, job=business.job)
    policy = "\n".join([role, *(rule for rule, since in rules.items() if level >= since)])
    request, page_size = wording.REQUEST.say(chance), max(8, 2**level)
    return BulkCase(policy, request, business, books, paid, timeouts if level >= _TIMEOUTS else {}, page_size)


def _books(chance: Random, business: wording.Business, level: int) -> Books:
    size = 3 if level == 1 else 3 * 2**level
    books, accounts = Books(chance.randint(3, 7)), ids(chance, "A", max(3, size // 4 + 1))
    if level >= _JOINED:
        books.allowed = {name: chance.randint(2, 9) for name in business.providers}
    if level >= _CAPPED:
        books.caps = {plan: 10 * chance.randint(6, 9) * (at + 1) for at, plan in enumerate(wording.PLANS)}
    for at, name in enumerate(accounts if level >= _CLOSED else ()):
        status = "closed" if at % 7 == 1 else "open"
        if level >= _MERGED and at and chance.random() < 0.3:
            status = MERGED_INTO + chance.choice(accounts[max(0, at - 2) : at])
        books.accounts[name] = status, chance.choice(wording.PLANS)
    books.accounts = dict(sorted(books.accounts.items()))
    the_late_one = chance.randrange(size)
    for at, job in enumerate(sorted(ids(chance, business.job[0].upper(), size))):
        provider = chance.choice(business.providers)
        allowed = books.allowed.get(provider, books.days)
        is_late = at == the_late_one if level == 1 else chance.random() < 0.4
        days = allowed + chance.randint(1, 3) if is_late else max(1, allowed - chance.randint(0, 2))
        account = accounts[at] if level == 1 else chance.choice(accounts)
        books.jobs.append((job, account, provider, days, chance.randint(4, 60)))
    if level >= _CORRECTED:
        disputed = chance.sample(books.jobs, size // 10)
        books.corrections = [(chance.choice(disputed)[0], chance.randint(1, 12)) for _ in range(size // 8)]
    return books
