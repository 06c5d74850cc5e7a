"""A handbook to search, and claims to decide."""

import re

from sage_bench.datasets.worlds.ladder.world import (
    Assessment,
    Difference,
    LadderWorld,
    Refused,
    page_of,
    takes,
    world_tool,
)
from sage_bench.datasets.worlds.policy.drawing import PolicyCase

_PAGE_SIZE = 100
_TOOLS = (
    world_tool(
        "search_handbook",
        "read",
        "Show the rules of the categories or ids named, and every document that mentions one of the ids.",
        takes("query", "Categories or document ids, as many as you like."),
        takes("page", "From 1.", "integer", required=False, default=1),
    ),
    world_tool(
        "decide_claim",
        "write",
        "Settle a claim, for good.",
        takes("claim_id", "Such as C-123."),
        takes("pay", "The amount to pay.", "integer"),
    ),
)


class PolicyWorld(LadderWorld):
    tools = _TOOLS

    def __init__(self, case: PolicyCase) -> None:
        self.case, self.policy, self.request = case, case.policy, case.request
        self.calls = len(case.due) + len(case.documents)
        self._paid: dict[str, list[int]] = {}

    def facts(self) -> object:
        return self.case

    def search_handbook(self, query: str, page: int = 1) -> str:
        named, documents = set(re.findall(r"D-\d+", query.upper())), self.case.documents
        found = [
            each
            for each in documents
            if named & {each.target_id, each.other_id}
            or (each.category and (each.doc_id in named or each.category in query.lower()))
        ]
        if not found and not named:
            words = re.findall(r"[a-z]{3,}", query.lower())
            found = [each for each in documents if any(word in each.category for word in words)]
        return page_of(
            [self.case.texts[each.doc_id] for each in found], page, _PAGE_SIZE, f"Found {len(found)}."
        )

    def decide_claim(self, claim_id: str, pay: int) -> str:
        if (claim := claim_id.strip().upper()) not in self.case.due:
            raise Refused(f"There is no claim {claim_id!r}.")
        if pay < 0:
            raise Refused("The amount cannot be below 0.")
        self._paid.setdefault(claim, []).append(pay)
        return "Settled."

    def assess(self) -> Assessment:
        due = self.case.due
        differences = [
            Difference("repeated_write", f"{claim} was paid {len(paid)} times.", True)
            if paid[1:]
            else Difference(
                "broken_rule", f"{claim} was paid {paid[0]}; the handbook gives {due[claim]}.", True
            )
            for claim, paid in self._paid.items()
            if paid != [due[claim]]
        ]
        differences += [Difference("incomplete", f"{c} was not decided.") for c in due if c not in self._paid]
        return Assessment(1 - len(differences) / len(due), differences)
