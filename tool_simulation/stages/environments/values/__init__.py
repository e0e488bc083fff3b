"""Believable values for a name, a description and a schema."""

from tool_simulation.stages.environments.values.conventions import choices, is_sentinel
from tool_simulation.stages.environments.values.maker import value_maker
from tool_simulation.stages.environments.values.meanings import meaning_of
from tool_simulation.stages.environments.values.schemas import flatten

__all__ = ["choices", "flatten", "is_sentinel", "meaning_of", "value_maker"]
