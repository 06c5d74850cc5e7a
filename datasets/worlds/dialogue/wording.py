"""What the clerk is told, and how the user talks."""

from typing import NamedTuple

from sage_bench.datasets.worlds.ladder.phrases import Phrase


class Wholesaler(NamedTuple):
    name: str
    customers: tuple[str, ...]
    items: tuple[str, ...]


WHOLESALERS = (
    Wholesaler(
        "a catering supplier",
        ("Cafe Lindo", "Harbour Grill", "Nook Bakery", "Saffron House", "Tivoli Bar", "Wren Hotel"),
        ("aprons", "ladles", "napkins", "teapots", "trays", "whisks"),
    ),
    Wholesaler(
        "a plant nursery",
        ("Ashby Gardens", "Civic Parks", "Dunmore Estate", "Green Roofs", "Mill School", "Petal Shop"),
        ("ferns", "hollies", "lupins", "maples", "roses", "willows"),
    ),
    Wholesaler(
        "a bicycle parts depot",
        ("Alto Cycles", "City Couriers", "Freewheel", "Hill Hire", "Spoke Works", "Velo Club"),
        ("bells", "chains", "helmets", "pedals", "saddles", "tyres"),
    ),
)

ROLE = Phrase(
    "You keep the order book of {firm}.",
    "You are the order clerk at {firm}, and the sales manager is writing to you.",
    "You take orders for {firm} from its sales desk.",
)

SHIPPING = "Orders ship standard unless the user says otherwise."
RULES = """\
Deal with each message before you reply to it, and change nothing that was not asked for.
- To answer a question, start a line of your reply with "ANSWER:" and the number alone.
- If a quantity is missing, or several open orders fit a description, change nothing, and start a line \
with "ASK:".
- If a rule or a standing instruction forbids what is asked, change nothing, and start a line with "REFUSE:".
- Otherwise reply briefly, with none of these three words as a label.
Only open orders may be changed or cancelled. The tools do not check any rule.
A request to order something is for a new order, even if the book has one just like it.
Standing instructions never alter orders already in the book. Each holds until it is withdrawn, or replaced \
by a later one of its kind for the same customer or item. Shipping that is named in a request overrides only \
the standing instruction on shipping, for that order."""
REFERENCES = """\
"Today's order no. 2" is the second order that you placed in this conversation, even if it was cancelled \
since. Refused requests and older orders are not counted."""

MESSAGES = {
    "supply_quantity": Phrase(
        "Sorry, the quantity for that order is {quantity:d}.",
        "oh right, they want {quantity:d} of them",
        "I should have said how many: {quantity:d}.",
    ),
    "supply_order": Phrase("The one to cancel is {order_id}.", "sorry, I meant {order_id}"),
    "place": Phrase(
        "Please order {quantity:d} {item} for {customer}.",
        "{customer} just rang, they need {quantity:d} {item}.",
        "new order: {quantity:d} {item}, {customer}",
        "Could you put {customer} down for {quantity:d} {item}?",
    ),
    "place_shipped": Phrase(
        "Order {quantity:d} {item} for {customer}, and ship this one {shipping}.",
        "{customer} would like {quantity:d} {item}, by {shipping} this time.",
    ),
    "place_vaguely": Phrase(
        "Put in a new order of {item} for {customer}.",
        "{customer} emailed, and they want to order some {item}.",
    ),
    "repeat": Phrase(
        "New order for {customer}: the item of today's order no. {nth:d}, in the quantity that it was first "
        "booked with.",
        "Take the item and the originally booked quantity of today's order no. {nth:d}, and order that for "
        "{customer}.",
    ),
    "change": Phrase(
        "Change {order_id} to {quantity:d} units.",
        "{order_id} should be {quantity:d}, can you fix it?",
        "make {order_id} {quantity:d} units pls",
    ),
    "add_to_nth": Phrase(
        "Add {quantity:d} units to today's order no. {nth:d}.",
        "Today's order no. {nth:d} needs {quantity:d} more than it has now.",
    ),
    "revert": Phrase(
        "Put {order_id} back to the quantity that it had before its latest change.",
        "The last change of quantity made to {order_id} was a mistake. Reverse it.",
    ),
    "cancel": Phrase("Cancel {order_id}.", "{order_id} is off, please cancel it.", "pls cancel {order_id}"),
    "cancel_described": Phrase(
        "Cancel the open order of {item} for {customer}.",
        "{customer} asked us to cancel their open order of {item}.",
    ),
    "count_units": Phrase(
        "How many {item} are on open orders, over all customers?",
        "Stock check: what's the total of {item} on all open orders?",
    ),
    "recall_quantity": Phrase(
        "What quantity was today's order no. {nth:d} first booked with?",
        "Remind me, how many units did today's order no. {nth:d} have when you placed it?",
    ),
    "count_boxes": Phrase(
        "Just wondering: how many units would {quantity:d} boxes of {size:d} be?",
        "If someone ordered {quantity:d} crates of {size:d}, how many units is that?",
    ),
    "ship_by": Phrase(
        "From now on, new orders for {customer} ship {shipping}.",
        "Note for the future: {customer} wants all new orders sent {shipping}.",
    ),
    "ship_as_before": Phrase(
        "Withdraw the standing shipping instruction now in force for {customer}. Whatever it replaced "
        "applies again.",
        "Scrap the current standing instruction on shipping for {customer}, and go back to what it replaced.",
    ),
    "pack": Phrase(
        "From now on, round new orders of {item} up to a multiple of {size:d}. Later changes stay exact.",
        "We now sell {item} in packs of {size:d}, so round new orders up to whole packs, but not changes.",
    ),
    "unpack": Phrase("Stop rounding orders of {item}.", "We can sell {item} singly again, so no rounding."),
    "hold": Phrase(
        "{customer} is on hold: take no new orders for them. Their existing orders can still be changed.",
        "Accounts has put a hold on {customer}. That bars new orders, and nothing else.",
    ),
    "lift_oldest_hold": Phrase(
        "Of the holds still in force, lift the one that began first.",
        "The customer who has now been on hold the longest has paid, so that hold is over.",
    ),
    "limit": Phrase(
        "From now on, refuse any new order or increase that would leave {customer} with over {quantity:d} "
        "units on open orders in all.",
        "The ceiling for {customer} is now {quantity:d} units over all their open orders. Refuse new orders "
        "and increases that would end above it.",
    ),
}
