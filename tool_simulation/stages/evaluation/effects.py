"""What each tool does to the state, which decides how its calls are judged."""

from collections.abc import Iterable
from typing import Literal

from tool_simulation.core.toolset import Tool
from tool_simulation.stages.data_generation.wording.lexicon import split_words
from tool_simulation.stages.environments.world.spec import WorldSpec

_LOOKING = {
    *("calculate", "check", "convert", "describe", "display", "estimate", "fetch", "find"),
    *("get", "list", "lookup", "query", "read", "search", "show", "view"),
}


def effects_of(world: WorldSpec, names: Iterable[str]) -> dict[str, Literal["read", "write"]]:
    """The value of `Task.effects` for the named tools."""
    behaviours = ((name, world.behaviour(name)) for name in names)
    return {
        name: "write" if behaviour.writes or behaviour.switch else "read"
        for name, behaviour in behaviours
        if behaviour.action != "answer"
    }


def only_looks(tool: Tool) -> bool:
    """Whether a stateless tool is harmless to call, as a forecast is and sending mail is not."""
    if tool.route:
        return tool.route.method in ("GET", "HEAD")
    return tool.hints.get("readOnlyHint", not _LOOKING.isdisjoint(split_words(tool.name)))
