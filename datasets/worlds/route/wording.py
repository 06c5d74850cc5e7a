"""What a route's player is told."""

from typing import NamedTuple

from sage_bench.datasets.worlds.ladder.phrases import Phrase


class Trade(NamedTuple):
    """A file is named for a subject and a form. `forms` run from raw to finished."""

    office: str
    subjects: str
    forms: str


TRADES = (
    Trade(
        "a coastal survey office",
        "harbour dune estuary reef marsh cliff lagoon jetty inlet shoal bay spit delta cove strait quay",
        "scan points mesh grid contours layer chart atlas",
    ),
    Trade(
        "a documentary studio",
        "opening market train kitchen choir storm school border river wedding mine desert forest port "
        "clinic finale",
        "rushes proxy transcript cut grade mix master package",
    ),
    Trade(
        "a plant genetics lab",
        "barley oat rye millet lentil flax clover maize sorghum quinoa hop lupin spelt beet pea rice",
        "reads trimmed contigs alignment variants annotation panel report",
    ),
)

VENDORS = "acorn birch cobalt dynamo ember fjord gecko helix ion juno kite lumen mica nova opal pixel"
VERBS = "build make forge render derive compile"
LOOKALIKES = ("preview", "sample", "legacy")

ROLE = Phrase(
    "You order data processing for {office}. Paid tools make new files from the files that you have.",
    "You run the pipeline at {office}. Outside tools, each with a price, turn files into other files.",
    "At {office}, you buy in the tools that make one kind of file from others.",
)

HELD = Phrase("We have: {files}.", "Already on disk: {files}.", "You can start from {files}.")

WANTED = Phrase(
    "Please deliver {files} at the lowest total price.",
    "The client is waiting for {files}. Deliver, and keep the bill as low as it can be.",
    "need {files} delivered, cheapest way there is",
)

BUY = "Find tools with search_tools, and buy from one of them, once. Only the lowest price will do."
GOAL = (
    "Find tools with search_tools, and run them with run_tool. Deliver one file of each kind that is "
    "asked for, and nothing else. Only the lowest possible bill will do."
)
BILL = (
    "The bill is the price of each tool that went into a delivered file, directly or through other files. "
    "A tool is billed once, however many files it went into, and other runs are free."
)
EXACT = "A kind with a longer name, such as a preview, is a different kind. A delivery cannot be undone."
DOWN = "Some tools are down, and stay down: the lowest bill is the lowest without them."
STALE = Phrase(
    "Each run shows the edition of the reference data that the tool used. The current one is {edition:d}. "
    "A tool on an older one stays on it, and nothing that its output went into may be delivered. A run "
    "does not show what went into its inputs: keep track of that yourself."
)
