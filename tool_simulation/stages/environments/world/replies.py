"""Putting an outcome into the shape of a tool's reply."""

from collections.abc import Callable
from datetime import date
from random import Random
from typing import Any

import msgspec

from tool_simulation.core.toolset import Schema, Tool
from tool_simulation.core.validation import compile_schema
from tool_simulation.stages.environments.values.lexicon import Draw
from tool_simulation.stages.environments.values.maker import compile_maker
from tool_simulation.stages.environments.values.names import plural
from tool_simulation.stages.environments.values.schemas import (
    flatten,
    is_scalar,
    is_shapeless,
    properties,
)
from tool_simulation.stages.environments.world.envelope import Envelope, Occasion
from tool_simulation.stages.environments.world.fitting import Mender, counterpart, reach, schema_at
from tool_simulation.stages.environments.world.operation import Outcome
from tool_simulation.stages.environments.world.refusals import Refusal
from tool_simulation.stages.environments.world.scene import Scene
from tool_simulation.stages.environments.world.spec import Record, WorldSpec, noun
from tool_simulation.stages.environments.world.topics import likely_reply


class Replier:
    def __init__(self, spec: WorldSpec, tool: Tool, today: date) -> None:
        self._does = does = spec.behaviour(tool.name)
        self._kind = spec.kinds.get(does.kind)
        self._tool, self._today = tool, today
        self._schema = schema = flatten(tool.returns or {})
        self._is_valid: Callable[[Any], bool] = compile_schema(tool.returns or {}).is_valid
        self._mender = Mender(self._stand_in)
        self._stand_ins: dict[int, Any] = {}

        self._place = place = schema_at(schema, does.at) or {}
        shown = place.get("items", place)
        self._columns: list[tuple[str, str]] = []  # a property of the reply, and its field
        if self._kind:
            fields = [*self._kind.fields, *self._kind.optional]
            pairs = (
                (p, counterpart(p, fields, does.kind, self._kind.id)) for p in properties(shown)
            )
            self._columns = [pair for pair in pairs if pair[1]]
        self._shapeless = is_shapeless(schema)
        self._envelope = None
        if does.action == "answer" and self._shapeless:
            self._envelope = Envelope(spec, tool, likely_reply(tool), today, echo_all=True)
        elif not self._shapeless and (does.at or does.receipt or does.action == "answer"):
            self._envelope = Envelope(spec, tool, schema, today)

    def reply(self, at: Scene, arguments: Record, outcome: Outcome) -> Any:
        does, payload = self._does, None
        if outcome.action != "answer" and (self._shapeless or not does.receipt):
            payload = self._payload(outcome)
        if self._envelope:
            payload = self._envelope.fill(Occasion(at, arguments, outcome, payload))
        elif self._shapeless:
            payload = self._labelled(outcome, payload)
        if not self._is_valid(payload):
            payload = self._mender.mend(does.kind or self._tool.name, payload, self._schema)
        return msgspec.to_builtins(payload)  # a copy: the records are shared

    def _payload(self, outcome: Outcome) -> Any:
        part, kind = self._does.part, self._place.get("type")
        if part:
            values = [reach(record, part) for record in outcome.records]
            if (shown := properties(self._place)) and values and isinstance(values[-1], dict):
                values[-1] = {key: value for key, value in values[-1].items() if key in shown}
            if outcome.action == "read" and values == [None] and kind in ("object", None):
                raise Refusal(f"This {noun(self._does.kind)} has no {noun(part)}.", 404)
        elif columns := self._columns:
            values = [
                {name: record[field] for name, field in columns if field in record}
                for record in outcome.records
            ]
        else:
            values = list(outcome.records)
        if outcome.action == "list":
            if kind == "string":
                return "\n".join(map(str, values)) or f"No {plural(noun(self._does.kind))} found."
            return values[0] if values and kind == "object" else values
        if (kind == "array" and not part) or (self._does.each and kind is None):
            return values
        return values[-1] if values else None

    def _labelled(self, outcome: Outcome, payload: Any) -> Any:
        """A reply for a tool whose definition gives it no shape."""
        does, kind = self._does, self._kind
        if page := outcome.page:
            cursor = {"next_cursor": page.cursor} if page.more and "cursor" in does.paging else {}
            return {does.at or plural(does.kind): payload, "total": page.total, **cursor}
        if outcome.action == "delete" and kind:
            if len(outcome.records) != 1:
                return {"deleted": len(outcome.records)}
            fields = filter(outcome.records[0].__contains__, (kind.id, kind.label))
            return {field: outcome.records[0][field] for field in fields} | {"deleted": True}
        if does.part and outcome.records:
            record = outcome.records[-1]
            which = {kind.id: record[kind.id]} if kind and kind.id else {}
            return payload if isinstance(payload, dict) else which | {does.part: payload}
        if isinstance(payload, list):
            return {plural(does.kind): payload}
        if outcome.action != "read" and kind and len(payload or ()) > 10:
            written = {
                f.partition(".")[0] for f in (*does.sets.values(), *does.assigns, *does.renews)
            }
            shown = written | {kind.id, kind.label, *does.adds.values(), *does.subtracts.values()}
            return {field: value for field, value in payload.items() if field in shown}
        return payload

    def _stand_in(self, name: str, schema: Schema) -> Any:
        """A value where the schema demands one and the record has none that fits."""
        if id(schema) not in self._stand_ins:
            make = compile_maker(name, schema, self._does.kind, self._today)
            blank: Any = [] if schema.get("type") == "array" else make(Draw(Random(name)))
            fits = is_scalar(schema) or self._mender.fits(blank, schema)
            self._stand_ins[id(schema)] = blank if fits else make(Draw(Random(name)))
        return self._stand_ins[id(schema)]
