"""A session as an MCP server."""

from typing import Any

from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from tool_simulation.core.record import Call
from tool_simulation.core.toolset import Tool
from tool_simulation.stages.serving.session import Session


async def serve_stdio(session: Session) -> None:
    listing = types.ListToolsResult(tools=[_declared(tool) for tool in session.tools])

    async def list_tools(context: Any, page: Any) -> types.ListToolsResult:
        return listing

    async def call_tool(context: Any, asked: types.CallToolRequestParams) -> types.CallToolResult:
        if asked.name not in session.tools:
            raise MCPError(types.INVALID_PARAMS, session.tools.validate(asked.name, {})[0])
        result = await session.answer(Call(asked.name, asked.arguments or {}))
        structured = isinstance(result.value, dict) and not result.error
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=result.text)],
            structured_content=result.value if structured else None,
            is_error=result.error,
        )

    server = Server("toolsim", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _declared(tool: Tool) -> types.Tool:
    # Clients of earlier revisions take only an object as a result's schema.
    returns_object = tool.returns is not None and tool.returns.get("type") == "object"
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.parameters,
        output_schema=tool.returns if returns_object else None,
        annotations=types.ToolAnnotations.model_validate(tool.hints) if tool.hints else None,
    )
