"""Leaves out the tools and inputs that an agent is not shown."""

import logging
from collections.abc import Sequence
from fnmatch import fnmatchcase

from sage_bench.datasets.readers.tool_lists.merging import ServerTools, original_id, prefixed_id, server_of
from sage_bench.datasets.tool import Tool
from sage_bench.errors import UserError

logger = logging.getLogger(__name__)

HIDDEN_INPUTS = "hidden_inputs"
"""The key in a tool's metadata that names the inputs which were taken out."""


def filtered(
    servers: Sequence[ServerTools], include: Sequence[str] = (), exclude: Sequence[str] = ()
) -> list[ServerTools]:
    """A pattern such as `git_*` is matched against a tool's id, with and without its server as prefix."""
    used: set[str] = set()

    def is_kept(server: ServerTools, tool: Tool) -> bool:
        own = original_id(tool)
        names = (tool.tool_id, own, prefixed_id(server_of(tool) or server.name, own))
        matching = {p for p in (*include, *exclude) if any(fnmatchcase(name, p) for name in names)}
        used.update(matching)
        return matching.isdisjoint(exclude) and not (include and matching.isdisjoint(include))

    kept = [each._replace(tools=[tool for tool in each.tools if is_kept(each, tool)]) for each in servers]
    if idle := [pattern for pattern in include if pattern not in used]:
        raise UserError(f"No tool matches --include {idle[0]!r}.")
    for pattern in exclude:
        if pattern not in used:
            logger.warning("No tool matches --exclude %r.", pattern)
    return kept


def without_inputs(tools: Sequence[Tool], patterns: Sequence[str]) -> list[Tool]:
    """Letter case makes no difference, as in an HTTP header."""
    used: set[str] = set()

    def trimmed(tool: Tool) -> Tool:
        hidden = []
        for parameter in tool.inputs:
            if matching := [p for p in patterns if fnmatchcase(parameter.name.lower(), p.lower())]:
                used.update(matching)
                hidden.append(parameter.name)
        if not hidden:
            return tool
        inputs = [parameter for parameter in tool.inputs if parameter.name not in hidden]
        metadata = tool.metadata | {HIDDEN_INPUTS: [*tool.metadata.get(HIDDEN_INPUTS, ()), *hidden]}
        return tool.model_copy(update={"inputs": inputs, "metadata": metadata})

    kept = list(map(trimmed, tools))
    for pattern in patterns:
        if pattern not in used:
            logger.warning("No input matches --hide-input %r.", pattern)
    return kept
