"""What a version offers by name, in a form that can be written down and compared with a later one's."""

import dataclasses
import inspect
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click
from pydantic import BaseModel

Parameters = list[str]
"""As in a signature, with `name=` for one that has a default."""

Names = dict[str, Parameters | None]


def write_groups(path: Path, groups: dict[str, Names]) -> None:
    lines = []
    for group, names in sorted(groups.items()):
        lines.append(group)
        for name, parameters in sorted(names.items()):
            lines.append(f"  {name}" if parameters is None else f"  {name}({', '.join(parameters)})")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def read_groups(path: Path) -> dict[str, Names]:
    groups: dict[str, Names] = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if not line.startswith(" "):
            names = groups[line] = {}
            continue
        name, is_callable, listed = line.strip().removesuffix(")").partition("(")
        names[name] = listed.replace(",", " ").split() if is_callable else None
    return groups


def parameters_of(thing: Any) -> Parameters | None:
    if inspect.isclass(thing) and issubclass(thing, BaseModel):
        return ["*", *(name + "=" * (not field.is_required()) for name, field in thing.model_fields.items())]
    try:
        signature = inspect.signature(thing)
    except (TypeError, ValueError):
        return None
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else ...)
        for each in signature.parameters.values()
    ]
    return str(inspect.Signature(bare))[1:-1].replace("=Ellipsis", "=").replace(",", " ").split()


def fields_of(owner: Any) -> set[str]:
    """Without a default, a field is no attribute of its class."""
    if dataclasses.is_dataclass(owner):
        return {field.name for field in dataclasses.fields(owner)}
    return set(owner.model_fields) if inspect.isclass(owner) and issubclass(owner, BaseModel) else set()


def breaks(released: Names, current: Names) -> Iterator[str]:
    for name, before in released.items():
        if name not in current:
            yield f"{name} is gone"
        elif before is not None:
            now = current[name]
            faults = ["it cannot be called"] if now is None else _call_breaks(before, now)
            yield from (f"{name}: {fault}" for fault in faults)


def _call_breaks(before: Parameters, now: Parameters) -> Iterator[str]:
    if _positional(now)[: len(_positional(before))] != _positional(before):
        yield f"the order was {_positional(before)}, and is {_positional(now)}"
    for each in before:
        if each not in ("*", "/") and _bare(each) not in map(_bare, now):
            yield f"{each.removesuffix('=')} is gone"
    for each in now:
        if each[0] != "*" and not each.endswith("=") and each not in before:
            yield f"{each} is now required"


def _bare(parameter: str) -> str:
    """Callers never spell the names of `*args` and `**options`."""
    if parameter.startswith("**"):
        return "**"
    return "*args" if parameter.startswith("*") and parameter != "*" else parameter.removesuffix("=")


def _positional(parameters: Parameters) -> list[str]:
    end = next((place for place, each in enumerate(parameters) if each[0] == "*"), None)
    return [_bare(each) for each in parameters[:end] if each != "/"]


def interface() -> dict[str, Names]:
    """What users name in commands and files. In a new process, the registry is as Inspect would find it."""
    groups = _registered()

    from sage_bench.analysis.experiment import bundled_experiments
    from sage_bench.analysis.studies import study_names
    from sage_bench.cli import main
    from sage_bench.datasets.sources.registry import SOURCES
    from sage_bench.solvers.registry import METHODS
    from sage_bench.solvers.remedies.registry import WRAPPERS
    from sage_bench.solvers.retrieval.registry import RETRIEVERS
    from sage_bench.training.recipe import recipe_names

    choices: dict[str, Any] = {f"{challenge} methods": methods for challenge, methods in METHODS.items()}
    choices |= {"retrievers": RETRIEVERS, "wrappers": WRAPPERS}
    for group, methods in choices.items():
        groups[group] = {name: parameters_of(method) for name, method in methods.items()}
    return groups | {
        "commands": dict(_commands("sage-bench", main)),
        "experiments": dict.fromkeys([*bundled_experiments(), *study_names()]),
        "recipes": dict.fromkeys(recipe_names()),
        "sources": dict.fromkeys(SOURCES),
    }


def _registered() -> dict[str, Names]:
    # Nothing public lists Inspect's registry.
    from inspect_ai._util.registry import registry_find, registry_info

    import sage_bench._registry  # noqa: F401

    groups: dict[str, Names] = {}
    found: list[Any] = registry_find(lambda info: info.name.startswith("sage_bench/"))
    for each in found:
        info = registry_info(each)
        groups.setdefault(f"{info.type}s", {})[info.name] = parameters_of(each)
    return groups


def _commands(name: str, command: click.Command) -> Iterator[tuple[str, Parameters | None]]:
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    options = [each for each in command.params if isinstance(each, click.Option)]
    yield name, [*_spellings(arguments), "*", *_spellings(options)]
    for each in command.params:
        if isinstance(each.type, click.Choice):
            yield from ((f"{name} {each.opts[0]}={choice}", None) for choice in each.type.choices)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for word in command.list_commands(context):
            if inner := command.get_command(context, word):
                yield from _commands(f"{name} {word}", inner)


def _spellings(parameters: Iterable[click.Parameter]) -> Parameters:
    return [
        word + "=" * (not each.required) for each in parameters for word in each.opts + each.secondary_opts
    ]
