"""Compiles a name and a schema into a function that makes believable values."""

from collections import Counter
from collections.abc import Callable, Collection
from datetime import date
from functools import cache
from random import Random
from typing import Any

from tool_simulation.core.names import singular, stems, words
from tool_simulation.core.toolset import Schema
from tool_simulation.stages.environments.values.conventions import choices
from tool_simulation.stages.environments.values.lexicon import Draw, Maker, one_of, pool, table
from tool_simulation.stages.environments.values.meanings import MOMENTS, meaning_of
from tool_simulation.stages.environments.values.moments import moment_maker
from tool_simulation.stages.environments.values.numbers import number_maker
from tool_simulation.stages.environments.values.schemas import flatten, properties, telling
from tool_simulation.stages.environments.values.texts import text_maker

DEFAULT_TODAY = date(2026, 3, 16)
NESTED_FIELDS = 5
_SELDOM_TRUE = {"deleted", "archived", "disabled", "locked", "suspended", "blocked", "failed"}


def value_maker(
    name: str,
    schema: Schema,
    *,
    about: str = "",
    today: date = DEFAULT_TODAY,
    all_fields: bool = False,
) -> Callable[[Random], Any]:
    """`about` says what the value belongs to, such as "hotel" or "book_flight".

    An object has its required and most telling properties, or with `all_fields` every one.
    """
    flat = flatten(schema)
    if all_fields and "properties" in flat:
        return ObjectMaker(properties(flat), about or name, today).make
    make = compile_maker(name, flat, about, today)
    return lambda rng: make(Draw(rng))


class ObjectMaker:
    """Makes the fields of one object so that they agree: the email matches the name."""

    def __init__(self, fields: dict[str, Schema], about: str, today: date, label: str = "") -> None:
        self.meanings = {name: _meaning(name, fields, about) for name in fields}
        self.makers: dict[str, Maker] = {}
        seen: Counter[str] = Counter()
        for name, schema in fields.items():
            meaning = self.meanings[name]
            make = compile_maker(name, schema, about, today, meaning)
            # A second city, or a second email, is that of another place or person.
            again = seen[meaning] if meaning not in (*MOMENTS, "url", "") else 0
            self.makers[name] = _apart(make, again) if again else make
            seen[meaning] += 1
        self._naming = label or next((name for name in fields if words(name) in _NAMES), None)

    def make(self, rng: Random) -> dict[str, Any]:
        return self.complete(Draw(rng), {})

    def complete(
        self, draw: Draw, given: dict[str, Any], names: Collection[str] | None = None
    ) -> dict[str, Any]:
        """The fields in `names`, or all: those given, and the others made to suit them."""
        makers = self.makers
        for name, value in given.items():
            if type(value) is str:
                learn(draw, self.meanings.get(name, ""), value)
        if naming := self._naming:
            if naming not in given and (names is None or naming in names):
                given = {**given, naming: makers[naming](draw)}
            draw.memo["label"] = str(given.get(naming, ""))
        return {
            name: given[name] if name in given else makers[name](draw)
            for name in (makers if names is None else names)
        }


_NAMES = (("name",), ("title",))


def _meaning(name: str, fields: dict[str, Schema], about: str) -> str:
    meaning, beside = meaning_of(name, fields[name], about), {stems(other) for other in fields}
    if words(name) == ("state",) and ("city",) in beside:
        return "state"
    if words(name) == ("data",) and ("mime", "type") in beside:
        return "base64"
    if meaning == "name" and words(name) == ("name",) and ("email",) in beside:
        return "person"
    return "street" if meaning == "address" and ("city",) in beside else meaning


def learn(draw: Draw, meaning: str, value: str) -> None:
    """Makes later values agree with this one."""
    if meaning == "person" and " " in value:
        draw.memo.setdefault("first", value.split(" ")[0])
        draw.memo.setdefault("last", value.rpartition(" ")[2])
    elif meaning in ("first_name", "last_name"):
        draw.memo.setdefault(meaning.removesuffix("_name"), value)
    elif meaning in ("city", "location") and (row := _places().get(value.partition(",")[0])):
        draw.memo.setdefault("place", row)
        draw.memo.setdefault("us_place", row)


@cache
def _places() -> dict[str, str]:
    rows = table("words")["us_place"] + table("words")["far_place"]
    return {row.partition(";")[0]: row for row in rows}


def _apart(make: Maker, number: int) -> Maker:
    key = f"#{number}"

    def made(draw: Draw) -> Any:
        other = draw.memo.get(key) or draw.memo.setdefault(key, Draw(draw.rng))
        return make(other)

    return made


def compile_maker(
    name: str, schema: Schema, about: str, today: date, meaning: str | None = None
) -> Maker:
    """`schema` is flat."""
    kind = schema.get("type")
    if listed := choices(schema):
        return one_of(listed)
    if kind == "object":
        return _object(name, schema, about, today)
    if kind == "array":
        return _array(name, schema, about, today)
    if kind == "null":
        return lambda draw: None
    if kind == "boolean":
        chance = 0.25 if _SELDOM_TRUE.intersection(words(name)) else 0.55
        return lambda draw: draw.random() < chance
    meaning = meaning_of(name, schema, about) if meaning is None else meaning
    if kind not in ("integer", "number"):
        return text_maker(meaning, name, schema, about, today)
    if meaning in MOMENTS:
        return moment_maker(meaning, name, schema, about, today)
    return number_maker(meaning, name, schema)


def _object(name: str, schema: Schema, about: str, today: date) -> Maker:
    fields = {field: properties(schema)[field] for field in telling(schema, NESTED_FIELDS)}
    fields |= {field: {} for field in schema.get("required", ()) if field not in fields}
    for field in properties(schema):
        if len(fields) < schema.get("minProperties", 1):
            fields[field] = properties(schema)[field]
    if fields:
        vague = words(name) in ((), ("data",), ("body",), ("item",), ("result",), ("updates",))
        maker = ObjectMaker(fields, about if vague else name, today)
        return lambda draw: maker.make(draw.rng)
    values = schema.get("additionalProperties", True)
    if values is False or schema.get("maxProperties") == 0 or "properties" in schema:
        return lambda draw: {}
    if shown := [each for each in schema.get("examples", ()) if isinstance(each, dict)]:
        return one_of(shown)
    if isinstance(values, dict) and (values.get("type", "string") != "string" or "enum" in values):
        named = schema.get("propertyNames")
        key = compile_maker("tag", named if isinstance(named, dict) else {}, about, today)
        value = compile_maker(name, values, about, today)
        return lambda draw: {key(draw): value(draw) for _ in range(draw.between(1, 2))}
    pair = pool("pair")
    return lambda draw: dict([pair(draw).split("=")])


def _array(name: str, schema: Schema, about: str, today: date) -> Maker:
    one = "_".join([*words(name)[:-1], *map(singular, words(name)[-1:])])
    if one == "body":  # a whole request, which is named by its tool
        one = about if meaning_of(about, {}) in ("field", "id", "email", "url") else "tag"
    if fixed := [compile_maker(one, item, about, today) for item in schema.get("prefixItems", ())]:
        return lambda draw: [make(draw) for make in fixed]
    items = {"description": schema.get("description", "")} | schema.get("items", {})
    make = compile_maker(one, items, about, today)
    usual = {"object": (1, 2), "number": (3, 5), "integer": (2, 4)}.get(items.get("type"), (1, 3))
    most = schema.get("maxItems", 1_000)
    fewest = min(max(schema.get("minItems", 0), usual[0]), most)
    most = min(most, max(fewest, usual[1]))
    needed, unique = schema.get("minItems", 0), schema.get("uniqueItems")

    def made(draw: Draw) -> list[Any]:
        count, values = draw.between(fewest, most), list[Any]()
        for attempt in range(count + 20 * needed):
            if len(values) == count:
                break
            value = make(Draw(draw.rng))
            if value not in values or (attempt >= 10 * needed > len(values) * 10 and not unique):
                values.append(value)
        return values

    return made
