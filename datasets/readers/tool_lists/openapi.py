"""Each operation of an OpenAPI 3 document as a tool."""

import re
from collections.abc import Iterator
from typing import Any

from sage_bench.datasets.readers.fields import as_text, read_list
from sage_bench.datasets.readers.rows import FieldError, Row, within
from sage_bench.datasets.readers.tool_lists.unread import outputs_or_warning
from sage_bench.datasets.schemas.dialects import Converter
from sage_bench.datasets.schemas.parameters import fields_of, parameter_of
from sage_bench.datasets.tool import Parameter, Tool

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_SAFE_METHODS = ("get", "head", "options", "trace", "query")
_IGNORED_HEADERS = ("accept", "content-type", "authorization")  # The specification says to ignore these.


def openapi_tools(document: Row) -> Iterator[tuple[Row, Tool]]:
    version = str(document.value.get("openapi", document.value.get("swagger")))
    if not version.startswith("3"):
        raise document.error(
            FieldError("openapi", f"version {version} is not read. Convert it to OpenAPI 3.")
        )
    api = _Api(document.value)
    operations = list(api.operations(document))
    taken = {str(operation.get("operationId")) for *_, operation in operations}
    for row, path, method, item, operation in operations:
        tool_id = as_text(operation.get("operationId")) or _made_up_id(method, path, taken)
        with row.blamed(f"tool {tool_id!r}"):
            tool = api.tool(tool_id, path, method, item, operation)
        yield row, tool


def _made_up_id(method: str, path: str, taken: set[str]) -> str:
    stem = "_".join([method, *re.findall(r"\w+", path)])
    tool_id, number = stem, 1
    while tool_id in taken:
        number += 1
        tool_id = f"{stem}_{number}"
    taken.add(tool_id)
    return tool_id


class _Api:
    def __init__(self, document: dict[str, Any]) -> None:
        self._converter = Converter(document)
        self._shared_fields: dict[tuple[str, str], list[Parameter]] = {}

    def operations(self, document: Row) -> Iterator[tuple[Row, str, str, dict[str, Any], dict[str, Any]]]:
        with document.blamed():
            paths = self._object(document.value.get("paths"), "paths")
        for path in (path for path in paths if not path.startswith("x-")):
            row = document.child("paths").child(path) if path in document.value["paths"] else document
            with row.blamed():
                item = self._object(paths[path], path)
                operations = {
                    name: self._object(item[name], name) for name in item if name.lower() in _METHODS
                }
            for name, operation in operations.items():
                yield row.child(name) if item is row.value else row, path, name.lower(), item, operation

    def tool(
        self, tool_id: str, path: str, method: str, item: dict[str, Any], operation: dict[str, Any]
    ) -> Tool:
        texts = [operation.get(key) for key in ("summary", "description")]
        if not any(texts):
            texts = [item.get(key) for key in ("summary", "description")]
        tags = read_list(operation, "tags", str) if operation.get("tags") else []
        kept = {
            key: operation[key] for key in operation if key in ("tags", "deprecated") or key.startswith("x-")
        }
        return Tool(
            tool_id=tool_id,
            name=tool_id,
            category=tags[0] if tags else "",
            description="\n".join(dict.fromkeys(str(text).strip() for text in texts if text)),
            inputs=_with_distinct_names([*self._parameters(item, operation), *self._body(operation)]),
            outputs=outputs_or_warning(tool_id, lambda: self._outputs(operation)),
            metadata={"method": method.upper(), "path": path, **kept},
            effect="read" if method in _SAFE_METHODS else "write",
        )

    def _object(self, node: Any, field: str) -> dict[str, Any]:
        node = self._converter.follow(node, field) or {}
        if not isinstance(node, dict):
            raise FieldError(field, f"expected an object; got {node!r:.80}.")
        return node

    def _parameters(self, item: dict[str, Any], operation: dict[str, Any]) -> list[Parameter]:
        """An operation's parameter replaces its path's of the same name and place."""
        found = {
            (parameter.name, parameter.metadata["in"]): parameter
            for owner in (item, operation)
            if owner.get("parameters")
            for parameter in read_list(owner, "parameters", self._parameter)
        }
        return [
            parameter
            for (name, place), parameter in found.items()
            if not (place == "header" and name.lower() in _IGNORED_HEADERS)
        ]

    def _parameter(self, node: Any) -> Parameter:
        node = self._object(node, "")
        name, place = as_text(node.get("name")), str(node.get("in", "query")).lower()
        if not isinstance(name, str):
            raise FieldError("name", "a parameter needs a name.")
        schema = node.get("schema") or self._content_schema(node) or node.get("type")
        parameter = parameter_of(
            name, schema, place == "path" or node.get("required") or False, self._converter
        )
        return _placed(parameter, place, node.get("description"))

    def _body(self, operation: dict[str, Any]) -> list[Parameter]:
        body = self._object(operation.get("requestBody"), "requestBody")
        if not body.get("content"):
            return []
        with within("requestBody"):
            schema = self._content_schema(body)
            if self._converter.flatten(schema, "").get("properties"):
                fields = self._fields(schema, "body")
                return [_placed(field, "body") for field in fields if not field.metadata.get("readOnly")]
            whole = parameter_of("body", schema, body.get("required") or False, self._converter)
        return [_placed(whole, "body", body.get("description"))]

    def _outputs(self, operation: dict[str, Any]) -> list[Parameter]:
        """The fields of the first successful response that has a schema."""
        responses = self._object(operation.get("responses"), "responses")
        for status in sorted(status for status in responses if status.startswith("2")):
            with within(f"responses.{status}"):
                if schema := self._content_schema(self._object(responses[status], "")):
                    fields = self._fields(schema, "result")
                    return [field for field in fields if not field.metadata.get("writeOnly")]
        return []

    def _content_schema(self, owner: dict[str, Any]) -> Any:
        content = self._object(owner.get("content"), "content")
        json_first = sorted(content, key=lambda media_type: "json" not in media_type)
        schemas = (self._object(content[media_type], "content").get("schema") for media_type in json_first)
        return next(filter(None, schemas), None)

    def _fields(self, schema: Any, name: str) -> list[Parameter]:
        """Many operations share a few large schemas, so each is written out once."""
        if not (isinstance(schema, dict) and list(schema) == ["$ref"]):
            return fields_of(schema, self._converter, name)
        key = (str(schema["$ref"]), name)
        if key not in self._shared_fields:
            self._shared_fields[key] = fields_of(schema, self._converter, name)
        return self._shared_fields[key]


def _placed(parameter: Parameter, place: str, description: Any = None) -> Parameter:
    text = str(description or parameter.description).strip()
    return parameter.model_copy(update={"description": text, "metadata": {**parameter.metadata, "in": place}})


def _with_distinct_names(parameters: list[Parameter]) -> list[Parameter]:
    """A body's `id` beside a path's `id` becomes `body_id`."""
    named: dict[str, Parameter] = {}
    for parameter in parameters:
        name = parameter.name
        while name in named:
            name = f"{parameter.metadata['in']}_{name}"
        named[name] = parameter if name == parameter.name else parameter.model_copy(update={"name": name})
    return list(named.values())
