"""Picks the records that a task is about."""

from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Any

from tool_simulation.core.calls import render_call
from tool_simulation.core.errors import InputError
from tool_simulation.core.record import Call, Result
from tool_simulation.core.task import Split
from tool_simulation.core.toolset import Schema
from tool_simulation.stages.environments.world import World
from tool_simulation.stages.environments.world.spec import Record

Records = dict[str, Record]  # by kind

_TRIES = 16


class Unfit(Exception):
    """This draw gives no right task. Another may.

    If a call failed, the arguments are its tool and the cause.
    """


class Cast:
    """One task's own state of the world, and its draws from it."""

    def __init__(self, world: World, split: Split, rng: Random) -> None:
        self.world, self.kinds, self.split, self.rng = world, world.spec.kinds, split, rng
        self.state = world.fresh(split)

    def pick(
        self, kind: str, among: Mapping[str, Record], suits: Callable[[Record], bool] = bool
    ) -> Record:
        """A record that belongs to its ancestors in `among`."""
        shape = self.kinds[kind]
        scoped = shape.parent and any(a in among for a in self.world.spec.ancestors(kind))
        records: Sequence[Record]
        for _ in range(_TRIES):
            if scoped:
                parent_kind = shape.links[shape.parent]
                parent = among.get(parent_kind) or self.pick(parent_kind, among)
                records = self.state.find(kind, **{shape.parent: self.id_of(parent_kind, parent)})
            else:
                records = self.world.records(kind, self.split)
            record = self.current(kind, self.rng.choice(records)) if records else None
            if record and suits(record):
                return record
        raise Unfit

    def execute(self, call: Call) -> Result:
        try:
            return self.state.execute(call)
        except Exception as error:
            if not (function := self.world.spec.behaviour(call.name).python):
                raise
            raise InputError(
                f"{function}: {type(error).__name__}: {error}, for {render_call(call)}. "
                "To turn a call down, raise Refusal."
            ) from error

    def current(self, kind: str, record: Record) -> Record | None:
        """The record as it stands now; None once it is deleted."""
        return self.state.get(kind, self.id_of(kind, record))

    def id_of(self, kind: str, record: Record) -> Any:
        return record.get(self.kinds[kind].id)

    def lineage(self, kind: str, record: Record) -> Records:
        """The record and its ancestors."""
        shape = self.kinds[kind]
        if shape.parent:
            parent_kind = shape.links[shape.parent]
            if parent := self.state.get(parent_kind, record.get(shape.parent)):
                return self.lineage(parent_kind, parent) | {kind: record}
        return {kind: record}


def field_of(record: Any, path: str) -> Any:
    for name in path.split("."):
        record = record.get(name) if isinstance(record, dict) else None
    return record


def as_argument(value: Any, schema: Schema) -> Any:
    """A record's value in the type that an argument takes."""
    kind = schema.get("type")
    if kind == "array":
        items = value[:1] if isinstance(value, list) else [value]
        return [as_argument(item, schema.get("items") or {}) for item in items]
    if isinstance(value, list):
        return as_argument(value[0], schema) if value else None
    if kind == "string" and type(value) is int:
        return str(value)
    if kind in ("integer", "number") and isinstance(value, str) and value.isdecimal():
        return int(value)
    return value
