"""Reaching into JSON data, and making it fit a schema."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from functools import reduce
from operator import getitem
from random import Random
from typing import Any

import msgspec
from jsonschema_rs import Validator

from tool_simulation.core.names import ID_WORDS, spelling, stems
from tool_simulation.core.record import to_json
from tool_simulation.core.toolset import Schema
from tool_simulation.core.validation import compile_schema
from tool_simulation.stages.environments.values.lexicon import Draw, table
from tool_simulation.stages.environments.values.maker import DEFAULT_TODAY, compile_maker
from tool_simulation.stages.environments.values.schemas import json_type, properties

_INNER = ("properties", "additionalProperties", "items")
_ANYTHING: Schema = {}


def reach(data: Any, path: str) -> Any:
    """The value at a dotted path, or None. A key may itself hold dots."""
    if not isinstance(data, dict):
        return None if path else data
    if path in data:
        return data[path]
    head, dot, rest = path.partition(".")
    return reach(data.get(head), rest) if dot else None if path else data


def with_value(data: Any, path: str, value: Any) -> dict[str, Any]:
    """A copy of `data` with `value` at a dotted path. The rest is shared."""
    data = data if isinstance(data, dict) else {}
    head, dot, rest = path.partition(".")
    if not dot or path in data:
        return {**data, path: value}
    return {**data, head: with_value(data.get(head), rest, value)}


def schema_at(schema: Schema, path: str) -> Schema | None:
    if not path or path in properties(schema):
        return properties(schema)[path] if path else schema
    head, _, rest = path.partition(".")
    return schema_at(properties(schema)[head], rest) if head in properties(schema) else None


def is_number(schema: Schema) -> bool:
    return schema.get("type") in ("integer", "number")


def naming_property(schema: Schema) -> str:
    """Where an object holds the text that stands for it, as a label does its name."""
    return next((name for name in ("login", "username", "name") if name in properties(schema)), "")


def inner_part(record: Schema) -> str:
    """The property in which a record keeps fields of its own, as `attributes`; or ""."""
    known = properties(record)
    for name in ("attributes", "properties", "fields", "metadata"):
        inner = properties(known.get(name, {})).keys()
        if inner and inner.isdisjoint(known) and known.keys().isdisjoint(("name", "title")):
            return name if name != "metadata" or "name" in inner else ""
    return ""


def counterpart(name: str, fields: Iterable[str], kind: str = "", id: str = "") -> str:
    """The field that `name` spells in another way, as `petName` does a pet's `name`; or ""."""
    fields = list(fields)
    if name in fields:
        return name
    for bare in (spelling, lambda text: "".join(_bare(text, kind))):
        if found := next((field for field in fields if bare(field) == bare(name)), ""):
            return found
    said = _bare(name, kind)
    return id if len(said) == 1 and said[0] in ID_WORDS else ""


def _bare(name: str, kind: str) -> tuple[str, ...]:
    """A name's words without those of its kind, and without a "new" in front."""
    said = stems(name)
    while len(said) > 1 and (said[0] == "new" or said[0] in stems(kind)):
        said = said[1:]
    return said


def coerce(value: Any, schema: Schema) -> Any:
    """The same value in the type and spelling that a flat schema wants, if it has one."""
    wanted, given = schema.get("type"), json_type(value)
    if "enum" in schema and value not in schema["enum"]:
        forms = [spelling(str(value)) + ending for ending in ("", "d", "ed")]
        forms += map(spelling, table("states").get(forms[0], ()))  # START leads to "running"
        alike = {spelling(str(each)): each for each in schema["enum"]}
        return next((alike[form] for form in forms if form in alike), value)
    if wanted == given or value is None:
        return value
    if wanted == "array":
        return [coerce(value, schema.get("items", {}))]
    if wanted == "string":
        return to_json(value)
    if given == "string" and wanted in ("integer", "number"):
        with suppress(ValueError):
            return int(value) if wanted == "integer" or value.isdecimal() else float(value)
    return value


class Mender:
    """Makes values fit flat schemas, and keeps all that it can of them."""

    def __init__(self, about: str, today: date = DEFAULT_TODAY) -> None:
        self._about, self._today = about, today
        self._checks: dict[int, tuple[Schema, Validator, Validator]] = {}
        self._stand_ins: dict[int, Any] = {}

    def mend(self, name: str, value: Any, schema: Schema) -> Any:
        kept = self._kept(name, value, schema)
        return self._stand_in(name, schema) if kept is None else kept

    def _kept(self, name: str, value: Any, schema: Schema) -> Any:
        if id(schema) not in self._checks:
            outer = {key: each for key, each in schema.items() if key not in _INNER}
            self._checks[id(schema)] = schema, compile_schema(schema), compile_schema(outer)
        _, whole, outside = self._checks[id(schema)]
        if whole.is_valid(value):
            return value
        naming = isinstance(value, str) and naming_property(schema)
        value = {naming: value} if naming else coerce(value, schema)
        if isinstance(value, list) and schema.get("type") == "array":
            items = value[: schema.get("maxItems")]
            value = [self.mend(name, item, schema["items"]) for item in items]
        elif isinstance(value, dict) and schema.get("type") == "object":
            known, others = properties(schema), schema.get("additionalProperties", True)
            other = others if isinstance(others, dict) else _ANYTHING
            value = {
                key: kept
                for key, item in value.items()
                if key in known or others is not False
                if (kept := self._kept(key, item, known.get(key, other))) is not None
            }
            for key in schema.get("required", ()):
                if key not in value:
                    inner = known.get(key, _ANYTHING)
                    value[key] = None if inner.get("nullable") else self._stand_in(key, inner)
        return value if outside.is_valid(value) else None

    def _stand_in(self, name: str, schema: Schema) -> Any:
        """A value where the schema demands one and the record has none that fits."""
        if id(schema) not in self._stand_ins:
            empty = schema.get("type") == "array" and not schema.get("minItems")
            make = compile_maker(name, schema, self._about, self._today)
            self._stand_ins[id(schema)] = [] if empty else make(Draw(Random(name)))
        return self._stand_ins[id(schema)]


def pruned(value: Any, check: Validator, depth: int) -> Any:
    """A copy without the parts below `depth` that offend, as where two of a oneOf both match."""
    while (error := next(check.iter_errors(value), None)) and len(error.instance_path) > depth:
        value, (*above, last) = msgspec.to_builtins(value), error.instance_path
        del reduce(getitem, above, value)[last]
    return value
