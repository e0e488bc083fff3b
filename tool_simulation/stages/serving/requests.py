"""Reads an HTTP request as the call that it stands for."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, unquote

import msgspec
from aiohttp import web

from tool_simulation.core.record import Call
from tool_simulation.core.toolset import Place, Route, Schema, Tool
from tool_simulation.stages.environments.values import flatten

_VARIABLE = re.compile(r"\{([^{}]*)\}")
_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")


class Endpoint:
    """A tool at its own route or, if it has none, at POST /NAME."""

    def __init__(self, tool: Tool) -> None:
        self.tool = tool
        self._properties: Schema = tool.parameters.get("properties", {})
        fields = {name: Place("field", name) for name in self._properties}
        self.route = tool.route or Route("POST", f"/{tool.name}", fields)
        parts = _VARIABLE.split(self.route.path.rstrip("/"))
        self._variables = parts[1::2]
        fixed = [re.escape(quote(part, safe="/:@!$&'()*+,;=")) for part in parts[::2]]
        self._pattern = re.compile("([^/]+)".join(fixed) + "/?")
        # A fixed segment wins over a variable: /items/new comes before /items/{id}.
        self.precedence = [
            (len(_VARIABLE.findall(segment)) > 0, -len(_VARIABLE.sub("", segment)))
            for segment in self.route.path.split("/")
        ]

    def match(self, raw_path: str) -> dict[str, str] | None:
        found = self._pattern.fullmatch(raw_path)
        return found and dict(zip(self._variables, map(unquote, found.groups()), strict=True))

    async def read(self, request: web.Request, path: Mapping[str, str]) -> Call:
        """Raises ValueError for a body that cannot be read."""
        texts: dict[str, Any] = {"path": path, "query": request.query, "header": request.headers}
        texts["cookie"] = request.cookies
        body = await self._body(request)
        if isinstance(body, Mapping) and not isinstance(body, dict):
            texts["field"] = body
        arguments = {}
        for name, place in self.route.places.items():
            if place.location in texts:
                value = _from_texts(texts[place.location], place.name, self._properties[name])
            elif place.location == "body":
                value = dict(body) if "field" in texts else body
            else:
                value = (
                    body.get(place.name, msgspec.UNSET) if isinstance(body, dict) else msgspec.UNSET
                )
            if value is not msgspec.UNSET:
                arguments[name] = value
        # A real API ignores fields that it does not know. A plain tool's validation refuses them.
        if isinstance(body, dict) and (
            not self.tool.route or self.tool.parameters.get("additionalProperties")
        ):
            known = {place.name for place in self.route.places.values()}
            arguments |= {name: value for name, value in body.items() if name not in known}
        return Call(self.tool.name, arguments)

    async def _body(self, request: web.Request) -> Any:
        if request.content_type == "multipart/form-data":
            return await request.post()
        data = await request.read()
        if not data:
            return msgspec.UNSET
        # curl labels JSON as a form unless it is told otherwise.
        if request.content_type in _FORMS and not data.lstrip().startswith((b"{", b"[")):
            return await request.post()
        if "json" in (self.route.body_type or "json") or "json" in request.content_type:
            return msgspec.json.decode(data)
        return data.decode(errors="replace")


def _from_texts(given: Any, name: str, schema: Schema) -> Any:
    """A value from where all is text: a path, query, header, cookie or form."""
    schema = flatten(schema)
    if schema.get("type") == "object" and name not in given:  # name[key]=value, or key=value
        inner = {
            key: _from_texts(given, f"{name}[{key}]" if f"{name}[{key}]" in given else key, part)
            for key, part in schema.get("properties", {}).items()
        }
        return {k: v for k, v in inner.items() if v is not msgspec.UNSET} or msgspec.UNSET
    name = name if name in given else f"{name}[]"
    if name not in given:
        return msgspec.UNSET
    texts = [
        _text(each) for each in (given.getall(name) if hasattr(given, "getall") else [given[name]])
    ]
    if schema.get("type") == "array":
        items: Iterable[str] = texts[0].split(",") if len(texts) == 1 else texts
        return [_typed(item, flatten(schema.get("items", {}))) for item in items]
    return _typed(texts[-1], schema)


def _text(value: Any) -> str:
    data = value.file.read() if isinstance(value, web.FileField) else value
    return data if isinstance(data, str) else data.decode(errors="replace")


def _typed(text: str, schema: Schema) -> Any:
    if schema.get("type", "string") == "string":
        return text
    try:
        return msgspec.json.decode(text.lower() if schema["type"] == "boolean" else text)
    except msgspec.DecodeError:
        return text  # validation says what was expected
