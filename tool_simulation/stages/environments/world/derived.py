"""The parts of a stateless reply that follow from the call, and so may not be drawn at random."""

from collections.abc import Callable
from datetime import date
from mimetypes import guess_type
from typing import Any

from tool_simulation.core.names import words
from tool_simulation.core.toolset import Schema, Tool
from tool_simulation.stages.environments.values import choices, flatten, meaning_of
from tool_simulation.stages.environments.values.maker import compile_maker
from tool_simulation.stages.environments.values.schemas import properties
from tool_simulation.stages.environments.world.arithmetic import calculation
from tool_simulation.stages.environments.world.fitting import is_number
from tool_simulation.stages.environments.world.scene import Scene
from tool_simulation.stages.environments.world.spec import Record

Derivation = Callable[[Record, Scene], Any]  # from a call's arguments; None if they do not tell


def derivation(tool: Tool, name: str, schema: Schema, today: date) -> Derivation | None:
    """How to work out one property of the tool's reply, if there is a way."""
    arguments = properties(flatten(tool.parameters, depth=2))
    if is_number(schema) and (work := calculation(tool, name, arguments)):
        return lambda given, _: work(given)
    if schema.get("type") == "boolean" and [*map(is_number, arguments.values())] == [True]:
        # Yes up to a limit, so that no two answers clash.
        ((argument, kind),) = arguments.items()
        limit = compile_maker(argument, kind, tool.name, today)
        return lambda given, at: given.get(argument, 0) <= limit(at.draw(tool.name))
    if words(name) == ("translated", "text"):
        languages = [a for a in arguments if meaning_of(a, arguments[a]) == "language"]
        return lambda given, _: _marked(given, languages)
    if "path" in arguments and meaning_of(name, schema) == "mime":
        return lambda given, _: _mime_type(given)
    if "path" in arguments and "image" in choices(schema):
        return lambda given, _: _among(_mime_type(given), choices(schema))
    return None


def _marked(given: Record, languages: list[str]) -> str:
    """Code cannot translate, and another sentence would pass for a translation."""
    language = next((given[name] for name in reversed(languages) if name in given), "translated")
    return f"[{language}] {max(map(str, given.values()), key=len, default='')}"


def _mime_type(given: Record) -> str | None:
    return guess_type(str(given.get("path")))[0]


def _among(mime_type: str | None, families: list[Any]) -> Any:
    return next((family for family in families if str(mime_type).startswith(f"{family}/")), None)
