"""What each tool does to the state, which decides how its calls are judged."""

from collections.abc import Iterable
from typing import Literal

from tool_simulation.stages.environments.world.spec import WorldSpec


def effects_of(world: WorldSpec, names: Iterable[str]) -> dict[str, Literal["read", "write"]]:
    """The value of `Task.effects` for the named tools."""
    behaviours = ((name, world.behaviour(name)) for name in names)
    return {
        name: "write" if behaviour.may_write else "read"
        for name, behaviour in behaviours
        if behaviour.action != "answer"
    }
