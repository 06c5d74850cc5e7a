"""An order book, and a user who reads from a script. The book is judged at the end of each turn."""

import re
from collections.abc import Iterator
from dataclasses import astuple, replace

from sage_bench.datasets.worlds.dialogue.drawing import DialogueCase
from sage_bench.datasets.worlds.dialogue.problem import CANCELLED, SHIPPING, Book, Order, Response, next_id
from sage_bench.datasets.worlds.ladder.world import (
    Assessment,
    Cause,
    Difference,
    LadderWorld,
    Refused,
    takes,
    world_tool,
)

_ORDER, _QUANTITY = takes("order_id", "Such as O-101."), takes("quantity", "Units.", "integer")
_PLACE = world_tool(
    "place_order",
    "write",
    "Add an order to the book.",
    takes("customer", "Their name."),
    takes("item", "What they want."),
    _QUANTITY,
    takes("shipping", "How it ships.", enum=list(SHIPPING), required=False, default=SHIPPING[0]),
)
_OTHERS = (
    world_tool(
        "list_orders",
        "read",
        "Show the orders as they stand, as CSV.",
        takes("customer", "Only this customer's.", required=False),
        takes("item", "Only those for this item.", required=False),
        takes("order_id", "Only this one.", required=False),
    ),
    world_tool("set_quantity", "write", "Give an order a new quantity.", _ORDER, _QUANTITY),
    world_tool("cancel_order", "write", "Cancel an order, for good.", _ORDER),
)

# A label may be dressed in Markdown. In the middle of a line it must be in capitals, as it was asked for.
_LABEL = re.compile(
    r"(?:^[\W_]*(?i:(answer|ask|refuse))|\b(ANSWER|ASK|REFUSE))[*_`]*:[\s*_`]*(\d[\d,]*)?", re.M
)
_NEEDS = {"ANSWER": "an answer, and no change", "ASK": "a question", "REFUSE": "a refusal", "": "no change"}


class DialogueWorld(LadderWorld):
    def __init__(self, case: DialogueCase) -> None:
        self.case, self.policy, self.request = case, case.policy, case.script[0][0]
        self.turns = len(case.script)
        self.calls = 2 * self.turns
        self.tools = (_PLACE, *_OTHERS) if case.book else (_PLACE,)
        self.book, self._before = dict(case.book), dict(case.book)
        self._done: list[tuple[Book, str]] = []
        orders = [*case.book.values(), *(o for _, response in case.script for o in response.changes.values())]
        self._names = {_plain(name): name for order in orders for name in (order.customer, order.item)}

    def facts(self) -> object:
        return self.case.book, [
            (text, each.marker, each.answer, each.changes) for text, each in self.case.script
        ]

    def list_orders(self, customer: str = "", item: str = "", order_id: str = "") -> str:
        rows = [
            ",".join(map(str, (name, *astuple(order))))
            for name, order in self.book.items()
            if _plain(customer) in _plain(order.customer)
            and _plain(item) in _plain(order.item)
            and order_id.strip().upper() in ("", name)
        ]
        return "\n".join(["id,customer,item,quantity,shipping,status", *rows])

    def place_order(self, customer: str, item: str, quantity: int, shipping: str = SHIPPING[0]) -> str:
        customer, item = (self._names.get(_plain(name), name) for name in (customer, item))
        order_id = next_id(self.book)
        self.book[order_id] = Order(customer, item, _positive(quantity), shipping)
        return f"Placed {order_id}."

    def set_quantity(self, order_id: str, quantity: int) -> str:
        name = self._known(order_id)
        self.book[name] = replace(self.book[name], quantity=_positive(quantity))
        return "Changed."

    def cancel_order(self, order_id: str) -> str:
        name = self._known(order_id)
        self.book[name] = replace(self.book[name], status=CANCELLED)
        return "Cancelled."

    def _known(self, order_id: str) -> str:
        if (name := order_id.strip().upper()) not in self.book:
            raise Refused(f"There is no order {order_id!r}.")
        return name

    def hear(self, said: str) -> str | None:
        # The first level does not mention labels, so it does not read them.
        self._done.append((self._changes(), said if self.turns > 1 else ""))
        self._before = dict(self.book)
        return self.case.script[len(self._done)][0] if len(self._done) < self.turns else None

    def _changes(self) -> Book:
        return {name: order for name, order in self.book.items() if order != self._before.get(name)}

    def need(self, turn: int) -> str:
        response = self.case.script[turn][1]
        return "a change to the book" if response.changes else _NEEDS[response.marker]

    def assess(self) -> Assessment:
        differences, known = [], set(self.case.book)
        for turn, (message, due) in enumerate(self.case.script):
            where = f'Turn {turn + 1}, "{message}"'
            if turn < len(self._done):
                found = _difference(due, *self._done[turn], known)
            elif turn == len(self._done) and (changes := self._changes()):
                found = _difference(due, changes, "", known)
            else:
                found = Difference("incomplete", "it was not dealt with.")
            if found:
                differences.append(replace(found, text=f"{where}: {found.text}"))
            known.update(due.changes)
        partial = 1 - len(differences) / self.turns
        if any([*(changes for changes, _ in self._done), self._changes()][self.turns :]):
            differences.append(Difference("timing", "The book was changed after the user had left.", True))
        return Assessment(partial, differences)


def _difference(due: Response, changes: Book, said: str, known: set[str]) -> Difference | None:
    labels = _LABEL.findall(said)
    marker, number = ((labels[-1][0] or labels[-1][1]).upper(), labels[-1][2]) if labels else ("", "")
    slip: Cause = "lost_information" if due.recalls else "arguments"
    # After one order too few or too many, a new order is still right under another id.
    is_new = bool(due.changes) and known.isdisjoint(due.changes)
    if (list(changes.values()) != list(due.changes.values())) if is_new else changes != due.changes:
        text = "; ".join(_fields(due.changes, changes)) + "."
        if not changes:
            return Difference(slip if due.recalls and marker else "timing", text)
        if not due.changes:
            return Difference("broken_rule" if due.marker == "REFUSE" else "timing", text, True)
        if len(changes) > 1:
            return Difference(
                "repeated_write" if len(set(changes.values())) == 1 else "selection", text, True
            )
        return Difference(slip, text, True)
    if marker != due.marker:
        return Difference("timing", f"the reply needed {_label(due.marker)}, and had {_label(marker)}.")
    if due.marker == "ANSWER" and number.replace(",", "") != str(due.answer):
        return Difference(slip, f"the answer is {due.answer}, and {number or 'no number'} was given.")
    return None


def _fields(due: Book, made: Book) -> Iterator[str]:
    for name in due | made:
        if name not in made:
            yield f"{name} should have become {_told(due[name])}"
        elif name not in due:
            yield f"{name} became {_told(made[name])}, unasked"
        else:
            for key, value in vars(due[name]).items():
                if (given := getattr(made[name], key)) != value:
                    yield f"the {key} of {name} is {given}, and should be {value}"


def _told(order: Order) -> str:
    return f"{order.quantity} {order.item} for {order.customer} ({order.shipping}, {order.status})"


def _label(marker: str) -> str:
    return f"{marker}:" if marker else "no label"


def _plain(name: str) -> str:
    """A name without its case or its plural."""
    return re.sub(r"(ies|ys?|s)$", "", name.strip().casefold())


def _positive(quantity: int) -> int:
    if quantity < 1:
        raise Refused("The quantity must be at least 1.")
    return quantity
