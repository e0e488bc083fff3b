"""Putting an outcome into the shape of a tool's reply."""

from datetime import date
from functools import cache
from typing import Any

import msgspec
from msgspec.structs import replace

from tool_simulation.core.names import plural, singular, words
from tool_simulation.core.toolset import Schema, Tool
from tool_simulation.core.validation import compile_schema
from tool_simulation.stages.environments.values.schemas import flatten, is_shapeless, properties
from tool_simulation.stages.environments.world import fitting
from tool_simulation.stages.environments.world.envelope import Envelope, Occasion
from tool_simulation.stages.environments.world.fitting import counterpart, reach
from tool_simulation.stages.environments.world.listing import Page
from tool_simulation.stages.environments.world.operation import Outcome
from tool_simulation.stages.environments.world.refusals import Refusal
from tool_simulation.stages.environments.world.scene import Scene
from tool_simulation.stages.environments.world.spec import Kind, Record, WorldSpec, noun
from tool_simulation.stages.environments.world.verbs import (
    only_looks,
    projection,
    read_name,
    sense_of,
)

_MOST_SHOWN = 10  # fields of a written record, where the reply has no schema


def _as_own_tool(tool: Tool, job: str) -> Tool:
    """One job of a many-purpose tool, named as a tool that did only that would be."""
    verb = "" if sense_of(job) or not only_looks(tool) else "list_"
    about = "" if words(job)[1:] or verb else "_".join(["", *read_name(tool).things])
    return replace(tool, name=f"{verb}{job}{about}", description="")


def _paths(kind: Kind) -> list[str]:
    inner = [f"{name}.{part}" for name, each in kind.fields.items() for part in properties(each)]
    return [*kind.fields, *inner]


class Replier:
    def __init__(self, spec: WorldSpec, tool: Tool, today: date) -> None:
        self._does = does = spec.behaviour(tool.name)
        self._kind = kind = spec.kinds.get(does.kind, Kind())
        self._name, returns = tool.name, tool.returns or {}
        self._schema = schema = flatten(returns)
        self._branches = [flatten(each, returns) for each in returns.get("oneOf", ())]
        self._check, self._mender = compile_schema(returns), fitting.Mender(does.kind, today)

        self._place = place = fitting.schema_at(schema, does.at) or {}
        shown = place.get("items", place)
        self._inner = "" if does.part else fitting.inner_part(shown)
        self._inner = "" if self._inner in (*kind.fields, *kind.optional) else self._inner
        self._columns = self._columns_of(shown)
        self._inner_columns = self._columns_of(properties(shown).get(self._inner, {}))
        self._shapeless = is_shapeless(schema)
        self._envelope = None
        if does.action == "answer" or (not self._shapeless and (does.at or does.receipt)):
            self._envelope = Envelope(spec, tool, {} if self._shapeless else schema, today)
        self._projection = "" if does.writes else projection(tool)
        self._job_envelope = cache(lambda job: Envelope(spec, _as_own_tool(tool, job), {}, today))
        # What a name adds to a listing in plain text, as list_files_with_sizes does.
        added = set(map(singular, read_name(tool).after))
        self._extras = [path for path in _paths(kind) if path.rpartition(".")[2] in added]

    def _columns_of(self, shown: Schema) -> dict[str, str]:
        """By property of the reply, its field."""
        fields, kind = [*self._kind.fields, *self._kind.optional], self._does.kind
        found = {name: counterpart(name, fields, kind, self._kind.id) for name in properties(shown)}
        return {name: field for name, field in found.items() if field}

    def reply(self, at: Scene, arguments: Record, outcome: Outcome) -> Any:
        payload = None
        if outcome.action != "answer" and (self._shapeless or not self._does.receipt):
            payload = self._only_asked_fields(self._payload(outcome), arguments)
        envelope, switch = self._envelope, self._does.switch
        if outcome.action == "answer" and switch and self._shapeless:
            envelope = self._job_envelope(str(arguments.get(switch)))
        if envelope:
            shown = outcome.records
            page = outcome.page or Page(0, len(shown), len(shown))
            payload = envelope.fill(Occasion(at, self._name, arguments, shown, page, payload))
        elif self._shapeless:
            payload = self._labelled(outcome, payload)
        if not self._check.is_valid(payload):
            at.memory.inventions += 1  # a stand-in is made up too
            payload = self._mended(payload)
        return msgspec.to_builtins(payload)  # a copy: the records are shared

    def records_in(self, reply: Any) -> list[Record]:
        found = reach(reply, self._does.at) if self._does.kind else None
        listed = (
            each for each in (found if type(found) is list else [found]) if type(each) is dict
        )
        return [each | each.get(self._inner, {}) for each in listed]

    def _mended(self, payload: Any) -> Any:
        """A flat schema has lost its other branches, so the real one has the last word."""
        does = self._does
        above = len(does.at.split(".")) * bool(does.at) + (does.action == "list")
        for schema in (self._schema, *self._branches):
            mended = self._mender.mend(self._name, payload, schema)
            if self._check.is_valid(mended := fitting.pruned(mended, self._check, above)):
                return mended
        return self._mender.mend(self._name, payload, self._schema)

    def _shown(self, record: Record) -> Record:
        shown = {name: record[f] for name, f in self._columns.items() if f in record}
        if self._inner:
            shown[self._inner] = {
                n: record[f] for n, f in self._inner_columns.items() if f in record
            }
        return shown

    def _payload(self, outcome: Outcome) -> Any:
        part, kind, records = self._does.part, self._place.get("type"), outcome.records
        if part:
            values = [reach(record, part) for record in records]
            if (shown := properties(self._place)) and values and isinstance(values[-1], dict):
                values[-1] = {key: value for key, value in values[-1].items() if key in shown}
            if outcome.action == "read" and values == [None] and kind in ("object", None):
                raise Refusal(f"This {noun(self._does.kind)} has no {noun(part)}.", 404)
        else:
            values = list(map(self._shown, records) if self._columns or self._inner else records)
        if outcome.action == "list":
            if kind == "string":
                lines = map(self._line, values, records)
                return "\n".join(lines) or f"No {plural(noun(self._does.kind))} found."
            if kind == "object" and not properties(self._place):
                return self._keyed(records)
            return values[0] if values and kind == "object" else values
        if (kind == "array" and not part) or (self._does.each and kind is None):
            return values
        return values[-1] if values else None

    def _only_asked_fields(self, payload: Any, arguments: Record) -> Any:
        """Narrows records to a call's `fields`, as far as the reply's schema allows."""
        asked = arguments.get(self._projection) or []
        names = {*(asked.split(",") if isinstance(asked, str) else map(str, asked))}
        if names.isdisjoint(self._kind.fields):
            return payload
        shown = self._place.get("items", self._place)
        names |= {self._kind.id, *shown.get("required", ())}

        def narrowed(record: Any) -> Any:
            return {f: record[f] for f in record if f in names} if type(record) is dict else record

        return list(map(narrowed, payload)) if type(payload) is list else narrowed(payload)

    def _line(self, value: Any, record: Record) -> str:
        extras = [f"{path.rpartition('.')[2]}: {reach(record, path)}" for path in self._extras]
        if self._does.part not in ("", self._kind.id, self._kind.label):
            return f"{record.get(self._kind.id)}: {value}"
        return f"{value} ({', '.join(extras)})" if extras else str(value)

    def _keyed(self, records: list[Record]) -> Record:
        """A list as a mapping: by id, or by parent if the reply says that it is grouped."""
        if "grouped" not in self._place.get("description", "") or not self._kind.parent:
            return {str(record.get(self._kind.id)): record for record in records}
        groups: Record = {}
        for record in records:
            groups.setdefault(str(record.get(self._kind.parent)), []).append(record)
        return groups

    def _labelled(self, outcome: Outcome, payload: Any) -> Any:
        """A reply for a tool whose definition gives it no shape."""
        does, kind, records = self._does, self._kind, outcome.records
        if page := outcome.page:
            cursor = {"next_cursor": page.cursor} if page.more and "cursor" in does.paging else {}
            return {does.at or plural(does.kind): payload, "total": page.total, **cursor}
        if outcome.action == "delete":
            if len(records) != 1:
                return {"deleted": len(records)}
            which = {f: records[0][f] for f in (kind.id, kind.label) if f in records[0]}
            return which | {"deleted": True}
        if does.part and records:
            which = {kind.id: records[-1][kind.id]} if kind.id else {}
            return payload if isinstance(payload, dict) else which | {does.part: payload}
        if isinstance(payload, list):
            return {plural(does.kind): payload}
        if outcome.action != "read" and len(payload or ()) > _MOST_SHOWN:
            shown = {field.partition(".")[0] for field in does.written} | {kind.id, kind.label}
            return {field: value for field, value in payload.items() if field in shown}
        return payload
