"""Each operation of an OpenAPI 3 or Swagger 2 document as a tool."""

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
_NOT_SCHEMA = ("name", "in", "required", "description")
_IGNORED_HEADERS = ("accept", "content-type", "authorization")  # The specification says to ignore these.


def openapi_tools(document: Row) -> Iterator[tuple[Row, Tool]]:
    version = str(document.value.get("openapi", document.value.get("swagger")))
    if not version.startswith(("2", "3")):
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
        self._converter = Converter(document, omitted="readOnly")
        self._output_converter = Converter(document, omitted="writeOnly")
        self._shared_fields: dict[tuple[str, str], list[Parameter]] = {}

    def operations(self, document: Row) -> Iterator[tuple[Row, str, str, dict[str, Any], dict[str, Any]]]:
        with document.blamed():
            paths = self._object(document.value.get("paths"), "paths")
        for path in (path for path in paths if not path.startswith("x-")):
            row = document.child("paths").child(path) if path in document.value["paths"] else document
            with row.blamed():
                item = self._path_item(paths[path], path)
                operations = {
                    name: self._object(item[name], name) for name in item if name.lower() in _METHODS
                }
                more = self._object(item.get("additionalOperations"), "additionalOperations")
                operations |= {name: self._object(more[name], name) for name in more}
            for name, operation in operations.items():
                is_here = isinstance(row.value, dict) and name in row.value
                yield row.child(name) if is_here else row, path, name.lower(), item, operation

    def _path_item(self, node: Any, path: str) -> dict[str, Any]:
        """Unlike other objects, a path keeps what stands beside its `$ref`."""
        item = self._object(node, path)
        if not (isinstance(node, dict) and "$ref" in node):
            return item
        target = self._path_item(self._converter.target(node["$ref"], path), path)
        both = target | {key: value for key, value in node.items() if key != "$ref"}
        if all(isinstance(each.get("parameters"), list) for each in (target, node)):
            both["parameters"] = target["parameters"] + node["parameters"]
        return both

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
            inputs=_with_distinct_names([*self._parameters(item, operation), *self._body(item, operation)]),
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
            if parameter
        }
        return [
            parameter
            for (name, place), parameter in found.items()
            if not (place == "header" and name.lower() in _IGNORED_HEADERS)
        ]

    def _parameter(self, node: Any) -> Parameter | None:
        """None for Swagger's parameter that stands for the whole body."""
        node = self._object(node, "")
        name, place = as_text(node.get("name")), str(node.get("in", "query")).lower()
        if place == "body":
            return None
        if not isinstance(name, str):
            raise FieldError("name", "a parameter needs a name.")
        schema = node.get("schema") or self._content_schema(node) or _own_schema(node)
        parameter = parameter_of(
            name, schema, place == "path" or node.get("required") or False, self._converter
        )
        return _placed(parameter, "body" if place == "formdata" else place, node.get("description"))

    def _body(self, item: dict[str, Any], operation: dict[str, Any]) -> list[Parameter]:
        listed = (self._object(p, "") for owner in (operation, item) for p in owner.get("parameters") or ())
        in_swagger = next((each for each in listed if str(each.get("in")).lower() == "body"), {})
        body = self._object(operation.get("requestBody"), "requestBody") or in_swagger
        if not body.get("content") and not in_swagger:
            return []
        with within("requestBody"):
            schema = self._content_schema(body)
            if self._converter.flatten(schema, "").get("properties"):
                return [_placed(field, "body") for field in self._fields(schema, "body", self._converter)]
            whole = parameter_of("body", schema, body.get("required") or False, self._converter)
        return [_placed(whole, "body", body.get("description"))]

    def _outputs(self, operation: dict[str, Any]) -> list[Parameter]:
        """The fields of the first successful response that has a schema."""
        responses = self._object(operation.get("responses"), "responses")
        for status in sorted(status for status in responses if status.startswith("2")):
            with within(f"responses.{status}"):
                if schema := self._content_schema(self._object(responses[status], "")):
                    return self._fields(schema, "result", self._output_converter)
        return []

    def _content_schema(self, owner: dict[str, Any]) -> Any:
        content = self._object(owner.get("content"), "content")
        json_first = sorted(content, key=lambda media_type: "json" not in media_type)
        schemas = (self._object(content[media_type], "content").get("schema") for media_type in json_first)
        return next(filter(None, schemas), _without_file(owner.get("schema")))

    def _fields(self, schema: Any, name: str, converter: Converter) -> list[Parameter]:
        """Many operations share a few large schemas, so each is written out once."""
        if not (isinstance(schema, dict) and list(schema) == ["$ref"]):
            return fields_of(schema, converter, name)
        key = (str(schema["$ref"]), name)
        if key not in self._shared_fields:
            self._shared_fields[key] = fields_of(schema, converter, name)
        return self._shared_fields[key]


def _own_schema(parameter: dict[str, Any]) -> Any:
    """Swagger writes `type`, `enum` and the like on the parameter itself."""
    if "type" not in parameter:
        return None
    return _without_file({key: value for key, value in parameter.items() if key not in _NOT_SCHEMA})


def _without_file(schema: Any) -> Any:
    is_file = isinstance(schema, dict) and schema.get("type") == "file"
    return schema | {"type": "string", "format": "binary"} if is_file else schema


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
