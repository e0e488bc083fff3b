"""Function declarations in the shapes of OpenAI, Anthropic, Gemini, MCP and BFCL."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from tool_simulation.core.schemas import Schema, types_of
from tool_simulation.core.sources.converter import Converter
from tool_simulation.core.sources.keywords import is_schema
from tool_simulation.core.sources.reading import Node, Reading
from tool_simulation.core.sources.selection import Candidate
from tool_simulation.core.toolset import Tool

_WRAPPERS = ("tools", "functions", "function", "functionDeclarations", "function_declarations")
_PARAMETERS = (
    *("parameters", "input_schema", "inputSchema"),
    *("parametersJsonSchema", "parameters_json_schema"),
)
_MISTAKEN_FOR_PARAMETERS = (*_PARAMETERS, "arguments", "args", "params", "properties", "inputs")
_RETURNS = (
    *("response", "output_schema", "outputSchema", "returns"),
    *("responseJsonSchema", "response_json_schema"),
)


def declared_tools(node: Node, reading: Reading) -> Iterator[Candidate]:
    wrapper = _first(node, (*_WRAPPERS, "result"))
    if node.value is None and not node.keys:
        return
    if isinstance(node.value, list):
        for element in node.elements():
            yield from declared_tools(element, reading)
    elif wrapper and isinstance(wrapper.value, list | dict) and not _first(node, _PARAMETERS):
        if node.fields.get("nextCursor"):
            reading.warn(node, "is one page of a longer list. Load the server to get all pages.")
        yield from declared_tools(wrapper, reading)
    elif _is_built_in(node):
        reading.warn(node, "left out: a provider's built-in tool has no declaration.")
    elif name := node.text("name"):
        tags = tuple(str(tag.value) for tag in (node / "tags").elements())
        yield Candidate(name, tags, node, lambda: _tool(name, tags, node, reading))
    else:
        raise node.error(
            "expected a tool with a name, a list of tools, or an OpenAPI or Swagger definition."
        )


def _as_parameters(schema: Schema) -> Schema:
    """An object's schema as a tool's parameters: always with `properties`, and without notes."""
    fields = schema.get("properties", {})
    undeclared: Schema = {name: {} for name in schema.get("required", ()) if name not in fields}
    dropped = ("type", "title", "default", "examples")
    rest = {key: value for key, value in schema.items() if key not in dropped}
    return {"type": "object", **rest, "properties": fields | undeclared}


def _first(node: Node, keys: tuple[str, ...]) -> Node | None:
    return next((node / key for key in keys if node.fields.get(key) is not None), None)


def _is_built_in(node: Node) -> bool:
    if _first(node, (*_PARAMETERS, "description")) or not node.keys:
        return False
    is_gemini_s = len(node.fields) == 1 and isinstance(next(iter(node.fields.values())), dict)
    return is_gemini_s or node.text("type") not in ("", "function", "custom")


def _tool(name: str, tags: tuple[str, ...], node: Node, reading: Reading) -> Tool:
    notes = (node / "annotations").fields
    returns = _first(node, _RETURNS)
    return Tool(
        name,
        node.text("description") or node.text("title"),
        _parameters(node, reading),
        returns=_convert(returns, reading, replies=True) if returns and returns.fields else None,
        tags=tags,
        hints={key: value for key, value in notes.items() if isinstance(value, bool)},
    )


def _parameters(tool: Node, reading: Reading) -> Schema:
    node = _first(tool, _PARAMETERS)
    if node is None:
        for key, value in tool.fields.items():
            if (
                value
                and key not in _RETURNS
                and get_close_matches(key.lower()[:40], _MISTAKEN_FOR_PARAMETERS, cutoff=0.8)
            ):
                raise (tool / key).error("a tool's arguments belong under `parameters`.")
        return _as_parameters({})
    raw: Any = node.value
    if isinstance(raw, list) and all(each.text("name") for each in node.elements()):
        raw = {"properties": {each.text("name"): each.value for each in node.elements()}}
    elif not isinstance(raw, dict):
        raise node.error("expected the JSON Schema of an object.")
    elif not is_schema(raw):
        raw = {"properties": raw}
    if "required" in tool.fields:
        raw = {"required": tool.fields["required"], **raw}
    schema = _convert(node.holding(raw), reading, replies=False)
    if "object" not in (types_of(schema) or ["object"]):
        raise node.error(f"expected the JSON Schema of an object, not of {schema['type']}.")
    return _as_parameters(schema)


def _convert(node: Node, reading: Reading, *, replies: bool) -> Schema:
    converter = Converter(reading, "json-schema", replies=replies)
    return converter.finish(converter.opened(converter.convert(node.as_base())))
