"""The views of a tool that `router` indexes."""

from sage_bench.datasets.text import split_identifiers
from sage_bench.datasets.tool import Tool

# Long parameter lists drown the description, and cost most of the encoding time.
_PARAMETER_CHARACTERS = 400


def summary(tool: Tool) -> str:
    """The name in plain words, the description, the capabilities and the category."""
    parts = [_plain(tool.name or tool.tool_id), tool.description.strip(), ", ".join(tool.capabilities)]
    return ". ".join(part.rstrip(".") for part in (*parts, _plain(tool.category)) if part)


def parameters(tool: Tool) -> str:
    """The names, descriptions and allowed values of the inputs and outputs."""
    return "; ".join(
        " ".join(filter(None, [_plain(each.name), each.description.strip(), *map(str, each.enum or ())]))
        for each in (*tool.inputs, *tool.outputs)
    )


def details(tool: Tool) -> str:
    """The summary, and the start of the parameters."""
    return ". ".join(filter(None, [summary(tool), parameters(tool)[:_PARAMETER_CHARACTERS]]))


def own_examples(tool: Tool) -> list[str]:
    return [example.instruction for example in tool.invoke_examples if example.instruction]


def _plain(identifier: str) -> str:
    return " ".join(split_identifiers(identifier).replace(".", " ").replace("/", " ").split())
