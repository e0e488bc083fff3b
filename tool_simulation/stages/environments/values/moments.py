"""Dates and times around a fixed day, in the layout that a schema asks for."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import Any

from tool_simulation.core.names import stems, words
from tool_simulation.core.toolset import Schema
from tool_simulation.stages.environments.values.conventions import examples
from tool_simulation.stages.environments.values.lexicon import Draw, Maker

DAY = 86_400
_HORIZONS = (3, 14, 75, 75, 290, 1_100)  # in days
_LAYOUT = re.compile(
    r"\b(?:YYYY|MM|DD|HH)(?:[-/.:, T]{1,2}(?:YYYY|YY|MM|DD|HH|SS)|MM|DD)+Z?(?: AM/PM)?", re.I
)
_DATE_CODES = {"YYYY": "%Y", "YY": "%y", "MM": "%m", "DD": "%d"}
_TIME_CODES = {"HH": "%H", "MM": "%M", "SS": "%S", "AM/PM": "%p"}
_COMMON = (
    "%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M",
    "%m/%d/%Y", "%d/%m/%Y", "%B %d, %Y", "%H:%M", "%H:%M:%S", "%I:%M %p", "%Y-%m",
)  # fmt: skip
_DEFAULTS = {"date": _COMMON[0], "datetime": _COMMON[1], "time": "%H:%M"}
_FORMATS = {"date": _COMMON[0], "date-time": _COMMON[1], "time": "%H:%M:%SZ"}
_FIRST = {
    "create",
    "created",
    "creation",
    "enqueued",
    "opened",
    "joined",
    "registered",
    "issued",
    "added",
}
_LAST = {"end", "until", "to", "before", "out", "checkout", "return", "arrival", "dropoff", "max"}
_PAST = {
    "create",
    "creation",
    "update",
    "done",
    "last",
    "since",
    "after",
    "before",
    "timestamp",
    "release",
    "purchase",
    "hire",
    "sent",
}
_AHEAD = {
    "expire",
    "expiry",
    "expiration",
    "due",
    "next",
    "scheduled",
    "estimated",
    "expected",
}
_OF_THE_PAST = {
    "history", "historical", "report", "transaction", "log", "statement", "stock", "audit",
    "commit", "payment", "order", "metric", "usage", "expense", "news", "message", "email",
}  # fmt: skip


def moment_maker(meaning: str, name: str, schema: Schema, about: str, today: date) -> Maker:
    """Within one object, a start comes before its end and creation before any later event."""
    write, said = moment_writer(meaning, schema), {*stems(name), *words(name)}
    midnight = datetime(today.year, today.month, today.day, tzinfo=UTC)
    happened = any(word.endswith("ed") for word in said) or bool(said & _PAST)
    past = (happened or bool(_OF_THE_PAST.intersection(stems(about)))) and not said & _AHEAD
    by_hours = "time" in said or meaning == "time" or (meaning == "datetime" and len(said) == 1)

    def seconds(draw: Draw) -> Any:
        if said & {"birth", "dob", "birthday", "birthdate", "born"}:
            return -draw.between(19 * 365, 75 * 365) * DAY
        if past and meaning != "time":
            start = draw.memo.setdefault("past", -draw.between(12 * DAY, 400 * DAY))
            if said & _FIRST or said & {"start", "from", "since", "after"}:
                return start
            if "started" in said:
                return start + 2
            return (
                start
                + draw.between(60 if said & {"updated", "update", "modified"} else 3, 60) * 14_000
            )
        hour = draw.between(16, 37) * 1_800
        # Mostly soon, but some in other years, or a model learns never to read the year.
        days = draw.between(1, _HORIZONS[draw.between(0, len(_HORIZONS) - 1)])
        # The first days of a month are said with one figure and written with two.
        if days > 31 and draw.random() < 0.4:
            days += draw.between(1, 9) - (today + timedelta(days)).day
        start = draw.memo.setdefault("ahead", days * DAY + hour)
        if said & _LAST or said & {"expire", "expiry", "expiration"}:
            return start + (draw.between(1, 6) * 1_800 if by_hours else draw.between(1, 12) * DAY)
        return start

    return lambda draw: write(midnight + timedelta(0, seconds(draw)))


def moment_writer(meaning: str, schema: Schema) -> Callable[[datetime], Any]:
    if schema.get("type") in ("integer", "number"):
        scale = 1_000 if "millis" in str(schema.get("description", "")).lower() else 1
        return lambda moment: int(moment.timestamp()) * scale
    layout = _FORMATS.get(schema.get("format", "")) or stated_layout(schema) or _DEFAULTS[meaning]
    if layout == _COMMON[1]:  # the commonest, and strftime is slow
        return lambda moment: moment.isoformat()[:19] + "Z"
    return lambda moment: moment.strftime(layout)


def stated_layout(schema: Schema) -> str:
    """The strftime layout that a description spells out or that an example shows, or ""."""
    if found := _LAYOUT.search(str(schema.get("description", ""))):
        day, hour, clock = found[0].upper().partition("HH")
        day = re.sub("YYYY|YY|MM|DD", lambda code: _DATE_CODES[code[0]], day)
        clock = re.sub("HH|MM|SS|AM/PM", lambda code: _TIME_CODES[code[0]], hour + clock)
        return day + (clock.replace("%H", "%I") if "%p" in clock else clock)
    for example in examples(schema)[:1]:
        for layout in _COMMON if re.search(r"\d[-/:,]", example) else ():
            try:
                datetime.strptime(example, layout)
            except ValueError:
                continue
            return layout
    return ""
