import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tool_simulation import InputError, load_tools

mcp_server = pytest.importorskip("mcp.server")
SERVER = [sys.executable, str(Path(__file__).with_name("mcp_server.py"))]


def test_p05_every_page_is_listed(monkeypatch):
    monkeypatch.setenv("HANDED_ON", "yes")
    monkeypatch.setenv("KEPT_BACK", "no")
    tools = load_tools(f"mcp:HANDED_ON= {shlex.join(SERVER)} stdio")
    assert [tool.name for tool in tools] == ["a", "b"]
    assert (tools["a"].description, tools["a"].hints) == ("yes -", {"readOnlyHint": True})
    assert tools.warnings == ()


def test_p05_a_repeated_cursor_ends_the_listing_with_a_message():
    tools = load_tools(f"mcp:{shlex.join(SERVER)} loop")
    assert len(tools) == 2
    assert "repeated the cursor '2'" in tools.warnings[0]


def test_a_server_over_http_gets_its_token(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        number, port = listener.fileno(), listener.getsockname()[1]
        with subprocess.Popen([*SERVER, str(number)], pass_fds=[number]) as process:
            try:
                monkeypatch.setenv("TOOLSIM_MCP_TOKEN", "s3cret")
                assert len(load_tools(f"http://127.0.0.1:{port}/mcp")) == 2
                monkeypatch.setenv("TOOLSIM_MCP_TOKEN", "wrong-s3cret")
                with pytest.raises(InputError, match="could not be listed") as refused:
                    load_tools(f"http://127.0.0.1:{port}/mcp")
                assert "s3cret" not in str(refused.value)
            finally:
                process.kill()


def test_a_server_object_is_listed_and_never_called():
    server, calls = mcp_server.MCPServer("bins"), []

    @server.tool()
    def empty(code: int) -> str:
        calls.append(code)

    assert load_tools(server)["empty"].parameters["properties"] == {"code": {"type": "integer"}}
    assert calls == []


def test_a_server_that_fails_is_quoted():
    command = shlex.join([sys.executable, "-c", "raise SystemExit('set BIN_KEY')"])
    with pytest.raises(InputError, match=r"could not be listed.*set BIN_KEY"):
        load_tools(f"mcp:{command}")
