"""Words for planned tasks, and the check that a text says the right values."""

from tool_simulation.stages.data_generation.wording.check import check_wording
from tool_simulation.stages.data_generation.wording.grammar import Grammar, spoken

__all__ = ["Grammar", "check_wording", "spoken"]
