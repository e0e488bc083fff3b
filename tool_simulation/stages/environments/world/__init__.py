"""A stateful simulated API, derived from its definition."""

from tool_simulation.stages.environments.world.improving import improve_world
from tool_simulation.stages.environments.world.inference import infer_world
from tool_simulation.stages.environments.world.refusals import Refusal, error_result
from tool_simulation.stages.environments.world.spec import WorldSpec
from tool_simulation.stages.environments.world.state import State, World
from tool_simulation.stages.environments.world.world_file import dump_world, load_world

__all__ = [
    "Refusal",
    "State",
    "World",
    "WorldSpec",
    "dump_world",
    "error_result",
    "improve_world",
    "infer_world",
    "load_world",
]
