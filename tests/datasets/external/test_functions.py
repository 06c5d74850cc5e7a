"""The benchmarks' definitions, as a provider is given them."""

import json
import re

from sage_bench.datasets.external.acebench.dataset import CATEGORIES, entries
from sage_bench.datasets.external.functions import as_tools
from sage_bench.datasets.schemas.parameters import input_schema


def test_each_limit_is_stated_once_at_every_depth():
    fields = {
        "count": {"type": "integer", "description": "How many.", "minimum": 1, "exclusiveMaximum": 9},
        "codes": {"type": "array", "maxItems": 3, "items": {"type": "string", "pattern": "^K"}},
        "size": {"anyOf": [{"type": "string", "maxLength": 2}, {"type": "integer"}]},
        "page": {"type": "object", "properties": {"maximum": {"type": "integer", "maximum": 5}}},
    }
    [tool] = as_tools([{"name": "f", "parameters": {"type": "object", "properties": fields}}])
    offered = input_schema(tool)
    assert offered["properties"]["count"]["description"] == "How many. (minimum: 1; exclusiveMaximum: 9)"
    for limit in ("maxItems: 3", "pattern: ^K", "maxLength: 2", "maximum: 5"):
        assert json.dumps(offered).count(limit) == 1


def test_no_acebench_parameter_repeats_a_limit(public_data):
    stated = 0
    for category in CATEGORIES:
        for entry in list(entries(category, "en").values())[:15]:
            for tool in as_tools(entry.function):
                for field in input_schema(tool)["properties"].values():
                    limits = re.findall(r"(?:\(|; )(pattern|minimum|maximum): ", field.get("description", ""))
                    assert len(limits) == len(set(limits)), entry.id
                    stated += len(limits)
    assert stated > 20
