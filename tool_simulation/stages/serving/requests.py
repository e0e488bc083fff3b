"""Reads an HTTP request as the call that it stands for."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

import msgspec
from aiohttp import web
from msgspec import UNSET

from tool_simulation.core.record import Call
from tool_simulation.core.toolset import Place, Route, Schema, Tool
from tool_simulation.stages.environments.values import flatten

_VARIABLE = re.compile(r"\{([^{}]*)\}")
Texts = dict[str, list[str]]  # by name, each value that a query or a form gives it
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
        body = await self._body(request)
        is_form = isinstance(body, Mapping) and not isinstance(body, dict)
        given = {"path": path, "query": request.query, "cookie": request.cookies}
        texts = {location: _texts(each) for location, each in given.items()}
        texts |= {"field": _texts(body)} if is_form else {}
        arguments = {}
        for name, place in self.route.places.items():
            if place.location == "header":
                texts["header"] = {place.name: request.headers.getall(place.name, [])}
            if place.location in texts:
                value = _from_texts(
                    texts[place.location], place.name, flatten(self._properties[name])
                )
            elif place.location == "body":
                value = dict(body) if is_form else body
            else:
                value = body.get(place.name, UNSET) if isinstance(body, dict) else UNSET
            if value is not UNSET:
                arguments[name] = value
        # A real API ignores fields that it does not know. A plain tool's validation refuses them.
        passes_all = not self.tool.route or self.tool.parameters.get("additionalProperties")
        if passes_all and isinstance(body, dict):
            known = {place.name for place in self.route.places.values()}
            arguments |= {name: value for name, value in body.items() if name not in known}
        return Call(self.tool.name, arguments)

    async def _body(self, request: web.Request) -> Any:
        if request.content_type == "multipart/form-data":
            return await request.post()
        data = await request.read()
        if not data:
            return UNSET
        # curl labels JSON as a form unless it is told otherwise.
        if request.content_type in _FORMS and not data.lstrip().startswith((b"{", b"[")):
            return await request.post()
        if "json" in (self.route.body_type or "json") or "json" in request.content_type:
            return msgspec.json.decode(data)
        return data.decode(errors="replace")


def _texts(given: Mapping[str, Any]) -> Texts:
    texts: Texts = defaultdict(list)
    for name, value in given.items():  # a name may come several times
        data = value.file.read() if isinstance(value, web.FileField) else value
        texts[name].append(data if isinstance(data, str) else data.decode(errors="replace"))
    return texts


def _from_texts(given: Texts, name: str, schema: Schema) -> Any:
    """A value from where all is text: a path, query, header, cookie or form."""
    is_list, known = schema.get("type") == "array", schema.get("properties", {})
    if texts := given.get(name) or given.get(f"{name}[]"):
        items = texts[0].split(",") if len(texts) == 1 else texts
        return (
            [_typed(item, schema["items"]) for item in items]
            if is_list
            else _typed(texts[-1], schema)
        )
    parts: dict[str, Texts] = defaultdict(dict)  # as in lines[0][price]=5
    for key, texts in given.items():
        if key.startswith(f"{name}["):
            parts[key[len(name) + 1 :].partition("]")[0]][key] = texts
    if not parts:  # an object's properties may also stand alone
        values = {key: _from_texts(given, key, inner) for key, inner in known.items()}
        return {key: value for key, value in values.items() if value is not UNSET} or UNSET
    others = schema.get("items", schema.get("additionalProperties"))
    others = others if isinstance(others, dict) else {}
    values = {
        k: _from_texts(part, f"{name}[{k}]", known.get(k, others)) for k, part in parts.items()
    }
    values = {key: value for key, value in values.items() if value is not UNSET}
    return list(values.values()) if is_list else values


def _typed(text: str, schema: Schema) -> Any:
    if schema.get("type", "string") == "string":
        return text
    try:
        return msgspec.json.decode(text.lower() if schema["type"] == "boolean" else text)
    except msgspec.DecodeError:
        return text  # validation says what was expected
