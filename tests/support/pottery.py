"""A small typed catalogue, and a writer of data folders over it."""

import json
from pathlib import Path

from sage_bench.datasets.catalog import Catalog
from sage_bench.datasets.readers.files import write_jsonl
from sage_bench.datasets.tool import Parameter, Tool


def _tool(tool_id, description, inputs, outputs):
    inputs, outputs = (
        [Parameter(name=p) if isinstance(p, str) else p for p in ps] for ps in (inputs, outputs)
    )
    family = tool_id.partition("_")[0]
    return Tool(
        tool_id=tool_id,
        family=family,
        description=description,
        inputs=inputs,
        outputs=outputs,
        latency_ms=100,
        effect="read" if tool_id.endswith(("_find", "_stock", "_track", "_get")) else "write",
    )


_HOURS = Parameter(name="hours", type="integer", required=False, default=8)
_NOTE = Parameter(name="note", format="text")

CATALOG = Catalog(
    [
        _tool("kiln_find", "Find a free kiln at a studio.", ["studio"], ["kiln_id"]),
        _tool("kiln_reserve", "Reserve a kiln for a firing.", ["kiln_id", _HOURS], ["firing_id"]),
        _tool("kiln_release", "Give up a reserved kiln.", ["kiln_id"], ["status"]),
        _tool("glaze_stock", "Count the jars left of a glaze.", ["glaze"], ["jars"]),
        _tool("glaze_order", "Order more jars of a glaze.", ["glaze"], ["delivery_id"]),
        _tool("parcel_track", "Track a parcel on its way.", ["parcel_id"], ["place"]),
        _tool("parcel_cancel", "Cancel a parcel before dispatch.", ["parcel_id"], ["status"]),
        _tool("tide_get", "Tide times for a port.", ["port"], ["high_water"]),
        _tool("notice_post", "Post a notice about a firing on the board.", ["firing_id", _NOTE], ["status"]),
    ]
)

SELECTION = {
    "sample_id": "selection",
    "instruction": "Where has my parcel P-1182 got to?",
    "ground_truth": {
        "top_k": ["parcel_track"],
        "calls": [{"tool_id": "parcel_track", "arguments": {"parcel_id": "P-1182"}}],
    },
}
NEEDS_TOOL = {
    "sample_id": "needs_tool",
    "instruction": "When is high water at Brest today?",
    "ground_truth": {
        "should_call_tool": True,
        "action": "call",
        "calls": [{"tool_id": "tide_get", "arguments": {"port": "Brest"}}],
    },
}
NEEDS_NONE = {
    "sample_id": "needs_none",
    "instruction": "Explain why the sea has tides.",
    "ground_truth": {"should_call_tool": False, "action": "answer"},
}
PLAN = {
    "sample_id": "plan",
    "instruction": "Find a free kiln at Northgate, reserve it for a firing, and count the jars of celadon.",
    "candidate_tools": CATALOG.ids,
    "ground_truth": {
        "plan_steps": [
            {"step_id": 1, "tool_id": "kiln_find", "arguments": {"studio": "Northgate"}, "depends_on": []},
            {
                "step_id": 2,
                "tool_id": "kiln_reserve",
                "arguments": {"kiln_id": "$1.kiln_id"},
                "depends_on": [1],
            },
            {"step_id": 3, "tool_id": "glaze_stock", "arguments": {"glaze": "celadon"}, "depends_on": []},
        ]
    },
}


def write_source(folder, catalog=CATALOG, **rows_by_challenge):
    """A folder that serves as `source`."""
    write_jsonl(folder / "tools.jsonl", catalog)
    for challenge, rows in rows_by_challenge.items():
        (folder / f"{challenge}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(folder)


def reword(source, challenge, **texts):
    path = Path(source, "reworded", f"{challenge}.jsonl")
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps({"sample_id": i, "instruction": t}) + "\n" for i, t in texts.items()))
    return path
