"""True answers for stateless tools that do sums or convert units, where a made-up one would jar."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from tool_simulation.core.names import singular, stems
from tool_simulation.core.toolset import Schema, Tool
from tool_simulation.stages.environments.values.lexicon import table
from tool_simulation.stages.environments.world.fitting import is_number

Work = Callable[[dict[str, Any]], float | None]  # None: the arguments do not allow it
_SUMS: dict[str, Callable[[list[float]], float]] = {
    **dict.fromkeys(("add", "sum"), sum),
    **dict.fromkeys(("multiply", "product"), math.prod),
    **dict.fromkeys(("average", "mean"), lambda numbers: sum(numbers) / len(numbers)),
    "subtract": lambda numbers: numbers[0] - sum(numbers[1:]),
    "divide": lambda numbers: numbers[0] / math.prod(numbers[1:]),
}
_PLAIN = stems("calculate calculator calc compute math get number two of value")
_CELSIUS = {"celsius": (1, 0), "fahrenheit": (5 / 9, -160 / 9), "kelvin": (1, -273.15)}


@cache
def _units() -> dict[str, tuple[str, float, float]]:
    """By name: the dimension, and the scale and offset that lead to its base unit."""
    rows = ((key.split(), names) for key, names in table("units").items())
    units = {name: (what, float(size), 0.0) for (what, size), names in rows for name in names}
    return units | {name: ("heat", *line) for name, line in _CELSIUS.items()}


def calculation(tool: Tool, output: str, arguments: dict[str, Schema]) -> Work | None:
    """How to work out a numeric property of a tool's reply, if its name tells."""
    numeric = [name for name, each in arguments.items() if is_number(each.get("items", each))]
    said = stems(tool.name)
    operation = [word for word in said if word not in _PLAIN]
    if numeric and len(operation) == 1 and operation[0] in _SUMS:
        return lambda given: _reckon(_SUMS[operation[0]], [given.get(name) for name in numeric])
    named = [word for word in said if word in _units()]
    if len(named) == 2 and "to" in said and numeric:
        return lambda given: _convert(given.get(numeric[0]), *named)
    texts = [name for name in arguments if name not in numeric]
    source = next((n for n in texts if {"from", "source", "base"} & set(stems(n))), "")
    target = next((n for n in texts if {"to", "target", "quote"} & set(stems(n))), "")
    if not (source and target):
        return None
    amount = "" if "rate" in stems(output) or not numeric else numeric[0]
    return lambda given: _convert(given.get(amount, 1), given.get(source), given.get(target))


def _reckon(operation: Callable[[list[float]], float], values: list[Any]) -> float | None:
    lists = (each if isinstance(each, list) else [each] for each in values if each is not None)
    try:
        return _tidy(operation([number for each in lists for number in each]))
    except (ArithmeticError, IndexError):
        return None


def _convert(amount: Any, source: Any, target: Any) -> float | None:
    old, new = (_units().get(singular(str(name).lower())) for name in (source, target))
    if not (old and new and old[0] == new[0] and isinstance(amount, int | float)):
        return None
    return _tidy((amount * old[1] + old[2] - new[2]) / new[1])


def _tidy(number: float) -> float:
    rounded = round(number, 4)
    return int(rounded) if abs(rounded) < 1e15 and rounded == int(rounded) else rounded
