"""What in a set of tools is likely to hurt a model."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tool_simulation.core.hints import listed
from tool_simulation.core.record import to_json
from tool_simulation.core.toolset import Tool, Toolset

LARGE_TOKENS = 2000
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


def _look_alikes(tools: Toolset) -> list[list[str]]:
    """Tools whose names, or whose descriptions, differ in little more than spelling."""
    groups: dict[object, list[str]] = defaultdict(list)
    for tool in tools:
        groups[re.sub(r"[\W_]|s$", "", tool.name.lower()), *_arguments(tool)].append(tool.name)
        words = (word for word in re.findall(r"\w+", tool.description.lower()))
        if gist := tuple(word for word in words if word not in _FILLERS):
            groups[gist,].append(tool.name)
    alike = dict.fromkeys(tuple(names) for names in groups.values() if len(names) > 1)
    return [list(names) for names in alike]


def _arguments(tool: Tool) -> list[str]:
    return sorted(tool.parameters.get("required", ()))
