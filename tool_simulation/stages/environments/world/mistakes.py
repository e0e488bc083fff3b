"""Checking a world against itself and against its tools."""

from collections.abc import Iterable, Iterator
from itertools import islice
from math import inf

import jsonschema_rs

from tool_simulation.core.documents import Keys
from tool_simulation.core.toolset import Schema, Tool, Toolset
from tool_simulation.core.utils.hints import hint
from tool_simulation.core.validation import compile_schema
from tool_simulation.stages.environments.values.schemas import flatten, properties
from tool_simulation.stages.environments.world.fitting import schema_at
from tool_simulation.stages.environments.world.spec import ANY_TEXT, Behaviour, Kind, WorldSpec

Mistakes = Iterator[tuple[Keys, str]]  # each is a place and a cause
_NEEDS_A_KIND = ("kind", "cases", "id", "written", "requires", "selectors")


def find_mistakes(spec: WorldSpec, tools: Toolset) -> Mistakes:
    """Stop at the first: later checks rely on earlier ones."""
    for name, kind in spec.kinds.items():
        yield from _under(("kinds", name), _kind_mistakes(spec, kind))
    for name in spec.kinds:
        if name in islice(spec.ancestors(name), len(spec.kinds)):
            yield ("kinds", name, "parent"), "a kind cannot belong to itself."
    unlisted = {tool.name for tool in tools} - set(spec.tools)
    for name, does in spec.tools.items():
        if name in tools:
            yield from _under(("tools", name), _Behaviour(spec, does, tools[name]).mistakes())
        elif (guess := hint(name, unlisted)).startswith("Did"):
            yield ("tools", name), f"no such tool. {guess}"


def _under(keys: Keys, mistakes: Mistakes) -> Mistakes:
    return (((*keys, *inner), cause) for inner, cause in mistakes)


def _unknown(keys: Keys, what: str, name: str, known: Iterable[str]) -> Mistakes:
    if name not in (known := list(known)):
        yield keys, f"no {what} named {name!r}. {hint(name, known)}"


def _kind_mistakes(spec: WorldSpec, kind: Kind) -> Mistakes:
    for field, schema in kind.fields.items():
        try:
            compile_schema(schema)
        except jsonschema_rs.ValidationError as error:
            yield ("fields", field), f"not a valid JSON Schema: {error.message}."
        if schema.get("enum") == [] or schema.get("minimum", -inf) > schema.get("maximum", inf):
            yield ("fields", field), "no value fits this schema."
    for key in ("id", "label"):
        if name := getattr(kind, key):
            yield from _unknown((key,), "field", name, kind.fields)
    for field, target in kind.links.items():
        yield from _unknown(("links", field), "field", field, kind.fields)
        yield from _unknown(("links", field), "kind with an id", target, _with_ids(spec))
    if kind.parent:
        yield from _unknown(("parent",), "link", kind.parent, kind.links)


def _with_ids(spec: WorldSpec) -> list[str]:
    return [name for name, kind in spec.kinds.items() if kind.id]


def record_mistakes(kind: Kind, records: list[dict[str, object]]) -> Mistakes:
    checks = {field: compile_schema(schema) for field, schema in kind.fields.items()}
    ids = set()
    for place, record in enumerate(records):
        for field, value in record.items():
            if field not in checks and field not in kind.optional:
                yield from _unknown((place, field), "field", field, [*checks, *kind.optional])
            elif field in checks and value is not None and not checks[field].is_valid(value):
                yield (place, field), f"{next(checks[field].iter_errors(value)).message}."
        if kind.id in record:
            if str(record[kind.id]) in ids:
                yield (place, kind.id), f"an earlier record has the id {record[kind.id]!r}."
            ids.add(str(record[kind.id]))


class _Behaviour:
    def __init__(self, spec: WorldSpec, does: Behaviour, tool: Tool) -> None:
        self._spec, self._does = spec, does
        self._arguments = properties(flatten(tool.parameters, depth=1))
        self._reply: Schema = flatten(tool.returns or {})

    def mistakes(self) -> Mistakes:
        does = self._does
        for argument, ref in does.refs.items():
            yield from self._argument(("refs", argument), argument)
            kind, _, field = ref.partition(".")
            yield from _unknown(("refs", argument), "kind with an id", kind, _with_ids(self._spec))
            if field:
                yield from self._field(("refs", argument), field, kind)
        if does.action != "answer" or any(getattr(does, key) for key in _NEEDS_A_KIND):
            yield from _unknown(("kind",), "kind", does.kind, self._spec.kinds)
            yield from self._about_records()

    def _about_records(self) -> Mistakes:
        does, kind = self._does, self._spec.kinds[self._does.kind]
        for key in ("id", "each", "switch"):
            if argument := getattr(does, key):
                yield from self._argument((key,), argument)
        picks = does.action in ("read", "update", "delete")
        if kind.id and picks and not (does.id or does.selectors):
            yield ("action",), f"say which {does.kind} to {does.action}, with id or filters."
        if not kind.id and (does.id or does.catalogue or does.action == "create"):
            yield ("kind",), f"there is only one {does.kind}, since that kind has no id."
        for key in ("by", "part"):
            if field := getattr(does, key):
                yield from self._field((key,), field)
        for key in ("sets", "adds", "subtracts", "filters", "searches", "at_least", "at_most"):
            for argument, field in getattr(does, key).items():
                yield from self._argument((key, argument), argument)
                holder, _, inner = field.partition(".")
                if key in ("adds", "subtracts") and inner and holder in does.refs:
                    other, _ = self._spec.target(does.refs[holder])
                    yield from self._field((key, argument), inner, other)
                elif field != ANY_TEXT or key not in ("sets", "searches"):
                    yield from self._field((key, argument), field)
        for role, argument in does.paging.items():
            yield from self._argument(("paging", role), argument)
        for field in does.renews:
            yield from _unknown(("renews",), "field", field, kind.fields)
        for field, value in does.assigns.items():
            yield from self._values(("assigns", field), field, [value])
        for place, each in enumerate(does.requires):
            yield from self._values(("requires", place), each.field, [*each.one_of, *each.none_of])
        if does.at and properties(self._reply) and schema_at(self._reply, does.at) is None:
            yield from _unknown(("at",), "property of the reply", does.at, properties(self._reply))

    def _argument(self, keys: Keys, path: str) -> Mistakes:
        name = path if path in self._arguments else path.partition(".")[0]
        return _unknown(keys, "argument", name, self._arguments)

    def _field(self, keys: Keys, path: str, kind: str = "") -> Mistakes:
        held = self._spec.kinds[kind or self._does.kind]
        fields = [*held.fields, *held.optional]
        return _unknown(keys, "field", path if path in fields else path.partition(".")[0], fields)

    def _values(self, keys: Keys, field: str, values: list[object]) -> Mistakes:
        yield from self._field(keys, field)
        schema = self._spec.kinds[self._does.kind].fields.get(field, {})
        for value in values:
            if value not in (None, {}, []):
                for error in compile_schema(schema).iter_errors(value):
                    yield keys, f"{error.message}."
