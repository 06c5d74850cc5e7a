"""One tool's definition: ours, the original SAGE-Bench's, OpenAI's, Anthropic's or MCP's."""

import logging
from collections import Counter
from typing import Any, get_args

from sage_bench.datasets.readers.fields import Fields, as_names, as_text, read_list, with_metadata
from sage_bench.datasets.readers.rows import FieldError, within
from sage_bench.datasets.readers.tool_lists.unread import outputs_or_warning
from sage_bench.datasets.schemas.dialects import Converter
from sage_bench.datasets.schemas.parameters import fields_of, parameter_of, parameters_from_schema
from sage_bench.datasets.schemas.refusals import SCHEMA_FAULTS, schema_faults
from sage_bench.datasets.schemas.validation import own_schema
from sage_bench.datasets.tool import Effect, Example, JsonType, Parameter, Tool

logger = logging.getLogger(__name__)

TOOL_FIELDS = Fields(
    Tool.model_fields,
    inputs="input_schema parameters",
    outputs="output_schema",
    latency_ms="latency_ms_p50",
)
_PARAMETER_FIELDS = Fields(Parameter.model_fields)
_EXAMPLE_FIELDS = Fields(Example.model_fields)
_JSON_TYPES = get_args(JsonType)


def unwrapped(entry: Any) -> Any:
    """OpenAI's chat form holds the definition under `function`, or under `custom`."""
    holder = "custom" if isinstance(entry, dict) and entry.get("type") == "custom" else "function"
    if isinstance(entry, dict) and isinstance(entry.get(holder), dict):
        return {key: value for key, value in entry.items() if key not in ("type", holder)} | entry[holder]
    return entry


def is_built_in(entry: Any) -> bool:
    """Whether the entry only switches on a provider's own tool, as `{"type": "web_search"}` does."""
    kind = entry.get("type") if isinstance(entry, dict) else None
    if not isinstance(kind, str) or kind in ("function", "custom", *_JSON_TYPES):
        return False
    if any(TOOL_FIELDS.name_of(key) in ("tool_id", "name") for key in unwrapped(entry)):
        return False
    logger.warning("The entry of type %r is skipped: it is a provider's own tool, with no definition.", kind)
    return True


def read_listed_tool(entry: Any) -> Tool:
    """A catalogue's tool, with a note of what a provider would refuse in its schema."""
    tool = read_tool(entry)
    schemas = (value for key, value in unwrapped(entry).items() if TOOL_FIELDS.name_of(key) == "inputs")
    if faults := schema_faults(next(schemas, None)):
        return tool.model_copy(update={"metadata": tool.metadata | {SCHEMA_FAULTS: faults}})
    return tool


def read_tool(entry: Any) -> Tool:
    fields = TOOL_FIELDS.read(unwrapped(entry))
    tool_id = as_text(fields.get("tool_id", fields.get("name")))
    if not tool_id:
        raise FieldError("name", "a tool needs a `name` or a `tool_id`.")
    fields["tool_id"] = tool_id
    if "effect" in fields:
        _read_effect(fields)
    fields.setdefault("effect", _hinted_effect(fields.get("metadata")))
    fields.setdefault("own_schema", own_schema(fields.get("inputs")))
    fields["inputs"] = _parameters(fields, "inputs")
    fields["outputs"] = outputs_or_warning(tool_id, lambda: _parameters(fields, "outputs"))
    if not fields.get("description") and "tool_id" not in entry:
        fields["description"] = title_in(fields.get("metadata"))
    fields["capabilities"] = as_names(fields.get("capabilities", []))
    fields["invoke_examples"] = read_list(fields, "invoke_examples", _example)
    return Tool.model_validate(fields)


def title_in(metadata: Any) -> str:
    """MCP's name for people, which an older server gives among its annotations."""
    owners = (metadata, metadata.get("annotations")) if isinstance(metadata, dict) else ()
    titles = (owner.get("title") for owner in owners if isinstance(owner, dict))
    return next((title for title in titles if isinstance(title, str) and title), "")


def _read_effect(fields: dict[str, Any]) -> None:
    """Older files may use the word for something else, which stays in the metadata."""
    given = fields.pop("effect")
    if (word := str(given).strip().lower()) in get_args(Effect):
        fields["effect"] = word
    else:
        fields["metadata"] = with_metadata(fields.get("metadata", {}), {"effect": given})


def _hinted_effect(metadata: Any) -> Effect:
    hints = metadata.get("annotations") if isinstance(metadata, dict) else None
    return "read" if isinstance(hints, dict) and hints.get("readOnlyHint") is True else "write"


def _example(entry: Any) -> Example:
    return Example.model_validate(_EXAMPLE_FIELDS.read(entry))


def _parameters(fields: dict[str, Any], side: str) -> list[Parameter]:
    if isinstance(schema := fields.get(side), dict):
        with within(side):
            if side == "outputs" and isinstance(schema.get("type"), str):
                return fields_of(schema, Converter(schema))
            return parameters_from_schema(schema)
    parameters = read_list(fields, side, _parameter)
    if len({parameter.name for parameter in parameters}) < len(parameters):
        name = Counter(parameter.name for parameter in parameters).most_common(1)[0][0]
        raise FieldError(side, f"the name {name!r} occurs twice.")
    return parameters


def _parameter(entry: Any) -> Parameter:
    fields = _PARAMETER_FIELDS.read(entry)
    if "items" in fields or "properties" in fields:
        # A bad type word inside must fail now, before any model is called.
        Converter({}).plain({key: fields[key] for key in ("items", "properties") if key in fields})
    if fields.get("type", "string") not in _JSON_TYPES:
        with within("type"):
            plain = Converter({}).plain({"type": fields.pop("type")})
        implied = parameter_of("value", plain, True, Converter({}))
        fields = implied.model_dump(exclude_defaults=True, exclude={"name"}) | fields
    return Parameter.model_validate(fields)
