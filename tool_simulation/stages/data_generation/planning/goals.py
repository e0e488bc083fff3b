"""Draws a goal: one call that a user could want, with the records that it is about."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from msgspec.structs import replace

from tool_simulation.core.names import words
from tool_simulation.core.record import Call, Result
from tool_simulation.stages.data_generation.plan import Effect, Exchange, Ref, Value, Wish
from tool_simulation.stages.data_generation.planning.abilities import Ability, destroys
from tool_simulation.stages.data_generation.planning.cast import (
    Cast,
    Records,
    Unfit,
    as_argument,
    field_of,
)
from tool_simulation.stages.data_generation.planning.files import around_file, is_other_medium
from tool_simulation.stages.data_generation.planning.options import TEXTS, choose_arguments
from tool_simulation.stages.environments.values import meaning_of
from tool_simulation.stages.environments.values.places import regions
from tool_simulation.stages.environments.world.spec import ANY_TEXT, Record, noun

# Values that a user or a model has listed, by tool and argument.
Pools = Mapping[str, Mapping[str, Sequence[Any]]]

_ROOM = re.compile("(?i)climate|thermostat|heating|room")
_POOL_SHARE, _WITH_REGION = 0.6, 0.4
_TRIES = 6


@dataclass(slots=True)
class Goal:
    ability: Ability
    effect: Effect
    values: dict[str, Value] = field(default_factory=dict)
    records: Records = field(default_factory=dict)  # those that it is about, with their ancestors
    named: Records = field(default_factory=dict)  # by argument, the record that it points at
    lookups: list[Exchange] = field(default_factory=list)  # still to be made, in order
    about: str = ""
    stateless: bool = False  # its call touches no record

    @property
    def destructive(self) -> bool:
        job = self.values.get(self.ability.behaviour.switch)
        return self.ability.destructive or bool(job and destroys(job.value))

    @property
    def call(self) -> Call:
        said = {name: value.value for name, value in self.values.items()}
        implied = {name: value for name, value in self.ability.implied.items() if name not in said}
        return Call(self.ability.name, said | implied)

    def wish(self, result: Result | None = None) -> Wish:
        ability, values = self.ability, tuple(self.values.values())
        label, browsing = ability.shape.label, ability.browses
        return Wish(
            ability.tool, values, self.effect, ability.noun, label, self.about, result, browsing
        )

    def change(self, name: str, **changes: Any) -> None:
        self.values[name] = replace(self.values[name], **changes)

    def settle(self) -> None:
        """Marks what the user has just said as said before."""
        for name, value in self.values.items():
            if value.source == "said":
                self.values[name] = replace(value, source="earlier", replaces=None)


class Goals:
    def __init__(self, cast: Cast, pools: Pools) -> None:
        self._cast, self._rng, self._pools = cast, cast.rng, pools

    def draw(self, ability: Ability, use: int, about: Records | None = None) -> Goal:
        """A goal that points at records by their ids."""
        does, goal = ability.behaviour, Goal(ability, ability.effect, records=dict(about or {}))
        names, chosen = choose_arguments(ability, use, about or {}, self._rng)
        action = does.cases.get(str(chosen.get(does.switch)), does.action)
        if action != "answer":
            goal.effect = action
        else:
            goal.effect, goal.stateless = "read" if ability.reads else "other", True
        if goal.effect == "create" and (does.switch or does.id in ability.pointers):
            names = [name for name in names if name != does.id or name in ability.required]

        self._cast_subject(goal, chosen)
        plain = tuple(n for n in names if n not in chosen and n not in ability.pointers)
        made = ability.make(plain, self._rng) if plain else {}
        for name in names:
            if name in ability.pointers:
                goal.values[name] = self.pointer(goal, name)
                continue
            value = chosen[name] if name in chosen else self._fitted(goal, name, made.get(name))
            # Nobody travels from a place to itself, or looks for a folder's own name in it.
            taken = [
                v.value for v in goal.values.values() if name in plain and type(v.value) is str
            ]
            if value in taken:
                value = made.get(name)
            if value in taken or self._is_idle(goal, name, value):
                value = self.another(goal, name, value)
            goal.values[name] = Value(name, value, ability.schemas[name])
        self._point_inside(goal)
        _replace_real_text(goal)
        _keep_the_owner_of_an_address(goal)
        _set_a_livable_temperature(goal, self._rng)
        return goal

    def another(self, goal: Goal, name: str, old: Any = None) -> Any:
        """A new value for an argument that names no record."""
        for _ in range(_TRIES):
            if choices := goal.ability.choices.get(name):
                value = self._rng.choice(choices)
            else:
                value = goal.ability.make((name,), self._rng).get(name)
                if name in goal.ability.selectors and not goal.ability.behaviour.catalogue:
                    goal.records[goal.ability.kind] = self._cast.pick(
                        goal.ability.kind, goal.records
                    )
                value = self._fitted(goal, name, value)
            if value != old and not self._is_idle(goal, name, value):
                return value
        raise Unfit

    def pointer(self, goal: Goal, name: str) -> Value:
        """The value of an argument that names a record."""
        ability, cast = goal.ability, self._cast
        kind, by = ability.pointers[name]
        shape, schema = cast.kinds[kind], ability.schemas.get(name, {})
        record = goal.records.get(kind)
        witness = goal.records.get(ability.kind) if goal.effect == "list" else None
        twice = any(ability.pointers[other][0] == kind for other in goal.named)
        if (record is None or twice) and witness and name in ability.selectors:
            record = cast.state.get(kind, field_of(witness, ability.selectors[name]))
        subject = goal.records.get(ability.kind) if name not in ability.writers else None
        if record is None and subject and goal.effect in ("read", "update", "delete"):
            link = next((f for f, target in ability.shape.links.items() if target == kind), "")
            record = cast.state.get(kind, subject[link]) if subject.get(link) else None
        # A second argument for the same field, as in a transfer, names a second record.
        taken = [r for n, r in goal.named.items() if ability.pointers[n] == (kind, by)]
        if name != ability.behaviour.id and ability.pointers.get(ability.behaviour.id) == (
            kind,
            by,
        ):
            taken.append(goal.records.get(kind, {}))
        if record is None or record in taken:
            record = cast.pick(kind, goal.records, lambda other: other not in taken)
            goal.records = cast.lineage(kind, record) | goal.records
        goal.named[name] = record

        value = as_argument(field_of(record, by), schema)
        if value is None or is_other_medium(ability.name, value):
            raise Unfit
        if isinstance(value, list) and schema.get("maxItems") != 1 and self._rng.random() < 0.7:
            second = field_of(cast.pick(kind, goal.records, lambda other: other != record), by)
            value += as_argument(second, schema)
        is_new_value = goal.effect == "update" and name in ability.writers and by == shape.label
        plain = is_new_value or not (by == shape.id or name == ability.behaviour.id)
        if plain or isinstance(value, list | dict):
            return Value(name, value, schema)
        label = field_of(record, shape.label) if shape.label else None
        return Value(name, value, schema, ref=Ref(noun(kind), "id", str(label or ""), shape.label))

    def _cast_subject(self, goal: Goal, chosen: Mapping[str, Any]) -> None:
        """Picks the record that the call acts on or, for a search, one that it should find."""
        ability, does = goal.ability, goal.ability.behaviour
        if not ability.kind or goal.effect == "create" or does.action == "answer":
            return
        wanted = {does.filters[n]: value for n, value in chosen.items() if n in does.filters}

        def suits(record: Record) -> bool:
            return (
                all(condition.holds(record) for condition in does.requires)
                and all(field_of(record, path) == value for path, value in wanted.items())
                and not is_other_medium(ability.name, record.get(ability.shape.id))
            )

        if ability.kind in goal.records:
            return
        try:
            record = self._cast.pick(ability.kind, goal.records, suits)
        except Unfit:
            if goal.effect != "list":
                raise
        else:
            goal.records = self._cast.lineage(ability.kind, record) | goal.records

    def _fitted(self, goal: Goal, name: str, made: Any) -> Any:
        """For a search, a value that finds something. Otherwise one from a pool, or `made`."""
        ability = goal.ability
        found = (
            self._some_fields(ability) if name == ability.projection else self._finding(goal, name)
        )
        if found not in (None, []) and ability.accepts(name, found):
            return found
        pool = self._pools.get(ability.name, {}).get(name)
        if pool and self._rng.random() < _POOL_SHARE:
            return self._rng.choice(pool)
        return _any_city(self._rng) if name in ability.free_cities else made

    def _finding(self, goal: Goal, name: str) -> Any:
        """The value with which a search finds the goal's record."""
        ability, does = goal.ability, goal.ability.behaviour
        witness, path = goal.records.get(ability.kind), (does.filters | does.searches).get(name)
        if not (witness and path) or does.catalogue:
            return None
        if path == ANY_TEXT and not ability.shape.label:
            text = next((witness[f] for f in TEXTS if isinstance(witness.get(f), str)), "")
            return max(re.findall(r"\w+", text), key=len, default=None)
        path, schema = ability.shape.label if path == ANY_TEXT else path, ability.schemas[name]
        found = as_argument(field_of(witness, path), schema)
        if name in does.searches and path == "path" and isinstance(found, str):
            return around_file(name, found)
        if isinstance(found, str) and meaning_of(name, schema) == "date":
            return found.partition("T")[0]
        if isinstance(found, list) and path == ability.shape.id:  # one alone has a simpler tool
            other = self._cast.pick(ability.kind, goal.records)[path]
            if other != witness[path] and not is_other_medium(ability.name, other):
                found += as_argument(other, schema)
        return found

    def _some_fields(self, ability: Ability) -> Any:
        chosen = self._rng.sample(ability.showable, min(2, len(ability.showable)))
        is_list = ability.schemas[ability.projection]["type"] == "array"
        return chosen if is_list else ",".join(chosen) or None

    def _is_idle(self, goal: Goal, name: str, value: Any) -> bool:
        """Whether the value is a default, what the record holds already, or a name in use."""
        ability = goal.ability
        if value in (None, "", [], {}) or ability.says_nothing(name, value):
            return True
        if name not in ability.selectors and is_other_medium(ability.name, value):
            return True
        shape, does = ability.shape, ability.behaviour
        path = shape.id if name == does.id else does.sets.get(name)
        if goal.effect == "create" and path and path == shape.label:
            return bool(self._cast.state.find(ability.kind, **{path: value}))
        path = path if goal.effect == "update" else None
        return bool(path and field_of(goal.records.get(ability.kind), path) == value)

    def _point_inside(self, goal: Goal) -> None:
        """Puts real ids into object arguments."""
        for path in goal.ability.pointers:
            name, _, inner = path.partition(".")
            if inner and name in goal.values and name not in goal.ability.pointers:
                outer, _, leaf = inner.rpartition(".")
                whole = goal.values[name].value
                holder = field_of(whole, outer) if outer else whole
                if isinstance(holder, dict) and (
                    leaf in holder or path == goal.ability.behaviour.id
                ):
                    holder[leaf] = self.pointer(goal, path).value
                    del goal.named[path]


def _keep_the_owner_of_an_address(goal: Goal) -> None:
    """A person's new email is no stranger's, unless the name changes too."""
    sets, record = goal.ability.behaviour.sets, goal.records.get(goal.ability.kind, {})
    if goal.effect != "update" or any("name" in name.lower() for name in goal.values.keys() & sets):
        return
    for name in goal.values.keys() & sets:
        old, new = str(record.get(sets[name])), str(goal.values[name].value)
        if "email" in name.lower() and "@" in old and "@" in new:
            moved = f"{old.partition('@')[0]}@{new.partition('@')[2]}"
            moved = moved.replace("@", "2@") if moved == old else moved
            if goal.ability.accepts(name, moved):
                goal.change(name, value=moved)


def _replace_real_text(goal: Goal) -> None:
    """An edit's old text must stand in the record."""
    record = goal.records.get(goal.ability.kind, {})
    text = next((record[name] for name in TEXTS if isinstance(record.get(name), str)), "")
    for name, value in goal.values.items() if text else ():
        edits = value.value if isinstance(value.value, list) else []
        for key in edits[0] if edits and isinstance(edits[0], dict) else ():
            if words(key)[:1] == ("old",):
                goal.change(name, value=[edits[0] | {key: text.splitlines()[0]}])


def _set_a_livable_temperature(goal: Goal, rng: Random) -> None:
    """A room's temperature is one to live in, in the unit that goes with it."""
    ability = goal.ability
    if "temperature" in goal.values and not ability.reads and _ROOM.search(ability.name):
        units = [str(value.value).lower() for value in goal.values.values()]
        degrees = rng.randint(62, 78) if {"fahrenheit", "f"} & {*units} else rng.randint(17, 26)
        if ability.accepts("temperature", degrees):
            goal.change("temperature", value=degrees)


def _any_city(rng: Random) -> str:
    """People often add a state or country, and a call with no layout to follow keeps it."""
    city = rng.choice(list(regions()))
    return f"{city}, {regions()[city][-1]}" if rng.random() < _WITH_REGION else city
