"""Reaching into JSON data, and making it fit a schema."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from tool_simulation.core.record import to_json
from tool_simulation.core.toolset import Schema
from tool_simulation.core.validation import compile_schema
from tool_simulation.stages.environments.values.lexicon import table
from tool_simulation.stages.environments.values.names import ID_WORDS, spelling, stems
from tool_simulation.stages.environments.values.schemas import json_type, properties


def reach(data: Any, path: str) -> Any:
    """The value at a dotted path, or None. A key may itself hold dots."""
    if not isinstance(data, dict):
        return None if path else data
    if path in data:
        return data[path]
    head, dot, rest = path.partition(".")
    return reach(data.get(head), rest) if dot else None if path else data


def with_value(data: Any, path: str, value: Any) -> Any:
    """A copy of `data` with `value` at a dotted path. The rest is shared."""
    data = data if isinstance(data, dict) else {}
    head, dot, rest = path.partition(".")
    if not dot or path in data:
        return {**data, path: value} if path else value
    return {**data, head: with_value(data.get(head), rest, value)}


def schema_at(schema: Schema, path: str) -> Schema | None:
    if not path or path in properties(schema):
        return properties(schema)[path] if path else schema
    head, _, rest = path.partition(".")
    return schema_at(properties(schema)[head], rest) if head in properties(schema) else None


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

    def __init__(self, make: Callable[[str, Schema], Any]) -> None:
        self._make = make
        self._checks: dict[int, tuple[Schema, Callable[[Any], bool]]] = {}

    def fits(self, value: Any, schema: Schema) -> bool:
        if id(schema) not in self._checks:
            self._checks[id(schema)] = schema, compile_schema(schema).is_valid
        return self._checks[id(schema)][1](value)

    def mend(self, name: str, value: Any, schema: Schema) -> Any:
        kept = self._kept(name, value, schema)
        return self._make(name, schema) if kept is None else kept

    def _kept(self, name: str, value: Any, schema: Schema) -> Any:
        if self.fits(value, schema):
            return value
        value = coerce(value, schema)
        if isinstance(value, list) and schema.get("type") == "array":
            items = value[: schema.get("maxItems")]
            value = [self.mend(name, item, schema["items"]) for item in items]
        elif isinstance(value, dict) and schema.get("type") == "object":
            known, others = properties(schema), schema.get("additionalProperties", True)
            value = {
                key: kept
                for key, item in value.items()
                if key in known or others is not False
                if (kept := self._kept(key, item, known.get(key, _as_schema(others)))) is not None
            }
            for key in schema.get("required", ()):
                if key not in value:
                    value[key] = self._make(key, known.get(key, _ANYTHING))
        return value if self.fits(value, schema) else None


_ANYTHING: Schema = {}


def _as_schema(schema: Schema | bool) -> Schema:
    return schema if isinstance(schema, dict) else _ANYTHING
