"""How tools connect: an output feeds an input of the same name and type."""

from sage_bench.datasets.tool import Parameter, Tool

Value = tuple[str, str]


def gives(tool: Tool) -> set[Value]:
    return set(map(typed_name, tool.outputs))


def takes(tool: Tool) -> set[Value]:
    return set(map(typed_name, tool.inputs))


def needs(tool: Tool) -> set[Value]:
    return {typed_name(parameter) for parameter in tool.inputs if parameter.required}


def needed_ids(tool: Tool) -> set[Value]:
    return {typed_name(p) for p in tool.inputs if p.required and p.is_handle}


def open_ids(workflow: list[Tool]) -> set[Value]:
    """The ids that no earlier step supplies, and that a request would have to state."""
    supplied: set[Value] = set()
    missing: set[Value] = set()
    for tool in workflow:
        missing |= needed_ids(tool) - supplied
        supplied |= gives(tool)
    return missing


def originates(tool: Tool) -> set[Value]:
    """What it gives without first needing it. A tool that only passes an id on is no source of that id."""
    return gives(tool) - needs(tool)


def typed_name(parameter: Parameter) -> Value:
    return parameter.name, parameter.type
