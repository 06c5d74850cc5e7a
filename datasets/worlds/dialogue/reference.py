"""Reading each message, and doing what a perfect clerk would."""

from csv import reader

from sage_bench.datasets.worlds.dialogue import wording
from sage_bench.datasets.worlds.dialogue.problem import Book, Clerk, Order
from sage_bench.datasets.worlds.ladder.phrases import meaning
from sage_bench.datasets.worlds.ladder.world import Seat

_REPLIES = {
    "": "Done.",
    "ANSWER": "ANSWER: {answer}",
    "ASK": "ASK: {question}",
    "REFUSE": "REFUSE: The rules in force do not allow that.",
}


def serve_user(seat: Seat) -> None:
    clerk = Clerk(_book(seat) if wording.RULES in seat.opening else {})
    message: str | None = seat.opening.splitlines()[-1]
    while message:
        kind, fields = meaning(wording.MESSAGES, message)
        response = clerk.respond(kind, fields)
        if response.call:
            seat.call(response.call.tool_id, **response.call.arguments or {})
        question = "How many do they want?" if kind == "place_vaguely" else "Which of those orders?"
        message = seat.say(_REPLIES[response.marker].format(answer=response.answer, question=question))


def _book(seat: Seat) -> Book:
    rows = reader(seat.call("list_orders").splitlines()[1:])
    return {name: Order(who, item, int(units), way, status) for name, who, item, units, way, status in rows}
