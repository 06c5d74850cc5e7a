"""What a claim is paid, under documents that amend and repeal one another."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Claim:
    claim_id: str
    category: str
    date: str
    office: str
    amount: int
    has_receipt: bool


@dataclass(frozen=True)
class Circular:
    """A `rule` sets the limit of a `category`, and a `link` sets it above that of the rule `other_id`.

    The other kinds act on `target_id`: `set`, `raise`, `lower` and `receipts` on a rule, and `repeal` on any
    but a rule. Dates are ISO 8601.
    """

    doc_id: str
    kind: str
    category: str = ""
    amount: int = 0
    other_id: str = ""
    target_id: str = ""
    date: str = ""
    office: str = ""
    is_draft: bool = False


class Handbook:
    def __init__(self, documents: Iterable[Circular]) -> None:
        self._rules: dict[str, Circular] = {}
        self._acting_on: dict[str, list[Circular]] = defaultdict(list)
        for document in sorted(documents, key=lambda document: document.date):
            if document.category:
                self._rules[document.category] = self._rules[document.doc_id] = document
            else:
                self._acting_on[document.target_id].append(document)

    def payable(self, claim: Claim) -> int:
        changes = self._in_force(self._rules[claim.category], claim)
        if not claim.has_receipt and any(change.kind == "receipts" for change in changes):
            return 0
        return min(claim.amount, self.limit(claim.category, claim))

    def limit(self, category_or_id: str, claim: Claim) -> int:
        rule = self._rules[category_or_id]
        limit = rule.amount + (self.limit(rule.other_id, claim) if rule.other_id else 0)
        for change in self._in_force(rule, claim):
            results = {"set": change.amount, "raise": limit + change.amount, "lower": limit - change.amount}
            limit = results.get(change.kind, limit)
        return limit

    def _in_force(self, target: Circular, claim: Claim) -> list[Circular]:
        return [
            each
            for each in self._acting_on[target.doc_id]
            if each.date <= claim.date
            and each.office in ("", claim.office)
            and not each.is_draft
            and not self._in_force(each, claim)
        ]
