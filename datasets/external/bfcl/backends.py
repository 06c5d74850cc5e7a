"""BFCL's simulated backends, from the makers' `bfcl-eval`. Its executor calls `eval`, so we have our own."""

import decimal
from copy import deepcopy
from importlib import import_module
from types import ModuleType
from typing import Any

from sage_bench.datasets.external.functions import CALL_ERRORS, error_text, invoke, result_text
from sage_bench.datasets.external.transcript import keyword_arguments
from sage_bench.datasets.records import Call
from sage_bench.errors import UserError

INSTALL = "pip install --no-deps bfcl-eval==2026.3.23 'mpmath<1.4'"

MAX_DIGITS = 10_000
# The last parameter of each sets how many digits are computed, so a huge one would hang the run.
_UNBOUNDED = {
    "logarithm": ("value", "base", "precision"),
    "power": ("base", "exponent"),
    "round_number": ("number", "decimal_places"),
    "square_root": ("number", "precision"),
}

_WRITES_BY_CLASS = {
    "GorillaFileSystem": "cp echo mkdir mv rm rmdir touch",
    "MessageAPI": "add_contact delete_message message_login send_message",
    "TwitterAPI": "authenticate_twitter comment follow_user mention post_tweet retweet unfollow_user",
    "TicketAPI": "close_ticket create_ticket edit_ticket logout resolve_ticket ticket_login",
    "TradingBot": "add_to_watchlist cancel_order fund_account place_order remove_stock_from_watchlist "
    "trading_login trading_logout withdraw_funds",
    "TravelAPI": "authenticate_travel book_flight cancel_booking contact_customer_support purchase_insurance "
    "register_credit_card set_budget_limit",
    "VehicleControlAPI": "activateParkingBrake adjustClimateControl fillFuelTank lockDoors pressBrakePedal "
    "releaseBrakePedal setCruiseControl setHeadlights set_navigation startEngine",
}
WRITES = frozenset(name for names in _WRITES_BY_CLASS.values() for name in names.split())
"""The tools that change something. The others look things up or compute."""


def _imported(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError as error:
        raise UserError(
            f"BFCL's multi-turn categories need its backends. Run: {INSTALL} ({error})"
        ) from error


def _configuration() -> ModuleType:
    return _imported("bfcl_eval.constants.executable_backend_config")


def require_backends() -> None:
    _configuration()
    _imported("mpmath")


def documentation_file(backend: str) -> str:
    return str(_configuration().MULTI_TURN_FUNC_DOC_FILE_MAPPING[backend])


class Backends:
    """One fresh set of the classes that an entry involves."""

    def __init__(self, classes: list[str], initial_config: dict[str, Any], long_context: bool) -> None:
        self._instances = {}
        for name in classes:
            instance = getattr(_imported(_configuration().CLASS_FILE_PATH_MAPPING[name]), name)()
            if name not in _configuration().STATELESS_CLASSES:
                instance._load_scenario(deepcopy(initial_config.get(name, {})), long_context=long_context)
            self._instances[name] = instance

    def run(self, call: Call) -> str:
        """The result or the error, as the text that the model reads and the checker compares."""
        # Two tools set the precision for the whole process, and a result is printed at that precision.
        with decimal.localcontext(), _imported("mpmath").workdps(15):
            try:
                _refuse_unbounded_work(call)
                result = invoke(self._instances.values(), call)
                return result_text(result) if isinstance(result, dict) else str(result)
            except CALL_ERRORS as error:
                return error_text(error)

    def first_difference(self, other: "Backends") -> str | None:
        """The first public attribute that differs, as `Class.attribute`."""
        for name, instance in self._instances.items():
            for attribute, value in vars(instance).items():
                if not attribute.startswith("_") and value != getattr(
                    other._instances[name], attribute, None
                ):
                    return f"{name}.{attribute}"
        return None


def _refuse_unbounded_work(call: Call) -> None:
    if parameters := _UNBOUNDED.get(call.tool_id):
        size = (keyword_arguments(call, parameters) or {}).get(parameters[-1], 0)
        if abs(float(size) if isinstance(size, str) else size) > MAX_DIGITS:
            raise ValueError(f"{parameters[-1]} may be {MAX_DIGITS} at most")
