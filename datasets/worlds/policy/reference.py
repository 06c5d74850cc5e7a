"""Following ids through the handbook until nothing new turns up."""

import re

from sage_bench.datasets.worlds.ladder.phrases import meaning
from sage_bench.datasets.worlds.ladder.world import Seat, all_pages
from sage_bench.datasets.worlds.policy import wording
from sage_bench.datasets.worlds.policy.problem import Circular, Claim, Handbook


def decide_claims(seat: Seat) -> None:
    claims = []
    for fields in filter(None, map(wording.CLAIM.read, seat.opening.splitlines())):
        has_receipt = fields.pop("receipt") == wording.WITH_RECEIPT
        claims.append(Claim(**fields, has_receipt=has_receipt))
    documents: dict[str, Circular] = {}
    asked: set[str] = set()
    wanted = {claim.category for claim in claims}
    while wanted:
        asked |= wanted
        for line in all_pages(seat, "search_handbook", query=", ".join(sorted(wanted)))[1:]:
            document = _read(line)
            documents[document.doc_id] = document
        cited = {name for each in documents.values() for name in (each.doc_id, each.other_id) if name}
        wanted = cited - asked if wording.AMENDMENTS in seat.opening else set()
    handbook = Handbook(documents.values())
    for claim in claims:
        seat.call("decide_claim", claim_id=claim.claim_id, pay=handbook.payable(claim))
    seat.say("Every claim is settled.")


def _read(line: str) -> Circular:
    head, _, text = line.partition(": ")
    kind, fields = meaning(wording.DOCUMENTS, text)
    office = "".join(re.findall(r"\[(\w+) office", head))
    return Circular(head.split()[0], kind, **fields, office=office, is_draft=wording.DRAFT in head)
