"""Lets a user name a record in place of its id, where a call can lead from one to the other."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from tool_simulation.core.record import Call
from tool_simulation.stages.data_generation.plan import Exchange, Value
from tool_simulation.stages.data_generation.planning.abilities import Ability
from tool_simulation.stages.data_generation.planning.cast import Cast, Unfit, field_of
from tool_simulation.stages.data_generation.planning.goals import Goal, Goals
from tool_simulation.stages.environments.world.spec import ANY_TEXT, Record, WorldSpec

_OPAQUE = re.compile(r"(?=(?:\D*\d){3})[A-Za-z0-9]{12}|[0-9a-f]{8}-[0-9a-f]{4}-")
_LONGEST_LABEL = 60


class Finder(NamedTuple):
    """A tool that can show a record's id, given its label or its owner."""

    ability: Ability
    argument: str  # takes the label; empty if the record is picked out of a list

    @property
    def reaches_all(self) -> bool:
        return bool(self.argument or self.ability.required)


class Finders:
    def __init__(self, abilities: Iterable[Ability], spec: WorldSpec) -> None:
        self._spec = spec
        self.by_kind: dict[str, list[Finder]] = defaultdict(list)
        for ability in abilities:
            if finder := self._as_finder(ability):
                self.by_kind[ability.kind].append(finder)
        for finders in self.by_kind.values():
            finders.sort(key=lambda finder: (not finder.argument, len(finder.ability.required)))

    def serving(self, ability: Ability) -> list[Ability]:
        """The best finder of each record that a call of `ability` must name."""
        kinds = [
            kind
            for name, (kind, by) in ability.pointers.items()
            if by == self._spec.kinds[kind].id and name in (*ability.required, ability.behaviour.id)
        ]
        found: list[Ability] = []
        for kind in kinds:  # grows, as a finder may need its own
            for finder in self.by_kind[kind][:1]:
                if finder.ability not in (*found, ability):
                    found.append(finder.ability)
                    kinds += [finder.ability.pointers[name][0] for name in _scope(finder)]
        return found

    def _as_finder(self, ability: Ability) -> Finder | None:
        does, shape = ability.behaviour, ability.shape
        if not ability.reads or does.switch or shape.label in ("", shape.id) or not shape.id:
            return None
        matching = does.searches | does.filters | {does.id: does.by}
        takers = [name for name in ability.schemas if matching.get(name) in (shape.label, ANY_TEXT)]
        finder = Finder(ability, takers[0] if takers else "")
        ancestors = set(self._spec.ancestors(ability.kind))
        scoped = all(ability.pointers.get(name, "?")[0] in ancestors for name in _scope(finder))
        if set(ability.telling) - {finder.argument}:
            return None
        return finder if scoped and (finder.argument or does.action == "list") else None


def is_opaque(value: object) -> bool:
    """Whether an id is one that people do not know by heart."""
    return bool(_OPAQUE.search(str(value)))


class Lookups:
    """Adds lookups to one task's goals."""

    def __init__(
        self, finders: Finders, menu: Mapping[str, Ability], cast: Cast, goals: Goals
    ) -> None:
        self._finders, self._menu, self._cast, self._goals = finders, menu, cast, goals

    def refer(self, goal: Goal, by_name: float) -> None:
        """Has the user name the records that they would, and each other with chance `by_name`."""
        for name in sorted(goal.named, key=lambda name: self.depth(goal, name)):
            value = goal.values[name]
            if not (value.ref and value.ref.how == "id" and value.source == "said"):
                continue
            kind, by = goal.ability.pointers[name]
            opaque = is_opaque(value.value)
            # Reading a record that its lookup has just shown would be a needless call.
            needless = goal.effect == "read" and kind == goal.ability.kind
            chosen = opaque or (not needless and self._cast.rng.random() < by_name)
            if not (chosen and by == self._cast.kinds[kind].id):
                continue
            finders = [
                finder
                for finder in self._finders.by_kind[kind]
                if finder.ability.name in self._menu and finder.ability is not goal.ability
            ]
            found = any(self._look_up(goal, name, finder, by_name) for finder in finders)
            if opaque and not found and any(finder.reaches_all for finder in finders):
                raise Unfit

    def listed(self, kind: str) -> Record | None:
        """A record that the agent can find although no offered tool searches for its kind."""
        finders = [f for f in self._finders.by_kind[kind] if f.ability.name in self._menu]
        if not finders or any(finder.reaches_all for finder in finders):
            return None
        state, label = self._cast.state, self._cast.kinds[kind].label
        shown = state.reply_records(self._cast.execute(Call(finders[0].ability.name)))
        found = shown and state.find(kind, **{label: self._cast.rng.choice(shown).get(label)})
        return found[0] if found else None

    def depth(self, goal: Goal, name: str) -> int:
        return len(list(self._cast.world.spec.ancestors(goal.ability.pointers[name][0])))

    def _look_up(self, goal: Goal, name: str, finder: Finder, by_name: float) -> bool:
        value, record, kind = goal.values[name], goal.named[name], finder.ability.kind
        assert value.ref
        if not 0 < len(value.ref.label) <= _LONGEST_LABEL:
            return False
        search = Goal(finder.ability, "list", records=self._cast.lineage(kind, record))
        known = [(goal.ability.pointers[other], goal.values[other].value) for other in goal.named]
        unknown = []
        for argument in _scope(finder):
            scope = search.values[argument] = self._goals.pointer(search, argument)
            if (finder.ability.pointers[argument], scope.value) not in known:
                unknown.append(argument)
        if len(unknown) > 1 or (unknown and not search.values[unknown[0]].ref):
            return False
        for argument in finder.ability.optional:  # what the user has said narrows the search
            if (pointer := finder.ability.pointers.get(argument)) and pointer[0] != kind:
                given = [value for other, value in known if other == pointer]
                if given and pointer[0] in search.records:
                    search.values[argument] = Value(argument, given[0], {})
        if finder.argument:
            search.values[finder.argument] = Value(finder.argument, value.ref.label, {})

        call = search.call
        if self._cast.world.tools.validate(call.name, call.arguments):
            return False
        result = self._cast.execute(call)
        text, label = result.text, value.ref.label.casefold()
        shown = self._cast.state.reply_records(result)
        alike = [r for r in shown if label in str(field_of(r, value.ref.label_field)).casefold()]
        sure = len(alike) == 1 or (finder.ability.effect == "read" and self._is_only(kind, record))
        if result.error or not sure or str(value.value) not in text:
            return False
        if not self._is_only(kind, record, within_parent=bool(_scope(finder))):
            return False

        search.named = {argument: search.named[argument] for argument in unknown}
        self.refer(search, by_name / 2)
        owner = search.values[unknown[0]] if unknown else None
        goal.change(name, ref=replace(value.ref, how="name", owner=owner))
        goal.lookups += [*search.lookups, Exchange(call, result)]
        return True

    def _is_only(self, kind: str, record: Record, within_parent: bool = False) -> bool:
        """Whether no other record has this one's label."""
        shape = self._cast.kinds[kind]
        fields = [shape.label, shape.parent] if within_parent else [shape.label]
        return len(self._cast.state.find(kind, **{f: record.get(f) for f in fields})) == 1


def _scope(finder: Finder) -> list[str]:
    return [name for name in finder.ability.required if name != finder.argument]
