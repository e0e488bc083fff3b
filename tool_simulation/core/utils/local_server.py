"""An HTTP server that runs beside the caller's own code."""

import ipaddress
import threading
from contextlib import suppress
from typing import Self

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from tool_simulation.core.errors import ToolsimError
from tool_simulation.core.utils.bridge import wait


class LocalServer:
    """Serves from the moment it is made. On loopback, it refuses other sites' requests."""

    def __init__(self, app: web.Application, port: int = 0, host: str = "127.0.0.1") -> None:
        if _is_loopback(host):
            app.middlewares.append(_refuse_other_sites)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        try:
            wait(self._start(host, port))
        except (OSError, OverflowError) as error:
            self.close()
            raise ToolsimError(f"Cannot listen on {host}:{port}: {error}. Try --port 0.") from error
        self.url = str(URL.build(scheme="http", host=host, port=self._runner.addresses[0][1]))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        wait(self._runner.cleanup())

    def run_until_interrupted(self) -> None:
        with self, suppress(KeyboardInterrupt):
            threading.Event().wait()

    async def _start(self, host: str, port: int) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, host, port).start()


@web.middleware
async def _refuse_other_sites(request: web.Request, handler: Handler) -> web.StreamResponse:
    # A page elsewhere shows in Origin or, if it has pointed its own name at us, in Host.
    try:
        ours = URL(f"http://{request.host}")
        origin = URL(request.headers.get("Origin", str(ours)))
        allowed = _is_loopback(ours.host) and (origin.host, origin.port) == (ours.host, ours.port)
    except ValueError:
        allowed = False
    if not allowed:
        raise web.HTTPForbidden(text="Only pages of this server, on this machine, may ask.")
    return await handler(request)


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False
