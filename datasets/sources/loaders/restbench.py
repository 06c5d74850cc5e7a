"""RestBench: requests that people wrote for the real APIs of TMDB and Spotify."""

from pathlib import Path

from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.readers.rows import Row
from sage_bench.datasets.readers.tool_lists.openapi import openapi_tools
from sage_bench.datasets.records import Call, Challenge
from sage_bench.datasets.sources.building import Builder, Json, read_json
from sage_bench.datasets.sources.download import source_folder
from sage_bench.datasets.sources.plans import plan_steps
from sage_bench.datasets.tool import Tool

SERVICES = ("tmdb", "spotify")


def load(name: str, challenge: Challenge) -> Corpus:
    folder = source_folder(name)
    builder = Builder(name, challenge)
    pool: list[Tool] = []
    for service in SERVICES:
        tools = _tools(folder / f"specs/{service}_oas.json", service)
        pool += tools
        ids = {(tool.metadata["method"], tool.metadata["path"]): tool.tool_id for tool in tools}
        fields = {"candidate_tools": list(ids.values()), "category": service}
        for index, row in enumerate(read_json(folder / f"datasets/{service}.json")):
            sample_id = f"restbench_{service}_{index}"
            gold = [ids.get(tuple(step.split()), "") for step in row["solution"]]
            if not all(gold):
                builder.leave_out("a gold tool is not in the catalogue")
            elif challenge == "tool_selection":
                builder.selection(sample_id, row["query"], gold, **fields)
            else:
                calls = [Call(tool_id=tool_id) for tool_id in gold]
                chain = plan_steps(calls, lambda earlier, later: later == earlier + 1)
                builder.planning(sample_id, row["query"], chain, **fields)
    return builder.corpus(pool)


def _tools(path: Path, service: str) -> list[Tool]:
    document = read_json(path)
    if service == "tmdb":
        _drop_nameless_output(document)
    return [
        tool.model_copy(update={"family": service})
        for _, tool in openapi_tools(Row(path, document, locate=lambda _: 1))
    ]


def _drop_nameless_output(document: Json) -> None:
    """Otherwise every run would warn of a fault that its user cannot mend."""
    response = document["paths"]["/trending/{media_type}/{time_window}"]["get"]["responses"]["200"]
    del response["content"]["application/json"]["schema"]["properties"][""]
