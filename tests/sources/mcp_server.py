"""A real MCP server with two pages of tools: `mcp_server.py stdio|loop|FILE_DESCRIPTOR`."""

import os
import socket
import sys

import anyio
import uvicorn
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from starlette.responses import Response

MODE = sys.argv[1]


async def list_tools(context, params):
    is_first = params is None or params.cursor is None
    tool = types.Tool(
        name="a" if is_first else "b",
        description=" ".join(os.environ.get(name, "-") for name in ("HANDED_ON", "KEPT_BACK")),
        input_schema={"type": "object"},
        annotations=types.ToolAnnotations(read_only_hint=True),
    )
    return types.ListToolsResult(
        tools=[tool], next_cursor="2" if is_first or MODE == "loop" else None
    )


server = Server("bins", on_list_tools=list_tools)


async def over_stdio():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


def guarded(app):
    async def answer(scope, receive, send):
        if scope["type"] == "http" and (b"authorization", b"Bearer s3cret") not in scope["headers"]:
            return await Response(status_code=401)(scope, receive, send)
        return await app(scope, receive, send)

    return answer


if MODE.isdigit():
    config = uvicorn.Config(guarded(server.streamable_http_app()), log_level="error")
    uvicorn.Server(config).run([socket.socket(fileno=int(MODE))])
else:
    anyio.run(over_stdio)
