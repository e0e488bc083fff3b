"""Lists a running MCP server's tools. It never calls one."""

import asyncio
import os
import re
import shlex
import tempfile
from collections.abc import Callable
from typing import Any, TextIO

from tool_simulation.core.errors import InputError, import_extra
from tool_simulation.core.sources.selection import MAX_TOOLS
from tool_simulation.core.utils.bridge import wait

TOKEN_VARIABLE = "TOOLSIM_MCP_TOKEN"
MAX_SECONDS = 120


def list_tools(source: Any, warn: Callable[[str], None]) -> list[dict[str, Any]]:
    """`source` is `mcp:COMMAND`, a URL or a server object."""
    if isinstance(source, str) and re.fullmatch(r"http\S+\.(json|ya?ml)", source, re.IGNORECASE):
        raise InputError(f"{source}: a definition is never fetched. Save it, and name the file.")
    mcp = import_extra("mcp", "mcp")
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            return wait(asyncio.wait_for(_pages(_client(mcp, source, log), warn), MAX_SECONDS))
        except Exception as error:
            log.seek(0)
            said = log.read().strip().rpartition("\n")[2][:300]
            cause = f"{_cause(error)} {f'It wrote: {said}' if said else ''}".strip()
            raise InputError(f"The MCP server's tools could not be listed: {cause}") from error


def _client(mcp: Any, source: Any, log: TextIO) -> Any:
    if not isinstance(source, str):
        return mcp.Client(source)
    address = source.removeprefix("mcp:").strip()
    if address.startswith(("http://", "https://")):
        token = os.environ.get(TOKEN_VARIABLE)
        auth = import_extra("mcp.client.oauth", "mcp").BearerAuth(token) if token else None
        return mcp.Client(address, auth=auth)
    words = shlex.split(address)
    # A server inherits few variables. `NAME=` before its command hands on one more.
    variables = {}
    while words and "=" in words[0]:
        name, _, value = words.pop(0).partition("=")
        variables[name] = value or os.environ.get(name, "")
    if not words:
        raise InputError("write its command after `mcp:`")
    server = mcp.StdioServerParameters(command=words[0], args=words[1:], env=variables)
    return mcp.Client(mcp.stdio_client(server, log))


async def _pages(client: Any, warn: Callable[[str], None]) -> list[dict[str, Any]]:
    tools: list[dict[str, Any]] = []
    cursor, cursors = None, set()
    async with client:
        while len(tools) <= MAX_TOOLS:
            page = await client.list_tools(cursor=cursor)
            tools += (
                t.model_dump(mode="json", by_alias=True, exclude_none=True) for t in page.tools
            )
            if (cursor := page.next_cursor) is None:
                break
            if cursor in cursors:
                warn(f"The MCP server repeated the cursor {cursor!r}, so listing stopped there.")
                break
            cursors.add(cursor)
    return tools


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"no answer within {MAX_SECONDS} seconds."
    return f"{' '.join(str(error).split()).rstrip('.')[:300] or type(error).__name__}."
