"""Drawing a handbook, and claims that it decides."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from datetime import date, timedelta
from random import Random

from sage_bench.datasets.worlds.ladder.phrases import ids, some
from sage_bench.datasets.worlds.policy import wording
from sage_bench.datasets.worlds.policy.problem import Circular, Claim, Handbook

# The level from which each complication applies.
_AMENDMENTS, _REPEALS, _RECEIPTS, _LINKS = 2, 3, 4, 4
_FIRST_DAY, _DAYS = date(2023, 1, 1), 700


@dataclass(frozen=True)
class PolicyCase:
    """`texts` are the documents as they are shown, and `due` is what each claim should be paid."""

    policy: str
    request: str
    documents: list[Circular]
    texts: dict[str, str]
    due: dict[str, int]


def draw_policy(chance: Random, level: int) -> PolicyCase:
    payer, count = chance.choice(wording.PAYERS), 2 ** (level - 1)
    categories = some(chance, payer.categories.split(", "), count // 2 + 3, "{word} (band {round})")
    fresh = iter(ids(chance, "D", len(categories) * (1 + 2 * level * level)))
    rules: list[Circular] = []
    documents: list[Circular] = []
    for at, category in enumerate(categories):
        # High enough that no run of cuts takes a limit to 0.
        rule = Circular(next(fresh), "rule", category, 40 * level + chance.randint(0, 200))
        if level >= _LINKS and at % (level - 2):
            rule = replace(rule, kind="link", amount=chance.randint(5, 40), other_id=rules[-1].doc_id)
        rules.append(rule)
        documents += [rule, *_amendments(chance, rule, level, fresh)]
    documents.sort(key=lambda document: document.doc_id)
    handbook = Handbook(documents)
    claims = [
        _claim(chance, name, categories, handbook, at) for at, name in enumerate(ids(chance, "C", count))
    ]
    told = {
        wording.GOAL: 1,
        wording.AMENDMENTS: _AMENDMENTS,
        wording.REPEALS: _REPEALS,
        wording.LINKS: _LINKS,
        wording.RECEIPTS: _RECEIPTS,
    }
    role = wording.ROLE.say(chance, payer=payer.name)
    receipts = {True: wording.WITH_RECEIPT, False: wording.WITHOUT_RECEIPT}
    lines = [wording.CLAIM.say(chance, **asdict(each), receipt=receipts[each.has_receipt]) for each in claims]
    return PolicyCase(
        "\n".join([role, *(rule for rule, since in told.items() if level >= since)]),
        "\n".join([wording.REQUEST.say(chance), *lines]),
        documents,
        {document.doc_id: _text(chance, document) for document in documents},
        {claim.claim_id: handbook.payable(claim) for claim in claims},
    )


def _amendments(chance: Random, rule: Circular, level: int, fresh: Iterator[str]) -> Iterator[Circular]:
    """No two amendments of a rule share a date, and a repeal comes after what it repeals."""
    days = sorted(chance.sample(range(_DAYS), chance.randint(level - 1, 2 * (level - 1))))
    for at, day in enumerate(days):
        # A late `set` would wipe out all the work before it.
        kinds = ["raise", "raise", "lower", *["set"] * (at < 2 and rule.kind == "rule")]
        kind = "receipts" if level >= _RECEIPTS and chance.random() < 0.1 else chance.choice(kinds)
        amount = 40 * level + chance.randint(0, 200) if kind == "set" else chance.randint(3, 19)
        target = rule.doc_id
        for _ in range(max(1, level - 1)):
            document = Circular(next(fresh), kind, amount=amount, target_id=target, date=_date(day))
            if level >= _REPEALS:
                office = chance.choice(wording.OFFICES) if chance.random() < 0.2 else ""
                document = replace(document, office=office, is_draft=chance.random() < 0.1)
            yield document
            if chance.random() < (0.55 if target == rule.doc_id else 0.4):
                break
            kind, target, day = "repeal", document.doc_id, day + chance.randint(5, 90)


def _claim(chance: Random, name: str, categories: list[str], handbook: Handbook, at: int) -> Claim:
    """Most ask for more than the limit, and the first always does, so that the handbook must be read."""
    day, office = _date(chance.randint(_DAYS // 2, _DAYS + 100)), chance.choice(wording.OFFICES)
    claim = Claim(name, chance.choice(categories), day, office, 0, at == 0 or chance.random() < 0.8)
    over = -chance.randint(1, 9) if at and chance.random() < 0.1 else chance.randint(5, 150)
    return replace(claim, amount=handbook.limit(claim.category, claim) + over)


def _date(day: int) -> str:
    return (_FIRST_DAY + timedelta(day)).isoformat()


def _text(chance: Random, document: Circular) -> str:
    marks = wording.DRAFT * document.is_draft
    marks += wording.FOR_OFFICE.format(office=document.office) if document.office else ""
    return f"{document.doc_id}{marks}: {wording.DOCUMENTS[document.kind].say(chance, **vars(document))}"
