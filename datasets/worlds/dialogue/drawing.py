"""Drawing a user's script, one message at a time, against a clerk who gets everything right."""

from dataclasses import dataclass
from random import Random

from sage_bench.datasets.worlds.dialogue import wording
from sage_bench.datasets.worlds.dialogue.problem import (
    DISPATCHED,
    OPEN,
    SHIPPING,
    Book,
    Clerk,
    Order,
    Response,
    next_id,
)
from sage_bench.datasets.worlds.ladder.phrases import Fields

# For each kind of message: the level from which it occurs, and how often.
_KINDS = {
    "place": (1, 8),
    "place_vaguely": (2, 2),
    "change": (2, 4),
    "cancel": (2, 2),
    "count_boxes": (2, 1),
    "count_units": (2, 2),
    "ship_by": (2, 4),
    "place_shipped": (3, 1),
    "cancel_described": (3, 2),
    "hold": (3, 1),
    "pack": (3, 2),
    "add_to_nth": (4, 3),
    "repeat": (4, 4),
    "revert": (4, 3),
    "recall_quantity": (4, 1),
    "ship_as_before": (4, 2),
    "lift_oldest_hold": (4, 3),
    "unpack": (5, 1),
    "limit": (5, 2),
}
_REFERENCES = 4


@dataclass(frozen=True)
class DialogueCase:
    policy: str
    book: Book
    script: list[tuple[str, Response]]


def draw_dialogue(chance: Random, level: int) -> DialogueCase:
    firm = chance.choice(wording.WHOLESALERS)
    # Few names, so that instructions and orders keep meeting.
    customers, items = (chance.sample(names, min(level, len(names))) for names in firm[1:])
    book: Book = {}
    for at in range(2 * level - 2):
        bought = chance.choice(customers), chance.choice(items), chance.randint(2, 60)
        book[next_id(book)] = Order(*bought, chance.choice(SHIPPING), OPEN if at % 2 else DISPATCHED)
    user = _User(chance, Clerk(dict(book)), customers, items)
    kinds = {kind: weight for kind, (since, weight) in _KINDS.items() if level >= since}
    turns = 2**level if level > 1 else 1
    user.write("place")
    while len(user.script) < turns:
        user.write(chance.choices(list(kinds), list(kinds.values()))[0])
    told = {wording.SHIPPING: 1, wording.RULES: 2, wording.REFERENCES: _REFERENCES}
    role = wording.ROLE.say(chance, firm=firm.name)
    policy = "\n".join([role, *(rule for rule, since in told.items() if level >= since)])
    return DialogueCase(policy, book, user.script[:turns])


class _User:
    def __init__(self, chance: Random, clerk: Clerk, customers: list[str], items: list[str]) -> None:
        self.chance, self.clerk, self.customers, self.items = chance, clerk, customers, items
        self.script: list[tuple[str, Response]] = []

    def write(self, kind: str) -> None:
        """Nothing, if no such message makes sense yet. One that lacks a detail is followed by the detail."""
        if not (options := self._options(kind)):
            return
        fields = self.chance.choice(options)
        if self._say(kind, fields).marker != "ASK":
            return
        if kind == "place_vaguely":
            self._say("supply_quantity", {"quantity": self.chance.randint(2, 60)})
        else:
            self._say("supply_order", {"order_id": self.chance.choice(self.clerk.open_orders(**fields))})

    def _say(self, kind: str, fields: Fields) -> Response:
        response = self.clerk.respond(kind, fields)
        self.script.append((wording.MESSAGES[kind].say(self.chance, **fields), response))
        return response

    def _options(self, kind: str) -> list[Fields]:
        """None is open to two readings, as a vague order for a customer on hold would be."""
        chance, clerk, book = self.chance, self.clerk, self.clerk.book
        customer, item = chance.choice(self.customers), chance.choice(self.items)
        quantity, size, shipping = (
            chance.randint(2, 60),
            chance.choice((4, 5, 6, 12)),
            chance.choice(SHIPPING),
        )
        free = [name for name in self.customers if name not in clerk.holds]
        ordered = {"customer": customer, "item": item, "quantity": quantity}
        places = range(1, len(clerk.placed) + 1)
        match kind:
            case "place":
                return [ordered]
            case "place_shipped":
                return [ordered | {"shipping": shipping}]
            case "place_vaguely":
                return [{"customer": name, "item": item} for name in free if name not in clerk.ceilings]
            case "repeat":
                return [{"nth": nth, "customer": customer} for nth in places]
            case "change":
                return [{"order_id": o, "quantity": quantity} for o in book if book[o].quantity != quantity]
            case "add_to_nth":
                return [{"nth": nth, "quantity": 2 + quantity // 4} for nth in places]
            case "revert":
                return [{"order_id": name} for name, history in clerk.quantities.items() if len(history) > 1]
            case "cancel":
                return [{"order_id": name} for name in book if book[name].status in (OPEN, DISPATCHED)]
            case "cancel_described":
                return [{"customer": book[o].customer, "item": book[o].item} for o in clerk.open_orders()]
            case "count_units":
                return [{"item": item}]
            case "recall_quantity":
                return [{"nth": nth} for nth in places]
            case "count_boxes":
                return [{"quantity": 2 + quantity // 8, "size": size}]
            case "ship_by":
                usual = clerk.shipping[customer][-1:] or SHIPPING[:1]
                return [{"customer": customer, "shipping": way} for way in SHIPPING if way not in usual]
            case "ship_as_before":
                return [{"customer": name} for name in self.customers if clerk.shipping[name]]
            case "pack":
                return [{"item": item, "size": size}]
            case "unpack":
                return [{"item": name} for name in clerk.packs]
            case "hold":
                return [{"customer": name} for name in free if len(free) > len(clerk.holds) + 1]
            case "lift_oldest_hold":
                return [{}] if clerk.holds else []
        return [{"customer": customer, "quantity": clerk.open_units(customer=customer) + 2 * quantity}]
