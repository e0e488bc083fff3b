"""Numbers of a believable size, within a schema's bounds."""

import math
from fractions import Fraction
from functools import cache

from tool_simulation.core.names import words
from tool_simulation.core.toolset import Schema
from tool_simulation.stages.environments.values.conventions import examples, stated_range
from tool_simulation.stages.environments.values.lexicon import Draw, Maker, table

_Span = tuple[float, float, float]  # least, most, step


@cache
def spans() -> dict[str, _Span]:
    rows = (key.split() for key in table("numbers"))
    return {name: (float(low), float(high), float(step)) for name, low, high, step in rows}


def number_maker(meaning: str, name: str, schema: Schema) -> Maker:
    whole = schema.get("type") == "integer"
    low, high, usual_step = _usual(meaning, schema)
    if whole and high <= 1:
        low, high = 1, 30
    # So that a minimum stays below its maximum.
    middle = math.sqrt(low * high) if low > 0 else (low + high) / 2
    if {"min", "minimum", "lower", "lowest", "low"}.intersection(words(name)):
        high = middle
    elif {"max", "maximum", "upper", "highest", "high"}.intersection(words(name)):
        low = middle

    floor, ceiling = _bounds(schema)
    if low > ceiling or high < floor or (not meaning and ceiling - floor <= 1_000):
        width = high - low
        low = floor if floor > -math.inf else ceiling - width
        high = ceiling if ceiling - low <= 1e6 else low + max(width, abs(low))
    low, high = max(low, floor), min(high, ceiling)

    step = Fraction(str(schema.get("multipleOf", max(usual_step, int(whole)))))
    step = Fraction(step.numerator) if whole else step
    first, last = _multiples(low, high, step, schema)
    enough = 1 if meaning and usual_step == 1 else 4  # pages and guests stay whole
    while last - first < enough and "multipleOf" not in schema and step > (1 if whole else 1e-9):
        step = Fraction(1) if step > 1 else step / 10
        first, last = _multiples(low, high, step, schema)
    if last < first:
        first, last = _multiples(max(floor, low - step), min(ceiling, high + step), step, schema)
    top, bottom = step.numerator, step.denominator
    as_integer = whole or (bottom == 1 and schema.get("type") != "number")
    skewed = (
        meaning != "id" and first > 0 and last > 40 * first
    )  # small amounts are commoner than large ones
    rounded = meaning in ("money", "large_money") and bottom == 100

    def make(draw: Draw) -> float:
        if skewed:
            count = int(first * (last / first) ** draw.random())
        else:
            count = draw.between(first, max(first, last))
        if rounded and draw.random() < 0.6 and count - count % 500 >= max(first, 1):
            count -= count % 500
        value = count * top / bottom if bottom > 1 else count * top
        return int(value) if as_integer or value == int(value) else value

    return make


def _usual(meaning: str, schema: Schema) -> _Span:
    shown = [each for each in schema.get("examples", ()) if type(each) in (int, float)]
    shown += [float(each) for each in examples(schema) if each.replace(".", "", 1).isdecimal()]
    if meaning not in spans() and type(schema.get("default")) in (int, float):
        shown.append(schema["default"])
    low, high, step = spans().get(meaning, (1, 60, 1))
    described = str(schema.get("description", "")).lower()
    if meaning == "percent" and ("decimal" in described or "fraction" in described):
        return 0.01, 0.3, 0.005
    if meaning == "money" and ("cents" in described or "smallest currency" in described):
        return 500, 90_000, 50
    if meaning == "temperature" and "fahrenheit" in described and "celsius" not in described:
        return 35, 95, 1
    if (shown := [each for each in shown if each > 0]) and not (
        meaning in spans() and (meaning == "id" or low <= shown[0] <= high)
    ):
        return min(shown) / 2, max(shown) * 2, 10 ** (math.floor(math.log10(min(shown))) - 1)
    return low, high, step


def _bounds(schema: Schema) -> tuple[float, float]:
    floor = max(schema.get("minimum", -math.inf), schema.get("exclusiveMinimum", -math.inf))
    ceiling = min(schema.get("maximum", math.inf), schema.get("exclusiveMaximum", math.inf))
    least, most = stated_range(schema)
    if least is not None and floor <= least < ceiling:
        floor = least
    if most is not None and floor < most <= ceiling:
        ceiling = most
    return floor, ceiling


def _multiples(low: float, high: float, step: Fraction, schema: Schema) -> tuple[int, int]:
    first = math.ceil(Fraction(str(low)) / step)
    last = math.floor(Fraction(str(high)) / step)
    first += float(first * step) == schema.get("exclusiveMinimum")
    last -= float(last * step) == schema.get("exclusiveMaximum")
    return first, last
