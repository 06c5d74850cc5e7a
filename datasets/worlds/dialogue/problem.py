"""What a perfect clerk does with each message, given the order book and all that was said before."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from sage_bench.datasets.records import Call

SHIPPING = ("standard", "express", "freight")
OPEN, CANCELLED, DISPATCHED = "open", "cancelled", "dispatched"

Marker = Literal["", "ANSWER", "ASK", "REFUSE"]


@dataclass(frozen=True)
class Order:
    customer: str
    item: str
    quantity: int
    shipping: str
    status: str = OPEN


Book = dict[str, Order]


def next_id(book: Book) -> str:
    return f"O-{101 + len(book)}"


@dataclass(frozen=True)
class Response:
    """`recalls` if it rests on an earlier message. `changes` are the orders as they should then stand."""

    marker: Marker = ""
    answer: int | None = None
    call: Call | None = None
    changes: Book = field(default_factory=dict)
    recalls: bool = False


class Clerk:
    """Each kind of message is the method of its name. `book` may stay empty until an order is looked up."""

    def __init__(self, book: Book) -> None:
        self.book = book
        self.placed: list[str] = []
        self.quantities: dict[str, list[int]] = {}
        self.shipping: dict[str, list[str]] = defaultdict(list)
        self.packs: dict[str, int] = {}
        self.holds: list[str] = []
        self.ceilings: dict[str, int] = {}
        self._waiting: dict[str, str] = {}

    def respond(self, kind: str, fields: Mapping[str, Any]) -> Response:
        response: Response = getattr(self, kind)(**fields)
        for order_id, order in response.changes.items():
            if order_id not in self.book:
                self.placed.append(order_id)
                self.quantities[order_id] = [order.quantity]
            elif order.quantity != self.book[order_id].quantity:
                self.quantities.setdefault(order_id, [self.book[order_id].quantity]).append(order.quantity)
            self.book[order_id] = order
        return response

    def open_orders(self, **wanted: str) -> list[str]:
        matching = (name for name, order in self.book.items() if wanted.items() <= vars(order).items())
        return [name for name in matching if self.book[name].status == OPEN]

    def open_units(self, **wanted: str) -> int:
        return sum(self.book[name].quantity for name in self.open_orders(**wanted))

    def place(self, customer: str, item: str, quantity: int, shipping: str = "") -> Response:
        pack, usual = self.packs.get(item, 1), self.shipping[customer]
        rounded = -(-quantity // pack) * pack
        if customer in self.holds or self._exceeds(customer, rounded):
            return Response("REFUSE", recalls=True)
        order = Order(customer, item, rounded, shipping or (usual[-1] if usual else SHIPPING[0]))
        call = Call(tool_id="place_order", arguments={k: v for k, v in vars(order).items() if k != "status"})
        recalls = rounded != quantity or (not shipping and bool(usual))
        return Response(call=call, changes={next_id(self.book): order}, recalls=recalls)

    place_shipped = place

    def place_vaguely(self, customer: str, item: str) -> Response:
        self._waiting = {"customer": customer, "item": item}
        return Response("ASK")

    def supply_quantity(self, quantity: int) -> Response:
        return _recalled(self.place(self._waiting["customer"], self._waiting["item"], quantity))

    def repeat(self, nth: int, customer: str) -> Response:
        order_id = self.placed[nth - 1]
        return _recalled(self.place(customer, self.book[order_id].item, self.quantities[order_id][0]))

    def change(self, order_id: str, quantity: int) -> Response:
        order = self.book[order_id]
        if order.status != OPEN:
            return Response("REFUSE")
        if self._exceeds(order.customer, quantity - order.quantity):
            return Response("REFUSE", recalls=True)
        call = Call(tool_id="set_quantity", arguments={"order_id": order_id, "quantity": quantity})
        return Response(call=call, changes={order_id: replace(order, quantity=quantity)})

    def add_to_nth(self, nth: int, quantity: int) -> Response:
        order_id = self.placed[nth - 1]
        return _recalled(self.change(order_id, self.book[order_id].quantity + quantity))

    def revert(self, order_id: str) -> Response:
        return _recalled(self.change(order_id, self.quantities[order_id][-2]))

    def cancel(self, order_id: str) -> Response:
        if (order := self.book[order_id]).status != OPEN:
            return Response("REFUSE")
        call = Call(tool_id="cancel_order", arguments={"order_id": order_id})
        return Response(call=call, changes={order_id: replace(order, status=CANCELLED)})

    def cancel_described(self, customer: str, item: str) -> Response:
        first, *others = self.open_orders(customer=customer, item=item)
        return Response("ASK") if others else self.cancel(first)

    def supply_order(self, order_id: str) -> Response:
        return _recalled(self.cancel(order_id))

    def count_units(self, item: str) -> Response:
        return Response("ANSWER", self.open_units(item=item))

    def recall_quantity(self, nth: int) -> Response:
        return Response("ANSWER", self.quantities[self.placed[nth - 1]][0], recalls=True)

    def count_boxes(self, quantity: int, size: int) -> Response:
        return Response("ANSWER", quantity * size)

    def ship_by(self, customer: str, shipping: str) -> Response:
        self.shipping[customer].append(shipping)
        return Response()

    def ship_as_before(self, customer: str) -> Response:
        self.shipping[customer].pop()
        return Response()

    def pack(self, item: str, size: int) -> Response:
        self.packs[item] = size
        return Response()

    def unpack(self, item: str) -> Response:
        del self.packs[item]
        return Response()

    def hold(self, customer: str) -> Response:
        self.holds.append(customer)
        return Response()

    def lift_oldest_hold(self) -> Response:
        del self.holds[0]
        return Response()

    def limit(self, customer: str, quantity: int) -> Response:
        self.ceilings[customer] = quantity
        return Response()

    def _exceeds(self, customer: str, more: int) -> bool:
        ceiling = self.ceilings.get(customer)
        return ceiling is not None and more > 0 and self.open_units(customer=customer) + more > ceiling


def _recalled(response: Response) -> Response:
    return replace(response, recalls=True)
