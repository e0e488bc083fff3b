"""Tools, and sets of them that validate calls."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

import jsonschema_rs
from msgspec import Struct

Schema = dict[str, Any]


class Place(Struct, frozen=True):
    """Where an argument travels in an HTTP request, and its name there."""

    location: Literal["path", "query", "header", "cookie", "field", "body"]  # body: all of it
    name: str


class Route(Struct, frozen=True, omit_defaults=True):
    """The HTTP operation behind a tool."""

    method: str  # upper case
    path: str  # as the definition's `paths` spells it
    places: dict[str, Place] = {}  # by argument
    body_type: str = ""  # the request's media type
    status: int = 200  # of a success
    errors: dict[str, Schema] = {}  # by status, "4XX" or "default": the error body's schema


class Tool(Struct, frozen=True, omit_defaults=True):
    """A function that a model may call. Every schema is self-contained JSON Schema 2020-12."""

    name: str
    description: str
    parameters: Schema
    returns: Schema | None = None  # a reply's examples stand in its `examples`
    route: Route | None = None
    tags: tuple[str, ...] = ()
    hints: dict[str, bool] = {}  # MCP's: readOnlyHint, destructiveHint, ...

    def declaration(self) -> dict[str, Any]:
        """What a model is shown."""
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


class Toolset:
    """Tools in order, by name."""

    def __init__(self, tools: Iterable[Tool] = ()) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._validators: dict[str, Any] = {}

    def __len__(self) -> int:
        return len(self._tools)

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._tools.values())

    def __contains__(self, name: object) -> bool:
        return name in self._tools

    def __getitem__(self, name: str) -> Tool:
        return self._tools[name]

    def subset(self, names: Iterable[str]) -> "Toolset":
        """The named tools in the order given. Cheap: compiled validators are shared."""
        chosen = Toolset(self._tools[name] for name in names)
        chosen._validators = self._validators
        return chosen

    def validate(self, name: str, arguments: Mapping[str, Any]) -> list[str]:
        """The problems of a call, in words that a model can act on. Empty for a valid call."""
        if name not in self._tools:
            return [f"There is no tool named {name!r}."]
        if name not in self._validators:
            schema = {"additionalProperties": False, **self._tools[name].parameters}
            self._validators[name] = jsonschema_rs.validator_for(schema, offline=True)
        return [error.message for error in self._validators[name].iter_errors(arguments)]
