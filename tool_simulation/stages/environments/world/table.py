"""The starting records of one kind, which never change, and indexes to select from them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from tool_simulation.stages.environments.world.fitting import reach
from tool_simulation.stages.environments.world.spec import ANY_TEXT, Record

Key = str | float
_FEW = 4


class Test(NamedTuple):
    """Passes if the field, or any of its items, stands in `relation` to any of `wanted`."""

    field: str
    relation: Literal["equals", "contains", "at_least", "at_most"]
    wanted: tuple[Key, ...]

    @classmethod
    def equals(cls, field: str, value: Any) -> "Test":
        return cls(field, "equals", keys(value))

    def passes(self, record: Record) -> bool:
        return bool(self.among(self.keys_of(record)))

    def keys_of(self, record: Record) -> tuple[Key, ...]:
        if self.field == ANY_TEXT:
            texts = (v if type(v) is str else " ".join(map(str, keys(v))) for v in record.values())
            return (" ".join(texts).casefold(),)
        held = keys(reach(record, self.field))
        return tuple(map(str, held)) if self.relation == "contains" else held

    def among(self, held: Iterable[Any]) -> list[Key]:
        if self.relation == "equals":
            return [key for key in self.wanted if key in held]
        wanted = self.wanted[0]
        if self.relation == "contains":
            for word in str(wanted).replace("*", " ").split():
                held = [key for key in held if word in key]
            return list(held)
        held = [key for key in held if isinstance(key, str) == isinstance(wanted, str)]
        bound: Any = wanted
        if self.relation == "at_least":
            return [key for key in held if key >= bound]
        # A day as the upper bound takes in every time of that day.
        bound = bound + "~" if isinstance(bound, str) else bound
        return [key for key in held if key <= bound]


def keys(value: Any) -> tuple[Key, ...]:
    """A value as it is compared: letter case does not count, and 7 is "7"."""
    if type(value) is str:
        return (int(value) if value.isdecimal() and len(value) < 40 else value.strip().casefold(),)
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return tuple(key for item in items for key in keys(item))
    if value is None:
        return ()
    return (str(value).lower(),) if type(value) is bool else (value,)


class Table:
    """Records, newest first."""

    def __init__(self, records: list[Record], names: list[str], own: Sequence[Record]) -> None:
        self.records = records
        self.names = names  # each record's id as text
        self.own = own  # the records that this split's tasks may be about
        self.places = {name: place for place, name in enumerate(names)}
        self._indexes: dict[tuple[str, bool], dict[Key, list[int]]] = {}

    def get(self, id: object) -> Record | None:
        return self.records[self.places[str(id)]] if str(id) in self.places else None

    def select(self, tests: Sequence[Test]) -> Sequence[int]:
        """The places of the records that pass every test, in order."""
        if not tests:
            return range(len(self.records))
        first, *others = sorted(tests, key=lambda test: test.relation == "contains")
        found = self._passing(first)
        for test in others:
            if test.relation == "contains" and len(found) <= _FEW:  # sooner than searching all
                found = [place for place in found if test.passes(self.records[place])]
            elif found:
                found = sorted(set(found).intersection(self._passing(test)))
        return found

    def _passing(self, test: Test) -> list[int]:
        name = (test.field, test.relation == "contains")
        index = self._indexes.get(name)
        if index is None:
            index = defaultdict(list)
            for place, record in enumerate(self.records):
                for key in set(test.keys_of(record)):
                    index[key].append(place)
            self._indexes[name] = index
        buckets = [index[key] for key in test.among(index)]
        return buckets[0] if len(buckets) == 1 else sorted(set().union(*buckets))
