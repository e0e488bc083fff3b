"""What in a set of tools is likely to hurt a model."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tool_simulation.core.record import to_json
from tool_simulation.core.toolset import Tool, Toolset
from tool_simulation.core.utils.hints import listed

LARGE_TOKENS = 2000
_COMPARED_LENGTHS = range(4, 60)  # in words; in fewer, one word is a real difference
_FILLERS = frozenset({"a", "an", "the", "of", "for", "s", "all", "its", "given", "specified"})


def tokens_in(tool: Tool) -> int:
    """About how much of a prompt a tool takes."""
    return round(len(to_json(tool.declaration())) / 4)


def advice(tools: Toolset) -> Iterator[str]:
    if bare := [tool.name for tool in tools if not tool.description]:
        yield f"No description, so a model has only the name to go by: {listed(bare)}."
    for names in _look_alikes(tools):
        yield f"Nearly identical, so a model will mix them up: {listed(names)}."
    sizes = {tool.name: tokens_in(tool) for tool in tools}
    if large := [f"{name} ({size:,})" for name, size in sizes.items() if size > LARGE_TOKENS]:
        yield f"Very large schemas, in tokens: {listed(large)}."


def _look_alikes(tools: Toolset) -> list[tuple[str, ...]]:
    """Tools that say the same, or that take the same and differ by a plural or an added word."""
    groups: dict[object, list[str]] = defaultdict(list)
    gists = {tool.name: _gist(tool.description) for tool in tools}
    for tool in tools:
        takes = frozenset(tool.parameters.get("properties", ()))
        groups[re.sub(r"[\W_]|s$", "", tool.name.lower()), takes].append(tool.name)
        if gist := gists[tool.name]:
            groups[gist].append(tool.name)
            groups[gist, takes].append(tool.name)
    for tool in tools:
        gist, takes = gists[tool.name], frozenset(tool.parameters.get("properties", ()))
        for index in range(len(gist)) if len(gist) in _COMPARED_LENGTHS else ():
            groups.get((gist[:index] + gist[index + 1 :], takes), []).append(tool.name)
    alike = (tuple(dict.fromkeys(names)) for names in groups.values())
    return list(dict.fromkeys(names for names in alike if len(names) > 1))


def _gist(description: str) -> tuple[str, ...]:
    words = re.findall(r"\w+", description[:10_000].lower())
    return tuple(word.removesuffix("s") for word in words if word not in _FILLERS)
