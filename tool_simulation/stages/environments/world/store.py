"""One episode's records: the shared starting ones, and its own edits over them."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from tool_simulation.core.task import Change
from tool_simulation.stages.environments.world.population import Population
from tool_simulation.stages.environments.world.spec import Record
from tool_simulation.stages.environments.world.table import Test

Edits = dict[str, Change]  # by the name of the record


class Row(NamedTuple):
    name: str  # unique in its kind, and fixed for the record's life
    record: Record


class Store:
    """A record is replaced, never changed in place, so episodes can share it."""

    def __init__(self, start: Population) -> None:
        self._start = start
        self._edits: dict[str, Edits] = {}
        self.journal: list[tuple[str, str, Change | None]] = []  # each write, and what it replaced
        self._has_deleted = False

    def select(self, kind: str, tests: Sequence[Test]) -> tuple[Iterator[Row], int]:
        """The records that pass, the episode's own first, and how many they are."""
        edits = self._with_orphans(kind) if self._has_deleted else self._edits.get(kind, {})
        return self._select(kind, tests, edits)

    def _with_orphans(self, kind: str) -> Edits:
        """Children go with their parent. That is no change of their own, and is not stored."""
        kinds, edits = self._start.spec.kinds, self._edits.get(kind, {})
        link = kinds[kind].parent
        above = self._with_orphans(owner := kinds[kind].links[link]) if link else {}
        namesakes = {str(edit.after.get(kinds[owner].id)) for edit in above.values() if edit.after}
        gone = [name for name, edit in above.items() if not (edit.after or name in namesakes)]
        orphans = self._select(kind, [Test.equals(link, gone)], edits)[0] if gone else ()
        return edits | {row.name: Change(kind, row.name, None, None) for row in orphans}

    def _select(self, kind: str, tests: Sequence[Test], edits: Edits) -> tuple[Iterator[Row], int]:
        table = self._start[kind]
        places, names, records = table.select(tests), table.names, table.records
        untouched = (Row(names[at], records[at]) for at in places if names[at] not in edits)
        if not edits:
            return untouched, len(places)
        edited = [
            Row(name, edit.after)
            for name, edit in reversed(edits.items())
            if edit.after is not None and all(test.passes(edit.after) for test in tests)
        ]
        hidden = sum(_holds(places, table.places[name]) for name in edits if name in table.places)
        return chain(edited, untouched), len(edited) + len(places) - hidden

    def first(self, kind: str, fields: Record) -> Row | None:
        return next(self.select(kind, [Test.equals(*pair) for pair in fields.items()])[0], None)

    def has(self, kind: str, id: object) -> bool:
        """Whether a record has, or has had, this name."""
        return str(id) in self._start[kind].places or str(id) in self._edits.get(kind, ())

    def put(self, kind: str, name: str, record: Record | None, made_up: Iterable[str] = ()) -> None:
        """Writes a record or, given None, deletes it."""
        self._has_deleted |= record is None
        if earlier := self._edits.get(kind, {}).get(name):
            before, old = earlier.before, earlier.after or {}
            kept = (f for f in earlier.made_up if record and record.get(f) == old.get(f))
            made_up = dict.fromkeys((*kept, *made_up))
        else:
            before = self._start[kind].get(name)
        self._write(Change(kind, name, before, record, tuple(made_up)))

    def bury_orphans(self, kind: str) -> None:
        """Before a deleted id is used again, so that the old children do not come back."""
        spec = self._start.spec
        for child in (each for each in spec.kinds if kind in spec.ancestors(each)):
            for change in self._with_orphans(child).values():
                self._write(change)

    def discover(self, kind: str, name: str, record: Record) -> None:
        """Adds a record that counts as having been there from the start."""
        self._write(Change(kind, name, record, record))

    def _write(self, change: Change) -> None:
        edits = self._edits.setdefault(change.kind, {})
        self.journal.append((change.kind, change.id, edits.get(change.id)))
        edits[change.id] = change

    def roll_back(self, writes: int) -> None:
        """Undoes all but the first so many writes."""
        while len(self.journal) > writes:
            kind, name, earlier = self.journal.pop()
            if earlier:
                self._edits[kind][name] = earlier
            else:
                del self._edits[kind][name]

    def changes(self) -> tuple[Change, ...]:
        edits = (edit for kind in self._edits.values() for edit in kind.values())
        return tuple(edit for edit in edits if edit.before != edit.after)


def _holds(places: Sequence[int], place: int) -> bool:
    at = bisect_left(places, place)
    return at < len(places) and places[at] == place
