"""What the player of a bulk job is told."""

from typing import NamedTuple

from sage_bench.datasets.worlds.ladder.phrases import Phrase


class Business(NamedTuple):
    firm: str
    job: str
    provider: str
    providers: tuple[str, ...]


BUSINESSES = (
    Business(
        "an online bookshop", "parcel", "carrier", ("Swift", "Heron", "Postal", "Relay", "Nord", "Vela")
    ),
    Business(
        "a broadband firm", "repair", "contractor", ("Arco", "Linden", "Volta", "Mast", "Keel", "Orbit")
    ),
    Business("a dental supplier", "crown", "lab", ("Pearl", "Ridge", "Summit", "Ivory", "Atlas", "Corso")),
)

PLANS = ("basic", "plus", "pro")

ROLE = Phrase(
    "You work in billing at {firm}, which refunds the fee of each late {job}.",
    "You handle refunds for {firm}. Customers get back the fee of any late {job}.",
    "You are the accounts clerk of {firm}. Its promise: no fee for a late {job}.",
)

REQUEST = Phrase(
    "Please credit every account with the refunds that it is owed.",
    "Month end again. Can you run the lateness refunds? Everyone should get exactly what they're due.",
    "The auditors come tomorrow, and the refunds haven't been paid. Settle them all, please.",
    "pls do the late refunds, all accounts, no more no less",
)

SIMPLE = Phrase("Credit each account with the fees of its rows in `{jobs}` that took over {days:d} days.")
JOINED = Phrase(
    "Credit each account with the fees of its rows in `{jobs}` that took more days than `{providers}` "
    "allows for their {provider}."
)
CLOSED = "An account that is closed in `accounts` gets nothing."
MERGED = (
    "What a merged account is owed counts as owed to the account that it was merged into, and so on to the "
    "last account of the chain. Only that account is credited, and only its status and plan matter."
)
CORRECTED = "A row in `corrections` replaces the days taken. Of several for one id, the last listed holds."
CAPPED = "In all, an account is owed no more than the cap that `plans` gives for its plan."
PAID = "`credits` lists what has been paid towards these refunds already: pay only the rest."
FINAL = "A credit cannot be taken back."
TIMEOUTS = "A credit that times out may or may not have been made."
