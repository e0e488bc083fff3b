"""A definition's schemas as a model best reads them: plain, whole and self-contained.

A reference is written out in place, unless it is cyclic or the schema has grown too large.
Then it points into `$defs`. Each target is converted once, and shared.
"""

import re
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import PurePath
from typing import Any, Literal

from tool_simulation.core.documents import Document, Keys
from tool_simulation.core.schemas import (
    ANNOTATIONS,
    DEFS,
    HOLD_LIST,
    HOLD_MAP,
    HOLD_ONE,
    Schema,
    merge,
    types_of,
)
from tool_simulation.core.sources.keywords import allowing_null, own_keywords, with_sound_default
from tool_simulation.core.sources.reading import BrokenReference, Node, Reading

MAX_INLINED_SCHEMAS = 1000
MAX_INLINED_DEPTH = 24
MAX_REPLY_DEFS = 50

Standard = Literal["json-schema", "openapi-3.0", "openapi-3.1"]  # Swagger 2 counts as 3.0
_SAME_VALUE = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"}
_NESTING = HOLD_ONE | HOLD_LIST | HOLD_MAP


@dataclass(eq=False)
class _Unit:
    """A schema that is converted as one piece: a reference's target, or one that was asked for."""

    node: Node
    name: str = ""
    schema: Schema | None = None
    started: bool = False
    size: int = 0
    height: int = 0
    needs: dict["_Unit", None] = field(default_factory=dict)


class Converter:
    """Converts the schemas of requests, or those of replies."""

    def __init__(self, reading: Reading, standard: Standard, *, replies: bool) -> None:
        self._reading = reading
        self._standard = standard
        self._replies = replies
        self._units: dict[tuple[Document, Keys], _Unit] = {}
        self._named: dict[str, _Unit] = {}
        self._needs: dict[_Unit, None] = {}
        self._hidden: set[str] = set()
        self._depth = 0

    def convert(self, node: Node) -> Schema:
        """A schema that may still point into `$defs`: `finish` adds those."""
        unit = _Unit(node)
        schema = self._fill(unit, ())
        self._needs |= unit.needs
        return schema

    def opened(self, schema: Schema) -> Schema:
        """The schema with the references on its top level written out."""
        parts, seen = [schema], set()
        for index, part in enumerate(parts):
            parts[index] = {key: v for key, v in part.items() if key not in ("$ref", "allOf")}
            parts += part.get("allOf", ())
            if "$ref" in part and part["$ref"] not in seen:
                seen.add(part["$ref"])
                unit = self._named[part["$ref"].removeprefix(DEFS)]
                parts.append(self._whole(unit))
                self._needs |= unit.needs
        return merge(parts)

    def finish(self, schema: Schema) -> Schema:
        """Adds the `$defs` that the schemas converted since the last call point into."""
        needs, self._needs = self._needs, {}
        defs: dict[str, Schema] = {}
        waiting = _references(schema) if needs else []
        for name in waiting:
            if name not in defs:
                unit = self._named[name]
                # In some APIs every record leads to all others. A reply's far parts stay open.
                is_far = self._replies and len(defs) >= MAX_REPLY_DEFS
                defs[name] = {} if is_far else self._whole(unit)
                waiting += () if is_far else (needed.name for needed in unit.needs)
        return {**schema, "$defs": defs} if defs else schema

    def _whole(self, unit: _Unit) -> Schema:
        return self._fill(unit, (unit,)) if unit.schema is None else unit.schema

    def _fill(self, unit: _Unit, around: tuple[_Unit, ...]) -> Schema:
        unit.started, depth = True, self._depth
        try:
            schema = self._schema(unit.node, unit, around, 0)
        except BrokenReference:
            unit.started, self._depth = False, depth
            raise
        if self._replies and unit.name and "properties" in schema:
            schema = {**schema, "title": unit.name}  # a record's kind is inferred from it
        unit.schema = schema
        return schema

    def _schema(self, node: Node, unit: _Unit, around: tuple[_Unit, ...], level: int) -> Schema:
        """`around` holds the units being converted that describe this very same value."""
        raw = node.value
        warn = partial(self._reading.warn, node)
        if not isinstance(raw, dict):
            if raw is False:
                return {"not": {}}
            if isinstance(raw, list | int | float) and raw is not True:
                warn("is not a schema, so any value is taken.")
            raw = {"type": raw} if isinstance(raw, str) else {}
        elif "$ref" in raw and self._standard == "openapi-3.0":
            raw = {key: raw[key] for key in ("$ref", "description") if key in raw}
        unit.size += 1
        unit.height = max(unit.height, level)
        schema = own_keywords(raw, warn)
        if "title" in schema and not _says_more(schema["title"], node.keys):
            del schema["title"]
        if "type" in schema and True in (raw.get("nullable"), raw.get("x-nullable")):
            widened = allowing_null(schema)
            # OpenAPI takes null only where an enum lists it. Gemini's enums cannot.
            is_openapi = self._standard != "json-schema"
            schema = {**schema, "type": widened["type"]} if is_openapi else widened
        self._depth += 1
        for key in [key for key in schema if key in _NESTING]:
            inner = around if key in _SAME_VALUE else ()
            held = (node / key).holding(schema[key])
            if key in HOLD_MAP:
                schema[key] = {
                    n: self._schema(held / n, unit, inner, level + 1) for n in held.value
                }
            elif key in HOLD_LIST:
                schema[key] = [self._schema(n, unit, inner, level + 1) for n in held.elements()]
            elif held.value == {} or not isinstance(held.value, bool):
                schema[key] = self._schema(held, unit, inner, level + 1)
        parts = schema.pop("allOf", [])
        if "$ref" in schema:
            target = self._reading.target(node.holding({"$ref": schema.pop("$ref")}))
            parts.insert(0, self._referred(target, unit, around, level))
        self._depth -= 1
        if "discriminator" in raw:
            _tell_apart(schema, node)
        schema = self._tidied(_without_null_variant(merge([schema, *parts]) if parts else schema))
        return with_sound_default(schema, warn) if "default" in schema else schema

    def _referred(self, node: Node, into: _Unit, around: tuple[_Unit, ...], level: int) -> Schema:
        unit = self._units.get(node.identity) or self._new_unit(node)
        if around and (base := self._as_parent(node, around[-1])):
            return self._schema(base, into, (*around, unit), level)
        if unit in around:
            return {}
        if not unit.started and self._depth < MAX_INLINED_DEPTH:
            self._fill(unit, (*around, unit))
        if (
            unit.schema is None
            or into.size + unit.size > MAX_INLINED_SCHEMAS
            or level + unit.height > MAX_INLINED_DEPTH
        ):
            into.needs[unit] = None
            return {"$ref": DEFS + unit.name}
        into.size += unit.size
        into.height = max(into.height, level + unit.height)
        into.needs |= unit.needs
        return unit.schema

    def _as_parent(self, node: Node, child: _Unit) -> Node | None:
        """A parent that lists its children hands down all but that list."""
        for key in ("oneOf", "anyOf"):
            if key in node.fields and key not in child.node.fields:
                for variant in (node / key).elements():
                    is_reference = isinstance(variant.fields.get("$ref"), str)
                    if (
                        is_reference
                        and self._reading.target(variant).identity == child.node.identity
                    ):
                        return node.holding({k: v for k, v in node.fields.items() if k != key})
        return None

    def _new_unit(self, node: Node) -> _Unit:
        stem = str(node.keys[-1]) if node.keys else PurePath(node.document.name).stem
        name = stem = re.sub(r"[^\w.-]", "_", stem, flags=re.ASCII)
        numbers = count(len(self._named))
        while name in self._named or not name:
            name = f"{stem}{next(numbers)}"
        unit = self._units[node.identity] = self._named[name] = _Unit(node, name)
        return unit

    def _tidied(self, schema: Schema) -> Schema:
        """Leaves out the fields that do not travel in this direction."""
        if self._standard == "json-schema" or not ("properties" in schema or "required" in schema):
            return schema
        mark = "writeOnly" if self._replies else "readOnly"
        fields = schema.get("properties", {})
        if hidden := {name for name, held in fields.items() if held.get(mark)}:
            self._hidden |= hidden
            fields = {name: held for name, held in fields.items() if name not in hidden}
            schema = {**schema, "properties": fields}
        if self._hidden.intersection(schema.get("required", ())) and "properties" in schema:
            required = [
                name for name in schema["required"] if name in fields or name not in self._hidden
            ]
            schema = {**schema, "required": required}
        return schema


def _says_more(title: str, keys: Keys) -> bool:
    """Generators give each schema a title that only repeats its name."""
    name = str(keys[-1]) if keys else ""
    return (
        " " in title and re.sub(r"[\W_]", "", title).lower() != re.sub(r"[\W_]", "", name).lower()
    )


def _tell_apart(schema: Schema, node: Node) -> None:
    """Variants often differ only by their discriminator, which plain JSON Schema does not see."""
    name = (node / "discriminator").text("propertyName")
    mapping = (node / "discriminator" / "mapping").fields
    for key in ("oneOf", "anyOf"):
        for index, variant in enumerate((node / key).elements() if name else ()):
            converted, reference = schema[key][index], variant.text("$ref")
            tag = converted.get("properties", {}).get(name, {})
            if reference and "const" not in tag and len(tag.get("enum", ())) != 1:
                own = reference.rpartition("/")[2]
                values = [value for value, to in mapping.items() if to in (reference, own)] or [own]
                if set(values) <= set(map(str, tag.get("enum", values))):
                    pin = {"properties": {name: {"enum": values}}, "required": [name]}
                    schema[key][index] = merge([converted, pin])


def _without_null_variant(schema: Schema) -> Schema:
    """Shortens "X or null" to X with one more type."""
    for key in ("anyOf", "oneOf"):
        if len(variants := schema.get(key, ())) in (1, 2):
            rest = {name: value for name, value in schema.items() if name != key}
            if len(variants) == 1:
                return merge([rest, variants[0]])
            plain = [each for each in variants if types_of(each) != ["null"]]
            if (
                len(plain) == 1
                and "type" in plain[0]
                and {"$ref", *_SAME_VALUE}.isdisjoint(plain[0])
            ):
                if rest.keys() <= ANNOTATIONS:
                    return merge([rest, allowing_null(plain[0])])
    return schema


def _references(schema: Any) -> list[str]:
    names: list[str] = []
    waiting, seen = [schema], set()
    for each in waiting:
        if isinstance(each, dict) and id(each) not in seen:
            seen.add(id(each))
            if "$ref" in each:
                names.append(each["$ref"].removeprefix(DEFS))
            for key in _NESTING.intersection(each):
                held = each[key]
                waiting += (
                    held.values() if key in HOLD_MAP else held if key in HOLD_LIST else [held]
                )
    return sorted(names)
