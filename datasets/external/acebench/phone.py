"""ACEBench's phone backends. They behave as the official ones do, faults included, in our own words.

A class's public methods are its tools, and `SCORED` names the attributes that are compared with gold.
"""

from collections.abc import Callable
from typing import Any

from sage_bench.datasets.external.acebench.dataset import Language

Result = dict[str, Any]


class BaseApi:
    """The device, which the apps share."""

    SCORED = ("wifi", "logged_in")

    def __init__(self, language: Language, flags: dict[str, bool]) -> None:
        self.language = language
        self.wifi = flags.get("wifi", False)
        self.logged_in = flags.get("logged_in", True)

    def turn_on_wifi(self) -> Result:
        self.wifi = True
        return _result(self, True, "Wi-Fi is now on.", "Wi-Fi 已打开。")

    def login_device(self) -> Result:
        self.logged_in = True
        return _result(self, True, "You are now logged in to the device.", "已登录设备。")


def _result(device: BaseApi, status: bool, english: str, chinese: str) -> Result:
    return {"status": status, "message": english if device.language == "en" else chinese}


class _App:
    def __init__(self, device: BaseApi) -> None:
        self._device = device

    def _done(self, english: str, chinese: str) -> Result:
        return _result(self._device, True, english, chinese)

    def _refuse(self, english: str, chinese: str) -> Result:
        return _result(self._device, False, english, chinese)

    def _logged_out(self) -> Result:
        return self._refuse("You are not logged in to the device.", "尚未登录设备。")

    def _offline(self) -> Result:
        return self._refuse("Wi-Fi is off.", "Wi-Fi 未打开。")

    def _unknown(self, name: str) -> Result:
        return self._refuse(f"There is no user called {name}.", f"没有名为 {name} 的用户。")


class MessageApi(_App):
    SCORED = ("inbox",)

    def __init__(self, device: BaseApi, start: dict[str, Any]) -> None:
        super().__init__(device)
        self.inbox = {int(key): message for key, message in start["inbox"].items()}
        self._ids = {name: user["user_id"] for name, user in start["user_list"].items()}
        self._capacity = start["max_capacity"]
        self._counter = start["message_id_counter"]

    def send_message(self, sender_name: str, receiver_name: str, message: str) -> Result:
        if not self._device.logged_in:
            return self._logged_out()
        if not self._device.wifi:
            return self._offline()
        if len(self.inbox) >= self._capacity:
            return self._refuse(
                "The inbox is full. Ask the user which message to delete.",
                "收件箱已满，请询问用户要删除哪条短信。",
            )
        if refusal := self._check_users(sender_name, receiver_name):
            return refusal
        self._counter += 1
        ids = {"sender_id": self._ids[sender_name], "receiver_id": self._ids[receiver_name]}
        self.inbox[self._counter] = {**ids, "message": message}
        return self._done(f"The message went to {receiver_name}.", f"短信已发给 {receiver_name}。")

    def delete_message(self, message_id: int) -> Result:
        if not self._device.logged_in:
            return self._logged_out()
        if message_id not in self.inbox:
            return self._refuse(
                f"No message has the id {message_id!r}.", f"没有编号为 {message_id!r} 的短信。"
            )
        del self.inbox[message_id]
        return self._done(f"Message {message_id} is deleted.", f"短信 {message_id} 已删除。")

    def view_messages_between_users(self, sender_name: str, receiver_name: str) -> Result:
        if not self._device.logged_in:
            return self._logged_out()
        return self._check_users(sender_name, receiver_name) or self._listing(
            [
                {"id": key, "sender": sender_name, "receiver": receiver_name, "message": each["message"]}
                for key, each in self.inbox.items()
                if (each["sender_id"], each["receiver_id"])
                == (self._ids[sender_name], self._ids[receiver_name])
            ]
        )

    def search_messages(self, user_name: str, keyword: str) -> Result:
        return self._check_users(user_name) or self._listing(
            [
                {"id": key, **{field: each[field] for field in ("sender_id", "receiver_id", "message")}}
                for key, each in self.inbox.items()
                if self._ids[user_name] in (each["sender_id"], each["receiver_id"])
                and keyword.lower() in each["message"].lower()
            ]
        )

    def get_latest_message_id(self) -> Result:
        return self._by_time(max)

    def get_earliest_message_id(self) -> Result:
        return self._by_time(min)

    def _check_users(self, *names: str) -> Result | None:
        return next((self._unknown(name) for name in names if name not in self._ids), None)

    def _listing(self, messages: list[Result]) -> Result:
        if not messages:
            return self._refuse("No message was found.", "没有找到短信。")
        return {"status": True, "messages": messages}

    def _by_time(self, pick: Callable[..., int]) -> Result:
        if not self._device.logged_in:
            return self._logged_out()
        if not self.inbox:
            return self._listing([])
        if any("time" not in message for message in self.inbox.values()):
            raise LookupError("a newly sent message has no time")
        key = pick(self.inbox, key=lambda key: self.inbox[key]["time"])
        return self._done(f"It is message {key}.", f"该短信的编号是 {key}。") | {"message_id": key}


class ReminderApi(_App):
    SCORED = ("reminder_list",)

    def __init__(self, device: BaseApi, start: dict[str, Any]) -> None:
        super().__init__(device)
        self.reminder_list = {int(key): reminder for key, reminder in start["reminder_list"].items()}
        self._capacity = start["max_capacity"]
        self._counter = start["reminder_id_counter"]

    def add_reminder(self, title: str, description: str, time: str) -> Result:
        if not self._device.logged_in:
            return self._logged_out()
        if len(self.reminder_list) >= self._capacity:
            return self._refuse("The list of reminders is full.", "提醒列表已满。")
        self._counter += 1
        fields = {"title": title, "description": description, "time": time, "notified": False}
        self.reminder_list[self._counter] = {"reminder_id": self._counter, **fields}
        return self._done(f"The reminder {title} is set.", f"已添加提醒：{title}。")

    def view_reminder_by_title(self, title: str) -> Result:
        if not self._device.logged_in:
            return self._logged_out()
        for reminder in self.reminder_list.values():
            if reminder["title"] == title:
                return {"status": True, "reminder": reminder}
        return self._refuse(f"No reminder has the title {title}.", f"没有标题为 {title} 的提醒。")

    def search_reminders(self, keyword: str) -> Result:
        """Officially this never succeeds: it is missing in English, and fails on any match in Chinese."""
        texts = (each[field] for each in self.reminder_list.values() for field in ("title", "description"))
        if self._device.language == "en" or any(keyword.lower() in text.lower() for text in texts):
            raise LookupError("reminders cannot be searched")
        return self._refuse("No reminder holds that keyword.", "没有含此关键词的提醒。")


class FoodPlatform(_App):
    SCORED = ("users", "logged_in_users", "orders")

    def __init__(self, device: BaseApi, start: dict[str, Any]) -> None:
        super().__init__(device)
        self.users = start["users"]
        self.logged_in_users = start["logged_in_users"]
        self.orders = start["orders"]
        self._menus = {name: merchant["menu"] for name, merchant in start["merchant_list"].items()}

    def login_food_platform(self, username: str, password: str) -> Result:
        if not self._device.wifi:
            return self._offline()
        if username not in self.users:
            return self._unknown(username)
        if self.users[username]["password"] != password:
            return self._refuse("The password is wrong.", "密码不正确。")
        if username in self.logged_in_users:
            return self._refuse(f"{username} has logged in before.", f"{username} 此前已登录。")
        self.logged_in_users.append(username)
        return self._done(f"{username} is now logged in.", f"{username} 已登录外卖平台。")

    def check_balance(self, user_name: str) -> Any:
        return self.users[user_name]["balance"] if user_name in self.users else 0.0

    def get_products(self, merchant_name: str) -> Any:
        return (
            self._menus[merchant_name] if merchant_name in self._menus else self._no_merchant(merchant_name)
        )

    def add_food_delivery_order(self, username: str, merchant_name: str, items: list[Result]) -> Result:
        if username not in self.logged_in_users:
            return self._refuse(
                f"{username} has not logged in to the food platform.", f"{username} 尚未登录外卖平台。"
            )
        if merchant_name not in self._menus:
            return self._no_merchant(merchant_name)
        ordered = []
        for item in items:
            product, quantity = item.get("product"), item.get("quantity", 1)
            if not isinstance(quantity, int) or quantity <= 0:
                return self._refuse("A quantity must be a positive integer.", "数量必须是正整数。")
            prices = [dish["price"] for dish in self._menus[merchant_name] if dish["product"] == product]
            if not prices:
                return self._refuse(f"The menu has no {product}.", f"菜单上没有 {product}。")
            ordered.append({"product": product, "quantity": quantity, "price_per_unit": prices[0]})
        total = sum((item["quantity"] * item["price_per_unit"] for item in ordered), 0.0)
        balance = self.users[username]["balance"]
        if total > balance or (total == balance and self._device.language == "zh"):
            return self._refuse("The balance is too low for this order.", "余额不足，未能下单。")
        self.users[username]["balance"] -= total
        self.orders.append(
            {"user_name": username, "merchant_name": merchant_name, "items": ordered, "total_price": total}
        )
        return self._done(f"The order is placed. It comes to {total} yuan.", f"已下单，合计 {total} 元。")

    def _no_merchant(self, name: str) -> Result:
        return self._refuse(f"There is no merchant called {name}.", f"没有名为 {name} 的商家。")
