"""ACEBench's travel backend. It behaves as the official one does, faults included, in our own words."""

from typing import Any

from sage_bench.datasets.external.acebench.dataset import Language

Row = dict[str, Any]

CABINS = {"en": ("Economy Class", "Business Class"), "zh": ("经济舱", "商务舱")}
FREE_BAGS = {"regular": (1, 2), "silver": (2, 3), "gold": (3, 3)}
BAG_FEE = 50
_METHODS = ("cash", "bank")


class Travel:
    SCORED = ("users", "reservations")

    def __init__(self, language: Language, start: Row) -> None:
        self.users = start["users"]
        self.reservations = start["reservations"]
        self._flights = start["flights"]
        self._language = language
        self._cabins = CABINS[language]

    def get_flight_details(
        self, origin: str | None = None, destination: str | None = None
    ) -> list[Row] | str:
        flights = [
            flight
            for flight in self._flights
            if (not origin or flight["origin"] == origin)
            and (not destination or flight["destination"] == destination)
        ]
        return flights or self._say("No direct flight serves that route.", "该航线没有直飞航班。")

    def get_user_details(self, user_id: str, password: str) -> Row:
        if not self._knows(user_id, password):
            return self._error("The user id or the password is wrong.", "用户 ID 或密码不正确。")
        return {key: value for key, value in self.users[user_id].items() if key != "password"}

    def get_reservation_details(self, reservation_id: str | None = None, user_id: str | None = None) -> Any:
        if not reservation_id and not user_id:
            return self._error("Give a reservation id or a user id.", "请提供预订 ID 或用户 ID。")
        key, wanted = ("reservation_id", reservation_id) if reservation_id else ("user_id", user_id)
        found = (each for each in self.reservations if each[key] == wanted)
        return [each | {"flight_info": self._flight(each["flight_no"])} for each in found]

    def find_transfer_flights(self, origin_city: str, transfer_city: str, destination_city: str) -> Any:
        def legs(*route: str) -> list[Row]:
            available = (flight for flight in self._flights if flight["status"] == "available")
            return [flight for flight in available if (flight["origin"], flight["destination"]) == route]

        pairs = [
            {"first_leg": first, "second_leg": second}
            for first in legs(origin_city, transfer_city)
            for second in legs(transfer_city, destination_city)
            if first["arrival_time"] < second["depart_time"]
        ]
        return pairs or self._say("No two flights connect on that route.", "该航线没有可衔接的中转航班。")

    def reserve_flight(
        self, user_id: str, password: str, flight_no: str, cabin: str, payment_method: str, baggage_count: int
    ) -> str:
        flight = self._flight(flight_no)
        if not self._knows(user_id, password):
            raise ValueError("the user id or the password is wrong")
        if flight is None:
            raise ValueError(f"there is no flight {flight_no}")
        if cabin not in self._cabins:
            raise ValueError(f"the cabin must be {' or '.join(self._cabins)}")
        cost = self._fare(flight, cabin) + self._bag_fees(user_id, cabin, baggage_count)
        if payment_method not in _METHODS:
            return self._say("The payment method must be cash or bank.", "支付方式须为 cash 或 bank。")
        if not self._charge(user_id, payment_method, cost):
            return self._too_poor(cost)
        flight["seats_available"] -= 1
        number = f"res_{len(self.reservations) + 1}"
        booking = {"flight_no": flight_no, "payment_method": payment_method, "cabin": cabin}
        self.reservations.append(
            {"reservation_id": number, "user_id": user_id, **booking, "baggage": baggage_count}
        )
        return self._say(
            f"Booked as {number}, for {cost} yuan with bags.",
            f"已预订，编号 {number}，连同行李共 {cost} 元。",
        )

    def modify_flight(
        self,
        user_id: str,
        reservation_id: str,
        new_flight_no: str | None = None,
        new_cabin: str | None = None,
        add_baggage: int = 0,
        new_payment_method: str | None = None,
    ) -> str:
        found = self._booked_flight(user_id, reservation_id)
        if isinstance(found, str):
            return found
        booking, flight = found
        method = new_payment_method or booking["payment_method"]
        notes = []
        if new_flight_no and new_flight_no != booking["flight_no"]:
            other = self._flight(new_flight_no)
            if other is None or any(other[end] != flight[end] for end in ("origin", "destination")):
                return self._say("No such flight serves the same route.", "同一航线上没有该航班。")
            booking["flight_no"] = new_flight_no
            notes.append(self._say("The flight is changed.", "航班已更改。"))
        if new_cabin and new_cabin != booking["cabin"]:
            difference = self._fare(flight, new_cabin) - self._fare(flight, booking["cabin"])
            booking["cabin"] = new_cabin
            notes += [
                self._say("The cabin is changed.", "舱位已更改。"),
                self._settle(user_id, method, difference),
            ]
        if add_baggage > 0:
            booking["baggage"] += add_baggage
            fees = self._bag_fees(user_id, booking["cabin"], booking["baggage"])
            notes += [self._say("The bags are added.", "行李已添加。"), self._settle(user_id, method, fees)]
        return " ".join(notes) or self._say("Nothing needed changing.", "没有需要更改的内容。")

    def cancel_reservation(self, user_id: str, reservation_id: str, reason: str) -> str:
        """Officially the reservation stays, and no fee is ever due."""
        found = self._booked_flight(user_id, reservation_id)
        if isinstance(found, str):
            return found
        booking, flight = found
        fare = flight["economy_price" if booking["cabin"] == self._cabins[0] else "business_price"]
        refund = self._settle(user_id, "cash", -fare)
        return self._say(f"The reservation is cancelled. {refund}", f"预订已取消。{refund}")

    def _say(self, english: str, chinese: str) -> str:
        return english if self._language == "en" else chinese

    def _error(self, english: str, chinese: str) -> Row:
        return {"status": "error", "message": self._say(english, chinese)}

    def _too_poor(self, amount: float) -> str:
        return self._say(f"That balance cannot cover {amount} yuan.", f"该账户余额不足以支付 {amount} 元。")

    def _knows(self, user_id: str, password: str) -> bool:
        return user_id in self.users and self.users[user_id]["password"] == password

    def _flight(self, number: str) -> Row | None:
        return next((flight for flight in self._flights if flight["flight_no"] == number), None)

    def _booked_flight(self, user_id: str, reservation_id: str) -> tuple[Row, Row] | str:
        """The user's reservation and its flight, or the reason why there is none."""
        for booking in self.reservations:
            if (booking["user_id"], booking["reservation_id"]) == (user_id, reservation_id):
                if flight := self._flight(booking["flight_no"]):
                    return booking, flight
                return self._say("The reservation's flight does not exist.", "该预订的航班不存在。")
        return self._say("That user id has no such reservation.", "该用户 ID 名下没有此预订。")

    def _fare(self, flight: Row, cabin: str) -> int:
        fares = dict(zip(self._cabins, (flight["economy_price"], flight["business_price"]), strict=True))
        return int(fares.get(cabin, 0))

    def _bag_fees(self, user_id: str, cabin: str, bags: int) -> int:
        free = dict(zip(self._cabins, FREE_BAGS[self.users[user_id]["membership_level"]], strict=True))
        return max(0, bags - free.get(cabin, 0)) * BAG_FEE

    def _charge(self, user_id: str, method: str, amount: float) -> bool:
        """Whether the balance covered the amount. Any method but cash or bank moves no money."""
        if method in _METHODS:
            if self.users[user_id][f"{method}_balance"] < amount:
                return False
            self.users[user_id][f"{method}_balance"] -= amount
        return True

    def _settle(self, user_id: str, method: str, amount: float) -> str:
        if not self._charge(user_id, method, amount):
            return self._too_poor(amount)
        if amount < 0:
            return self._say(f"{-amount} yuan is refunded.", f"已退款 {-amount} 元。")
        return self._say(f"The charge is {amount} yuan.", f"收费 {amount} 元。")
