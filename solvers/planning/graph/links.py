"""Which of a problem's candidates can feed which."""

from collections.abc import Sequence

import numpy as np

from sage_bench.datasets.text import split_identifiers, words
from sage_bench.datasets.tool import Tool
from sage_bench.datasets.worlds.links import gives, originates, typed_name
from sage_bench.solvers.planning.graph.values import StatedValues, kind_of

_FINDING = frozenset({"find", "search", "look", "lookup", "get", "list", "query", "retrieve", "fetch"})
_MAKING = frozenset({"create", "add", "new", "register", "make", "draft"})


def finds(tool: Tool) -> bool:
    """Whether its name says that it finds what exists, which requests seldom trouble to ask for."""
    return not _FINDING.isdisjoint(words(split_identifiers(f"{tool.tool_id} {tool.name}")))


def makes(tool: Tool) -> bool:
    return not _MAKING.isdisjoint(words(split_identifiers(f"{tool.tool_id} {tool.name}")))


class Links:
    """Matrices of tools by the inputs of all the tools. No tool feeds itself."""

    def __init__(self, tools: Sequence[Tool], stated: StatedValues) -> None:
        owners = [at for at, tool in enumerate(tools) for _ in tool.inputs]
        inputs = [parameter for tool in tools for parameter in tool.inputs]
        names = list(map(typed_name, inputs))
        self.required = np.array([parameter.required for parameter in inputs], dtype=bool)
        self.kind = np.array([kind_of(parameter) or "other" for parameter in inputs], dtype=str)
        self.status = np.array(list(map(stated.status, inputs)), dtype=str)
        self.common = np.array([parameter.name in stated.looks.common for parameter in inputs], dtype=bool)
        self.owns = np.arange(len(tools))[:, None] == np.array(owners, dtype=int)

        def supplies(values: list[set[tuple[str, str]]]) -> np.ndarray:
            found = np.array([[name in each for name in names] for each in values], dtype=bool)
            return np.asarray(found & ~self.owns)

        self.gives = supplies(list(map(gives, tools)))
        self.originates = supplies(list(map(originates, tools)))

    def between(self, supply: np.ndarray, inputs: np.ndarray | bool = True) -> np.ndarray:
        """Whether the tool of a row supplies one of these inputs of the tool of a column."""
        return np.asarray((supply & inputs).astype(np.float32) @ self.owns.T > 0)
