"""From a call's arguments to the tests that records must pass, and to a page of them."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from tool_simulation.stages.environments.values.conventions import is_sentinel
from tool_simulation.stages.environments.values.lexicon import Draw
from tool_simulation.stages.environments.world.fitting import coerce, counterpart, reach
from tool_simulation.stages.environments.world.population import Factory
from tool_simulation.stages.environments.world.refusals import Refusal
from tool_simulation.stages.environments.world.spec import ANY_TEXT, Behaviour, Record, WorldSpec
from tool_simulation.stages.environments.world.table import Test, keys

_CURSOR = "cursor_"


class Page(NamedTuple):
    start: int
    size: int
    total: int

    @property
    def more(self) -> bool:
        return self.start + self.size < self.total

    @property
    def cursor(self) -> str | None:
        return f"{_CURSOR}{self.start + self.size}" if self.more else None


def _asked(arguments: Record, fields: dict[str, str]) -> list[tuple[str, Any]]:
    """The fields, and the values, of those arguments that narrow anything."""
    values = ((field, reach(arguments, argument)) for argument, field in fields.items())
    return [
        (field, value)
        for field, value in values
        if not (is_sentinel(value) or value in ("all", "ALL", "All") or not keys(value))
    ]


def tests_of(does: Behaviour, arguments: Record, count: Callable[[Test], int]) -> list[Test]:
    tests = [Test.equals(*asked) for asked in _asked(arguments, does.filters)]
    if does.searches:
        for field, value in _asked(arguments, does.searches):
            exact = Test.equals(field, value)
            whole = field != ANY_TEXT and count(exact)
            tests.append(exact if whole else Test(field, "contains", exact.wanted))
    if does.at_least or does.at_most:
        tests += [Test(f, "at_least", keys(v)) for f, v in _asked(arguments, does.at_least)]
        tests += [Test(f, "at_most", keys(v)) for f, v in _asked(arguments, does.at_most)]
    return tests


def given_by(does: Behaviour, arguments: Record, factory: Factory, draw: Draw) -> Record:
    """Field values with which a new record passes a search."""
    given: Record = {}
    for field, value in _asked(arguments, does.filters | does.searches):
        schema = factory.fields.get(field, {})
        if field == ANY_TEXT and (label := factory.kind.label):
            given.setdefault(label, f"{str(value).title()}: {factory.maker.makers[label](draw)}")
        elif field != ANY_TEXT:
            one = isinstance(value, list) and schema.get("type") != "array"
            given[field] = coerce(draw.rng.choice(value) if one else value, schema)
    lows, highs = dict(_asked(arguments, does.at_least)), dict(_asked(arguments, does.at_most))
    for field in (lows | highs).keys() & factory.fields.keys():
        tests = [Test(field, "at_least", keys(lows[field]))] if field in lows else []
        tests += [Test(field, "at_most", keys(highs[field]))] if field in highs else []
        tries = (factory.maker.makers[field](Draw(draw.rng)) for _ in range(12))
        fitting = (each for each in tries if all(test.passes({field: each}) for test in tests))
        given[field] = next(fitting, coerce((highs | lows)[field], factory.fields[field]))
    return dict(sorted(given.items()))


def page_of(
    records: Iterator[Record], total: int, does: Behaviour, arguments: Record, spec: WorldSpec
) -> tuple[list[Record], Page]:
    asked = {role: reach(arguments, argument) for role, argument in does.paging.items()}
    size = _whole(asked.get("size")) or spec.page_size
    start = _whole(asked.get("offset")) + max(_whole(asked.get("page")) - 1, 0) * size
    if cursor := asked.get("cursor"):
        start = _start_after(str(cursor))
    descending = str(asked.get("order")).lower().startswith("desc")
    if sort := str(asked.get("sort") or ""):
        fields, said = spec.kinds[does.kind].fields, sort.strip("+-").split(":")[0]
        if field := counterpart(said, fields) or counterpart(f"{said}_at", fields):
            descending = descending or sort.startswith("-") or sort.endswith(":desc")
            records = iter(sorted(records, key=lambda r: _rank(r.get(field)), reverse=descending))
    start, size = min(start, total), min(size, 10**6)
    return list(islice(records, start, start + size)), Page(start, size, total)


def _start_after(cursor: str) -> int:
    if not cursor.startswith(_CURSOR):
        raise Refusal(f"{cursor!r} is not a cursor from an earlier page.")
    return _whole(cursor.removeprefix(_CURSOR))


def _rank(value: Any) -> list[tuple[bool, Any]]:
    return [(isinstance(key, str), key) for key in keys(value)]


def _whole(value: Any) -> int:
    key = keys(value)[:1]
    return max(int(key[0]), 0) if key and not isinstance(key[0], str) else 0
