"""ToolBench: StableToolBench's solvable test queries, over the APIs that they list."""

from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import Challenge
from sage_bench.datasets.schemas.parameters import parameters_from_schema
from sage_bench.datasets.sources.building import Builder, Json, read_json
from sage_bench.datasets.sources.download import source_folder
from sage_bench.datasets.tool import Tool

CATEGORIES = ("G1_category", "G1_tool", "G2_category", "G3_instruction")


def load(name: str, challenge: Challenge) -> Corpus:
    folder = source_folder(name) / "solvable_queries/test_instruction"
    builder = Builder(name, challenge)
    apis: dict[str, Json] = {}
    for category in CATEGORIES:
        for row in read_json(folder / f"{category}.json"):
            offered = [_tool_id(api["tool_name"], api["api_name"]) for api in row["api_list"]]
            for tool_id, api in zip(offered, row["api_list"], strict=True):
                apis.setdefault(tool_id, api)
            builder.selection(
                f"toolbench_{row['query_id']}",
                row["query"],
                [_tool_id(*names) for names in row["relevant APIs"]],
                candidate_tools=offered,
                category=category,
            )
    return builder.corpus(_tool(tool_id, api) for tool_id, api in apis.items())


def _tool_id(tool_name: str, api_name: str) -> str:
    return f"{tool_name.strip()}/{api_name.strip()}"


def _tool(tool_id: str, api: Json) -> Tool:
    # Upstream's `default` is mostly an example, so it is not carried over.
    schema = {
        "properties": {
            item["name"]: {"type": item["type"], "description": item["description"]}
            for item in api["required_parameters"] + api["optional_parameters"]
        },
        "required": [item["name"] for item in api["required_parameters"]],
    }
    return Tool(
        tool_id=tool_id,
        name=f"{api['tool_name'].strip()} {api['api_name'].strip()}",
        category=api["category_name"],
        family=api["tool_name"].strip(),
        description=api["api_description"].strip(),
        inputs=parameters_from_schema(schema, lenient=True),
    )
