"""Whether a text says every value that it must, and none that it should not."""

import re
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from typing import Any

from tool_simulation.core.record import leaves, to_json
from tool_simulation.stages.data_generation.wording.lexicon import (
    plural,
    singular,
    split_words,
    table,
)
from tool_simulation.stages.data_generation.wording.reading import PLACE, Reading, Span, read

_NUMERAL = re.compile(r"-?(?:0|[1-9]\d{0,8})(?:\.\d+)?")
_DAY_AND_TIME = re.compile(
    r"(\d{4}[-/.]\d\d[-/.]\d\d|\d\d[-/.]\d\d[-/.]\d{4})?[T ]?"
    r"(?:(\d\d?:\d\d)(?::\d\d(?:\.\d+)?)?( ?[AP]M)?(?:Z|[+-]\d\d:?\d\d)?)?"
)
# An address, or anything that mixes letters with digits as ids do.
_CODE = re.compile(
    r"https?://[^\s\"'<>]*[\w/]|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
    r"|(?<![\w-])[a-z][a-z_-]*\d(?:[\w-]*\w)?"
)
_CLAIM_SIGN = re.compile(r"[\d@]|://")
_TOKEN = re.compile(r"(?<!\S)\S*?(?:[\d@]|://)\S*")
_ESCAPE = re.compile(r"\\(?:u\w{4}|.)")
_LIST_MARK = re.compile(r"^ *\d\d?[.)] ", re.MULTILINE)


def states(text: str, value: Any, today: date | str, name: str = "") -> bool:
    """Whether `text` says `value` in any form that people use.

    A list or an object is stated when all its parts are. A yes or no has no form of its own:
    it is stated when the text speaks of its `name`, and always if it has none.
    """
    reading = read(text, _day(today))
    return all(_states(reading, leaf, key) for key, leaf in leaves(value, name))


def invented(text: str, known: Iterable[Any], today: date | str) -> list[str]:
    """The figures, dates, times, ids and addresses in `text` that nothing in `known` gives.

    `known` holds JSON data of any shape, prose included.
    """
    day = _day(today)
    if not _CLAIM_SIGN.search(text):
        return []
    source = Reading(_ESCAPE.sub(" ", to_json(list(known))), day)
    reading = read(_LIST_MARK.sub("", text), day)
    if all(
        _occurs(token.strip("$#.,:;?!()'\""), source.lower)
        for token in _TOKEN.findall(reading.lower)
    ):
        return []
    claims: dict[Span, bool] = {}
    for match in _CODE.finditer(reading.lower):
        claims[match.span()] = match[0] in source.lower
    for candidates in (
        [(span, found in source.days) for span, found in reading.written_days()],
        [(span, found in source.times) for span, found in reading.clock_times()],
        [(span, not source.numbers.isdisjoint(found)) for span, found in reading.numerals()],
    ):
        earlier = list(claims)
        for (start, end), given in candidates:
            if not any(a <= start < b for a, b in earlier):
                given = given or _occurs(reading.lower[start:end].strip(), source.lower)
                claims[start, end] = claims.get((start, end), False) or given
    return [reading.lower[a:b].strip() for (a, b), given in sorted(claims.items()) if not given]


def _day(today: date | str) -> date:
    return date.fromisoformat(today) if isinstance(today, str) else today


def _states(reading: Reading, value: Any, name: str) -> bool:
    if isinstance(value, bool) or (name and str(value).lower() in ("true", "false")):
        words = set(split_words(name)).difference(table("values")["empty_words"])
        stems = [f" {singular(word)[:4]}" for word in words if len(word) > 1]
        return not stems or any(stem in reading.words for stem in stems)
    if isinstance(value, int | float):
        return value in reading.numbers
    text = str(value).strip()
    if _NUMERAL.fullmatch(text):
        return float(text) in reading.numbers
    if _occurs(text.lower(), reading.lower) or to_json(text).lower() in reading.lower:
        return True
    if moment := _DAY_AND_TIME.fullmatch(text):
        return _states_moment(reading, moment[1], (moment[2] or "") + (moment[3] or ""))
    return any(form in reading.words for form in _forms(text))


def _occurs(part: str, whole: str) -> bool:
    """Whether `part` stands in `whole`, and not as a piece of a longer word."""
    start = whole.find(part)
    while start >= 0 and part:
        end = start + len(part)
        if not (whole[start - 1 : start].isalnum() or whole[end : end + 1].isalnum()):
            return True
        start = whole.find(part, start + 1)
    return not part


def _states_moment(reading: Reading, day: str | None, clock: str) -> bool:
    if day and reading.days.isdisjoint(read(day, reading.today).days):
        return False
    if not clock or (day and clock == "00:00"):
        return True
    _, time = next(read(clock, reading.today).clock_times(), (None, None))
    return time in reading.times


@lru_cache(maxsize=4096)
def _forms(text: str) -> list[str]:
    """The runs of words that say a text value."""
    if re.search(r"[^\W\d]\d|\d[^\W\d]", text):
        return []  # a code is said exactly or not at all
    values, words = table("values"), " ".join(split_words(text))
    spellings = [text, *values["choices"].get(words, ())]
    spellings += [verb.strip(" *").split("*")[-1] for verb in values["state_verbs"].get(words, ())]
    if words in values["wildcards"]:
        spellings += values["indifference"]
    if place := PLACE.fullmatch(text):
        spellings.append(place[1])
    runs = [" ".join(map(singular, split_words(spelling))) for spelling in spellings]
    runs += [" ".join(map(singular, split_words(plural(run)))) for run in runs if run]
    return [f" {form} " for run in runs if run for form in (run, run.replace(" ", ""))]
