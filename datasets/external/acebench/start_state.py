"""The data with which ACEBench's backends start. It is ACEBench's, so it is fetched and not bundled."""

import ast
import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from sage_bench.cache import cache_dir
from sage_bench.datasets.external.acebench.dataset import Language
from sage_bench.datasets.readers.files import jsonl_rows, read_text
from sage_bench.datasets.readers.rows import FieldError
from sage_bench.datasets.sources.download import fetch_file, read_manifest, supplied_folder, upstream_url
from sage_bench.datasets.sources.transfer import is_intact
from sage_bench.errors import UserError

StartState = dict[str, dict[str, Any]]
"""Each class's attributes."""

VARIABLE = "SAGE_BENCH_ACEBENCH_STATE"


class Scenario(NamedTuple):
    path: str
    attributes: dict[str, type]
    sha256: dict[Language, str]


SCENARIOS = {
    "MessageApi": Scenario(
        "phone_platform/message.py",
        {"max_capacity": int, "user_list": dict, "inbox": dict, "message_id_counter": int},
        {
            "en": "6c25d00ccd5cae25572a510a4dfbd833c62576b486ff43c588e2015cce35c6c6",
            "zh": "89c4b1be17952612a133d1c47c63938f634951bed8e6afc7901efe2b862b85ca",
        },
    ),
    "ReminderApi": Scenario(
        "phone_platform/reminder.py",
        {"max_capacity": int, "reminder_list": dict, "reminder_id_counter": int},
        {
            "en": "ceaa1209799fc585843130ef0718406857b6f916557be137728840d53abe7aa1",
            "zh": "55a96735fa42d51df64c554426d155c5c6ca768a1e836bf50ee0b671a2619c09",
        },
    ),
    "FoodPlatform": Scenario(
        "phone_platform/food_services.py",
        {"users": dict, "merchant_list": dict, "logged_in_users": list, "orders": list},
        {
            "en": "14eb0b835907bb4068b5dd31da06d68ff3be1bec8a4b4e0ce313f5e736e095ae",
            "zh": "2ca1237f7493fbdc4fe27ca9979a51ba87ab8d425f0eb01b5c14d0737c7065e6",
        },
    ),
    "Travel": Scenario(
        "travel.py",
        {"users": dict, "flights": list, "reservations": list},
        {
            "en": "f9dacd97e579bf0447556c1843c3cf38d5612ab8eb05424d1cc2c33681d4d57e",
            "zh": "c6713fde77116a6d076b5c89f42fd0b220a3fe33a674736f951ef2aece7fe7a0",
        },
    ),
}


def start_state(language: Language) -> StartState:
    """From the JSON file that `SAGE_BENCH_ACEBENCH_STATE` names, else from ACEBench's own files."""
    if path := os.environ.get(VARIABLE):
        return _from_json(Path(path).expanduser(), language)
    return _from_scenarios(supplied_folder("acebench"), cache_dir() / "acebench", language)


@cache
def _from_json(path: Path, language: Language) -> StartState:
    row = next(jsonl_rows(path))
    with row.blamed():
        for name, scenario in SCENARIOS.items():
            for attribute, kind in scenario.attributes.items():
                value = row.value
                for key in (language, name, attribute):
                    value = value.get(key) if isinstance(value, dict) else None
                if not isinstance(value, kind):
                    raise FieldError(
                        f"{language}.{name}.{attribute}", f"expected a value of type {kind.__name__}."
                    )
    return dict(row.value[language])


@cache
def _from_scenarios(supplied: Path | None, cached: Path, language: Language) -> StartState:
    state = {}
    for name, scenario in SCENARIOS.items():
        path = f"model_inference/multi_step/scenarios{language}/{scenario.path}"
        try:
            source = read_text(_scenario_file(path, scenario.sha256[language], supplied, cached))
        except UserError as error:
            raise UserError(
                f"ACEBench's agent categories need the start state of its backends. {error} "
                f"To work offline, set {VARIABLE} to a JSON file of that state."
            ) from error
        state[name] = _literal_attributes(source, name)
    return state


def _scenario_file(path: str, sha256: str, supplied: Path | None, cached: Path) -> Path:
    """Nothing is downloaded for a source that `SAGE_BENCH_DATA` holds, but an earlier download will do."""
    manifest = read_manifest("acebench")
    if supplied is None:
        return fetch_file(upstream_url(manifest.repo, manifest.commit, path), cached / path, sha256)
    exists = (supplied / path).exists()
    if is_intact(found := (supplied if exists else cached) / path, sha256):
        return found
    raise UserError(
        f"{supplied / path} {'does not have the expected SHA-256' if exists else 'is missing'}. Copy it from "
        f"{manifest.repo} at commit {manifest.commit}, or unset SAGE_BENCH_DATA to download it."
    )


def _literal_attributes(source: str, class_name: str) -> dict[str, Any]:
    """What the class's `__init__` assigns to the attributes that we need. The source is parsed, never run."""
    [owner] = (
        node for node in ast.parse(source).body if isinstance(node, ast.ClassDef) and node.name == class_name
    )
    [init] = (node for node in owner.body if isinstance(node, ast.FunctionDef) and node.name == "__init__")
    attributes = {}
    for node in init.body:
        match node:
            case (
                ast.Assign(targets=[ast.Attribute(value=ast.Name(id="self"), attr=name)], value=value)
                | ast.AnnAssign(
                    target=ast.Attribute(value=ast.Name(id="self"), attr=name), value=ast.expr() as value
                )
            ) if name in SCENARIOS[class_name].attributes:
                attributes[name] = ast.literal_eval(value)
    return attributes
