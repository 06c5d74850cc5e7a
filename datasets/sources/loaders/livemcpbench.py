"""LiveMCPBench: everyday tasks that people wrote for 70 real MCP servers."""

from collections import defaultdict
from collections.abc import Iterator

from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import Challenge, Need
from sage_bench.datasets.schemas.parameters import parameters_from_schema
from sage_bench.datasets.sources.building import Builder, Json, read_json, server_tool
from sage_bench.datasets.sources.download import source_folder
from sage_bench.datasets.tool import Tool


def load(name: str, challenge: Challenge) -> Corpus:
    folder = source_folder(name)
    builder = Builder(name, challenge)
    pool = list(_tools(read_json(folder / "tools/LiveMCPTool/tools.json")))
    # The gold names no server, so a tool of that name on any server will do.
    namesakes: dict[str, Need] = defaultdict(list)
    for tool_id in sorted(tool.tool_id for tool in pool):
        namesakes[tool_id.partition("::")[2]].append(tool_id)
    for task in read_json(folder / "annotated_data/all_annotations.json"):
        numbered = task["Annotator Metadata"]["Tools"].strip().splitlines()
        needs = [namesakes[line.partition(".")[2].strip()] for line in numbered]
        if all(needs):
            sample_id = f"livemcpbench_{task['task_id']}"
            builder.selection(sample_id, task["Question"], needs, category=task["category"])
        else:
            builder.leave_out("a gold tool is not in the catalogue")
    return builder.corpus(pool)


def _tools(servers: list[Json]) -> Iterator[Tool]:
    for server in servers:
        ((server_id, listing),) = server["tools"].items()
        for entry in listing["tools"]:
            yield server_tool(
                server_id,
                entry["name"],
                entry["description"] or "",
                entry["inputSchema"],
                category=server["category"],
                outputs=parameters_from_schema(entry.get("outputSchema") or {}, lenient=True),
                effect="read" if (entry["annotations"] or {}).get("readOnlyHint") else "write",
            )
