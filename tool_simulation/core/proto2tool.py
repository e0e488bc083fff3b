"""A Gemini `types.Tool`, or a Toolset, as a ToolDefinition."""

from typing import Any

from tool_simulation.core import tool_types
from tool_simulation.core.schemas import types_of
from tool_simulation.core.sources import load_tools
from tool_simulation.core.tool_types import (
    ArgumentDefinition,
    DataType,
    FunctionDefinition,
    ToolDefinition,
)
from tool_simulation.core.toolset import Tool

_SCALARS = {
    "string": tool_types.String(),
    "integer": tool_types.Int(),
    "number": tool_types.Float(),
    "boolean": tool_types.Bool(),
    "null": tool_types.NoneType(),
}


def proto2tool(tool: Any, tool_name: str = "") -> ToolDefinition:
    return ToolDefinition(tool_name, {each.name: _function(each) for each in load_tools(tool)})


def _function(tool: Tool) -> FunctionDefinition:
    required = tool.parameters.get("required", ())
    arguments = {
        name: ArgumentDefinition(name, held.get("description", ""), _dtype(held), name in required)
        for name, held in tool.parameters.get("properties", {}).items()
    }
    return FunctionDefinition(tool.name, tool.description, arguments)


def _dtype(schema: Any) -> DataType:
    types = types_of(schema) if isinstance(schema, dict) else []
    match [name for name in types if name != "null"] or types:
        case ["array"]:
            return tool_types.Array(_dtype(schema.get("items")))
        case ["object"] if schema.get("properties"):
            fields = {name: _dtype(held) for name, held in schema["properties"].items()}
            return tool_types.Object("dict", fields, list(schema.get("required", ())))
        case ["object"]:
            return tool_types.Dict(tool_types.String(), _dtype(schema.get("additionalProperties")))
        case [name]:
            return _SCALARS[name]
    return DataType()
