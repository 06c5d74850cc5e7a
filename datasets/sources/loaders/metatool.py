"""MetaTool: which of 199 plugins fits a request, and whether a request needs a tool at all."""

import csv
from pathlib import Path

from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import Call, Challenge
from sage_bench.datasets.sources.building import Builder, read_json
from sage_bench.datasets.sources.download import source_folder
from sage_bench.datasets.tool import Tool


def load(name: str, challenge: Challenge) -> Corpus:
    folder = source_folder(name) / "dataset"
    builder = Builder(name, challenge)
    (_timing if challenge == "timing" else _selection)(builder, folder)
    descriptions = read_json(folder / "plugin_des.json")
    return builder.corpus(Tool(tool_id=tool_id, description=text) for tool_id, text in descriptions.items())


def _selection(builder: Builder, folder: Path) -> None:
    with (folder / "data/all_clean_data.csv").open(encoding="utf-8", newline="") as file:
        for index, row in enumerate(csv.DictReader(file)):
            builder.selection(f"metatool_single_{index}", row["Query"], [row["Tool"]], category="single_tool")
    for index, row in enumerate(read_json(folder / "data/multi_tool_query_golden.json")):
        builder.selection(f"metatool_pair_{index}", row["query"], row["tool"], category="two_tools")


def _timing(builder: Builder, folder: Path) -> None:
    for index, row in enumerate(read_json(folder / "tmp_dataset/Task1.json")):
        sample_id = f"metatool_timing_{index}"
        if row["label"] == "positive":
            builder.timing(sample_id, row["query"], "call", [Call(tool_id=row["tool"])])
        else:
            builder.timing(sample_id, row["query"], "answer")
