"""A session over HTTP, at the API's own routes."""

import msgspec
from aiohttp import web

from tool_simulation.core.record import Call
from tool_simulation.stages.serving.requests import Endpoint
from tool_simulation.stages.serving.session import Session

RESET_PATH = "/_toolsim/reset"
_MAX_BODY_BYTES = 16 * 2**20


def api_app(session: Session) -> web.Application:
    endpoints = sorted(map(Endpoint, session.tools), key=lambda endpoint: endpoint.precedence)

    async def reset(request: web.Request) -> web.Response:
        session.reset()
        return web.Response(status=204)

    async def answer(request: web.Request) -> web.Response:
        allowed = []
        for endpoint in endpoints:
            if (path := endpoint.match(request.rel_url.raw_path)) is not None:
                if endpoint.route.method == request.method:
                    return await _respond(session, endpoint, request, path)
                allowed.append(endpoint.route.method)
        response = _json({"error": f"No {request.method} at this path."}, 405 if allowed else 404)
        if allowed:
            response.headers["Allow"] = ", ".join(allowed)
        return response

    app = web.Application(client_max_size=_MAX_BODY_BYTES)
    app.add_routes([web.post(RESET_PATH, reset), web.route("*", "/{path:.*}", answer)])
    return app


async def _respond(
    session: Session, endpoint: Endpoint, request: web.Request, path: dict[str, str]
) -> web.Response:
    try:
        call = await endpoint.read(request, path)
    except (ValueError, RecursionError) as error:
        call = Call(endpoint.tool.name, problem=f"The body cannot be read: {error}")
    result = await session.answer(call)
    status = result.status or (400 if result.error else endpoint.route.status)
    return web.Response(status=204) if status == 204 else _json(result.value, status)


def _json(value: object, status: int) -> web.Response:
    body = msgspec.json.encode(value)
    return web.Response(body=body, status=status, content_type="application/json")
