"""`search_tools`: the one tool through which an agent finds all the others."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from inspect_ai.tool import Tool as InspectTool
from inspect_ai.tool import ToolDef, tool

from sage_bench.datasets.bundled import bundled_catalog
from sage_bench.datasets.catalog import Catalog, load_catalog
from sage_bench.datasets.tool import Parameter, Tool
from sage_bench.datasets.worlds.episode import SEARCH_NAME
from sage_bench.solvers import prompts
from sage_bench.solvers.agents.toolbox import Toolbox
from sage_bench.solvers.retrievers import choose_retriever

_QUERY = Parameter(name="query", description="What needs to be done, in a few words.")

SEARCH_TOOL = Tool(tool_id=SEARCH_NAME, description=prompts.SEARCH_TOOLS, inputs=[_QUERY])


def search_result(tools: Iterable[Tool]) -> str:
    return json.dumps([prompts.tool_definition(found) for found in tools], ensure_ascii=False)


def found_tools(tools: Sequence[Tool], toolbox: Toolbox) -> str:
    """Native tools come with their definitions, so the result only names them."""
    toolbox.add(tools)
    if not toolbox.offers_natively:
        return search_result(tools)
    return json.dumps({"now_on_offer": [toolbox.as_offered(each).tool_id for each in tools]})


@tool
def search_tools(
    catalog: Catalog | str | None = None, retriever: str | Mapping[str, Any] = "bm25", k: int = 5
) -> InspectTool:
    """An Inspect tool that returns the names, descriptions and schemas of the `k` best tools, as JSON.

    Args:
        catalog: A catalogue or its path; the bundled one by default.
        retriever: A retriever's name, or a mapping of `name` and options.
        k: How many tools a search returns.
    """
    if not isinstance(catalog, Catalog):
        catalog = bundled_catalog() if catalog is None else load_catalog(catalog)
    index = choose_retriever(retriever).index(catalog)

    async def execute(query: str) -> str:
        return search_result(index.catalog[hit.tool_id] for hit in index.search(query, k))

    parameters = {_QUERY.name: _QUERY.description}
    return ToolDef(execute, SEARCH_TOOL.tool_id, SEARCH_TOOL.description, parameters).as_tool()
