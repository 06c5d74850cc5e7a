"""What the player of a policy job is told, and how its documents are worded."""

from typing import NamedTuple

from sage_bench.datasets.worlds.ladder.phrases import Phrase


class Payer(NamedTuple):
    name: str
    categories: str


PAYERS = (
    Payer(
        "a touring orchestra",
        "taxi fares, hotel nights, instrument repairs, sheet music, concert dress, excess baggage, rehearsal "
        "rooms, visa fees, evening meals, rail tickets, earplugs, piano tuning, laundry, physiotherapy, "
        "parking, strings and reeds",
    ),
    Payer(
        "a health insurer",
        "dental checks, eye tests, hearing aids, flu jabs, chiropody, counselling, prescriptions, wheelchair "
        "hire, blood tests, speech therapy, home nursing, ambulance rides, dietary advice, insoles, contact "
        "lenses, allergy screening",
    ),
    Payer(
        "a research institute",
        "conference fees, poster printing, field boots, boat hire, software licences, textbooks, sample "
        "shipping, translation, archive access, lab coats, page charges, car mileage, safety courses, drone "
        "permits, satellite phones, guest lunches",
    ),
)

OFFICES = ("Leeds", "Porto", "Graz")

ROLE = Phrase(
    "You settle claims for {payer}.",
    "You are the claims officer at {payer}.",
    "At {payer}, claims come to you for a decision.",
)

REQUEST = Phrase(
    "Please decide the following.",
    "Here is today's post. Can you settle all of it?",
    "These people have waited long enough. Pay each what the handbook allows:",
    "claims queue below, pls clear it",
)

GOAL = (
    "Pay each claim its amount or the limit for its category, whichever is less. Limits are in the "
    "handbook, which you can search. Decide each claim once: a decision is final."
)
AMENDMENTS = (
    "Amendments change a rule, never another amendment. They name it by its id alone, so search for the id "
    "too. A document counts for a claim if it takes effect on or before the claim's date. Apply those that "
    "count in the order of their dates."
)
REPEALS = (
    "A document that is marked as a draft, or as being for another office, does not count. Nor does one "
    "that is repealed by a document which counts: treat it as never written. Amendments can be repealed, "
    "and so can repeals. A repeal names its target by its id alone."
)
RECEIPTS = (
    "Receipts matter only where an amendment to the rule of the claim's own category asks for one. A claim "
    "that then has none is paid 0."
)
LINKS = (
    "Where a rule builds on another, work out that rule's limit for the same claim, with its amendments, "
    "and then apply the first rule's own amendments."
)

CLAIM = Phrase(
    "{claim_id}: {category}, {amount:d}, dated {date}, {office} office, {receipt}",
    "{claim_id} ({office} office, {date}, {receipt}) asks {amount:d} for {category}",
)
WITH_RECEIPT, WITHOUT_RECEIPT = "with receipt", "no receipt"

DRAFT, FOR_OFFICE = " [draft]", " [{office} office only]"

DOCUMENTS = {
    "rule": Phrase(
        "The limit for {category} is {amount:d}.",
        "Claims for {category} are paid up to {amount:d}.",
        "No more than {amount:d} shall be paid on a claim for {category}.",
    ),
    "link": Phrase(
        "For {category}, the limit is that of {other_id} plus {amount:d}.",
        "We allow {amount:d} more for {category} than {other_id} allows.",
    ),
    "set": Phrase(
        "From {date}, the limit in {target_id} is {amount:d}.",
        "The board fixes the limit of {target_id} at {amount:d}, effective {date}.",
    ),
    "raise": Phrase(
        "From {date}, the limit in {target_id} rises by {amount:d}.",
        "Prices are up, so add {amount:d} to the limit of {target_id} as of {date}.",
        "{target_id} allows a further {amount:d} with effect from {date}.",
    ),
    "lower": Phrase(
        "From {date}, the limit in {target_id} falls by {amount:d}.",
        "To save money, take {amount:d} off the limit of {target_id} as of {date}.",
    ),
    "receipts": Phrase(
        "From {date}, claims under {target_id} need a receipt.",
        "At the auditors' request, {target_id} requires a receipt as of {date}.",
    ),
    "repeal": Phrase(
        "{target_id} is repealed from {date}.",
        "With effect from {date}, the board repeals {target_id}.",
        "After complaints, we repeal {target_id} as of {date}.",
    ),
}
