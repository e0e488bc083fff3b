"""Finds the numbers, days and times in a text, however people write them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cached_property, lru_cache

from tool_simulation.stages.data_generation.wording.lexicon import singular, split_words, table

_VALUES = table("values")
_MONTHS = {name[:3].lower(): number for number, name in enumerate(_VALUES["months"], 1)}
_WEEKDAYS = [name.lower() for name in _VALUES["weekdays"]]
_COUNTED: dict[str, int] = {
    **{word: number for number, word in enumerate(_VALUES["small_numbers"])},
    **{word: 10 * number for number, word in enumerate(_VALUES["tens"], 2)},
}
_NAMED: dict[str, float] = {
    **{word: number for number, word in enumerate(_VALUES["ordinals"], 1)},
    **_VALUES["number_names"],
}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 1_000_000}

_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _VALUES["months"]).lower() + "|sept"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?:of )?(?P<year>\d{4}))?"
_WRITTEN_DAYS = [
    re.compile(rf"\b(?P<month>{_MONTH})\.? (?:the )?{_DAY}\b(?!:){_YEAR}"),
    re.compile(rf"\b{_DAY} (?:of )?(?P<month>{_MONTH})\b{_YEAR}"),
    re.compile(r"(?<!\d)(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)"),
    re.compile(r"(?<![\d/.-])(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.](?P<year>\d{4})\b"),
    re.compile(r"(?<![\d/.-])(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.](?P<year>\d{4})\b"),
    re.compile(r"(?<![\d/])(?P<month>\d\d?)/(?P<day>\d\d?)(?![\d/])(?P<year>)"),
    re.compile(
        rf"\b(?P<day>\d\d?)(?:st|nd|rd|th)\b(?! (?:of )?(?:{_MONTH})\b)"
        r"(?: of)?(?: (?P<month>this|next) month)?(?P<year>)"
    ),
]
_ISO_DAY = re.compile(r"\d{4}(-\d\d-\d\d)")
_NEAR_DAY = re.compile(r"\b(?:{})\b".format("|".join(_VALUES["days_from_today"])))
_WEEKDAY = re.compile(rf"\b(last |next )?({'|'.join(_WEEKDAYS)})\b( (?:of )?next week)?")
_SPAN = re.compile(r"\b(\w+) (day|week)s?\b( ago)?")
_CLOCK = re.compile(
    r"(?<![\d:.])(\d\d?)(?:[:.](\d\d)(?::\d\d(?:\.\d+)?)?)? ?"
    r"([ap]\.?m\b|in the (?:morning|afternoon|evening)|at night|o'clock)?"
)
_NUMBER = re.compile(r"(?<![\w.])(-?)(\d{1,3}(?:,\d{3})+(?!\d)|\d+)(\.\d+)?(k\b| ?%| percent)?")
PLACE = re.compile(r"([^\W\d][^,\d]+), ([A-Z][^,\d]+)")  # a city, and its state or country

Span = tuple[int, int]


class Reading:
    """What a text says. Each part is worked out when it is first asked for."""

    def __init__(self, text: str, today: date) -> None:
        self.text, self.today = text, today
        self.lower = text.lower()

    @cached_property
    def words(self) -> str:
        """The words in the singular, with a space before and after each."""
        return f" {' '.join(map(singular, split_words(self.text)))} "

    @cached_property
    def numbers(self) -> set[float]:
        # The month and day of 2026-03-16 are no numbers that anyone gave.
        dated = {at for day in _ISO_DAY.finditer(self.lower) for at in range(*day.span(1))}
        written = {one for span, ways in self.numerals() if span[0] not in dated for one in ways}
        return written | set(_spelled_numbers(split_words(self.lower)))

    @cached_property
    def days(self) -> set[date]:
        return {day for _, day in self.written_days()} | set(self._relative_days())

    @cached_property
    def times(self) -> set[tuple[int, int]]:
        named = {"noon": (12, 0), "midday": (12, 0), "midnight": (0, 0)}
        found = {time for word, time in named.items() if f" {word} " in self.words}
        return found | {time for _, time in self.clock_times()}

    def numerals(self) -> Iterator[tuple[Span, tuple[float, ...]]]:
        """Each number in figures, with what it may stand for: 40% is 40 or 0.4."""
        for match in _NUMBER.finditer(self.lower):
            sign, whole, fraction, suffix = match.groups("")
            below = sign or self.lower.endswith(("minus ", "negative ", "-$"), 0, match.start())
            number = float(whole.replace(",", "") + fraction) * (-1 if below else 1)
            scale = 1000 if suffix == "k" else 0.01 if suffix else 1
            yield match.span(), (number, round(number * scale, 9))

    def written_days(self) -> Iterator[tuple[Span, date]]:
        """Each calendar date, in every way that it can be read: 3/4 gives more than one."""
        taken: list[Span] = []
        for pattern in _WRITTEN_DAYS:
            for match in pattern.finditer(self.lower):
                if match["month"] is None and any(a <= match.start() < b for a, b in taken):
                    continue
                taken.append(match.span())
                for year, month in self._months_meant(match["year"], match["month"]):
                    with suppress(ValueError):
                        yield match.span(), date(year, month, int(match["day"]))

    def clock_times(self) -> Iterator[tuple[Span, tuple[int, int]]]:
        for match in _CLOCK.finditer(self.lower):
            hour, minute, half = int(match[1]), int(match[2] or 0), match[3] or ""
            if hour > 23 or minute > 59 or not (half or ":" in match[0]):
                continue
            if half.startswith(("a.", "am", "in the m")):
                yield match.span(), (hour % 12, minute)
            elif half and half != "o'clock":
                yield match.span(), (hour % 12 + 12, minute)
            else:
                yield match.span(), (hour, minute)
                if half or not match[1].startswith("0"):
                    yield match.span(), (hour % 12 + 12, minute)

    def _months_meant(self, year: str | None, month: str | None) -> list[tuple[int, int]]:
        now = self.today
        if month in (None, "this", "next"):
            following = (now.year + now.month // 12, now.month % 12 + 1)
            this = (now.year, now.month)
            return {"this": [this], "next": [following]}.get(month or "", [this, following])
        number = int(month) if month.isdigit() else _MONTHS[month[:3]]
        if year:
            return [(int(year), number)]
        return [(now.year, number), (now.year + (1 if number < now.month else -1), number)]

    def _relative_days(self) -> Iterator[date]:
        offsets = [_VALUES["days_from_today"][name] for name in _NEAR_DAY.findall(self.lower)]
        for before, name, next_week in _WEEKDAY.findall(self.lower):
            in_this_week = _WEEKDAYS.index(name) - self.today.weekday()
            if before == "last ":
                offsets += [-(-in_this_week % 7 or 7), in_this_week - 7]
            elif next_week:
                offsets.append(in_this_week + 7)
            else:  # people disagree about "next Friday", so both readings count
                offsets += [in_this_week % 7 or 7, in_this_week + (7 if before else 0)]
        for count, unit, ago in _SPAN.findall(self.lower):
            number = int(count[:4]) if count.isdecimal() else _COUNTED.get(count, count == "a")
            if number:
                offsets.append(number * (7 if unit == "week" else 1) * (-1 if ago else 1))
        return (self.today + timedelta(offset) for offset in offsets)


@lru_cache(maxsize=256)
def read(text: str, today: date) -> Reading:
    return Reading(text, today)


def _spelled_numbers(words: list[str]) -> Iterator[float]:
    """The numbers in words: "two hundred and fifty" is 250 and nothing else."""
    total, part, inside = 0, 0, False
    for word in [*words, ""]:
        if word in _COUNTED:
            if inside and part % (10 if _COUNTED[word] < 10 else 100):
                yield total + part
                total = part = 0
            part, inside = part + _COUNTED[word], True
        elif word == "hundred":
            part, inside = (part or 1) * 100, True
        elif word in _SCALES:
            total, part, inside = total + (part or 1) * _SCALES[word], 0, True
        elif not (word == "and" and total + part >= 100):
            if inside:
                yield total + part
            total, part, inside = 0, 0, False
            if word in _NAMED:
                yield _NAMED[word]
