"""What a tool's definition costs to send."""

import json
import math

from sage_bench.datasets.schemas.parameters import input_schema
from sage_bench.datasets.tool import Tool

BYTES_PER_TOKEN = 4


def definition_tokens(tool: Tool) -> int:
    """An estimate from the length of its JSON. Providers' tokenisers differ, and most need the network."""
    definition = {"name": tool.tool_id, "description": tool.description, "parameters": input_schema(tool)}
    return math.ceil(len(json.dumps(definition, ensure_ascii=False).encode()) / BYTES_PER_TOKEN)
