"""When2Call: call a tool, ask for a missing value, or decline."""

import json

from sage_bench.datasets.corpus import Corpus
from sage_bench.datasets.records import Action, Call, Challenge
from sage_bench.datasets.sources.building import Builder, read_lines
from sage_bench.datasets.sources.download import source_folder

FILE = "data/test/when2call_test_llm_judge.jsonl"
_ACTIONS: dict[str, Action] = {"tool_call": "call", "request_for_info": "ask", "cannot_answer": "decline"}


def load(name: str, challenge: Challenge) -> Corpus:
    builder = Builder(name, challenge)
    for row in read_lines(source_folder(name) / FILE):
        action = _ACTIONS[row["correct_answer"]]
        builder.timing(
            f"when2call_{row['uuid']}",
            row["question"],
            action,
            [Call(tool_id=json.loads(row["target_tool"])["name"])] if action == "call" else [],
            tools=[builder.tool(json.loads(text)) for text in row["tools"]],
            metadata={"bfcl_id": row["source_id"]},
        )
    return builder.corpus([])
