"""Values as people say them. Whatever is said here, `states` can read back."""

import json
import re
from dataclasses import replace
from datetime import date
from typing import Any

from tool_simulation.stages.data_generation.wording.lexicon import (
    listed,
    prose,
    singular,
    split_words,
    table,
)
from tool_simulation.stages.data_generation.wording.reading import PLACE
from tool_simulation.stages.data_generation.wording.slots import Slot
from tool_simulation.stages.data_generation.wording.voice import Voice
from tool_simulation.stages.environments.values.places import regions

_MOMENT = re.compile(
    r"(\d{4}-\d\d-\d\d)?[T ]?(?:([01]\d|2[0-3]):([0-5]\d)(?::(\d\d)(?:\.0+)?)?(Z)?)?"
)
# Text that is plainly one value without quotation marks: a code, an address, a proper name.
_CLEAR = re.compile(
    r"\S*[\d@/_.]\S*(?<![.,!?])"
    r"|[A-Z\d][\w'.-]*(?:,?(?: [A-Z]\.| d[aei]| v[ao]n)? [A-Z\d][\w'-]*){0,5}"
)
_WORD = re.compile(r"\w+(?:-\w+)*")
_SIMPLE_CHOICE = re.compile(r"[A-Za-z][A-Za-z _-]*")


def say_value(value: Any, slot: Slot, voice: Voice) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or value in ("", [], {}):
        return "none" if value is None else "empty"
    if isinstance(value, int | float):
        return _say_number(value, slot, voice)
    if slot.role == "replacements" and isinstance(value, dict) and len(value) == 2:
        return " with ".join(_quoted(str(value[name]), voice) for name in slot.fields)
    if isinstance(value, dict) and len(value) == 1 and value.keys() <= slot.fields.keys():
        ((name, only),) = value.items()
        if len(slot.fields) == 1 or name in table("nouns")["naming_fields"]:
            return say_value(only, slot.fields[name], voice)
    if isinstance(value, list) and (slot.role == "replacements" or all(map(_is_brief, value))):
        alike = replace(voice, exact=True) if len(value) > 1 else voice
        return listed([say_value(item, slot, alike) for item in value])
    if isinstance(value, dict | list):  # no sentence holds it, so people paste it
        return as_code(value)
    if value in slot.choices and slot.kind != "number":
        return _say_choice(value, voice)
    if slot.kind == "number" and value.isdecimal() and not value.startswith("0"):
        return _say_number(int(value), slot, voice)
    return _say_text(str(value), slot, voice)


def as_code(value: Any) -> str:
    return f"`{json.dumps(value, ensure_ascii=False)}`"


def _is_brief(item: Any) -> bool:
    if isinstance(item, dict):
        return len(item) == 1 and next(iter(item)) in table("nouns")["naming_fields"]
    return not isinstance(item, list)


def _say_number(number: float, slot: Slot, voice: Voice) -> str:
    whole = number == int(number)
    figures = str(int(number)) if whole else f"{number:.10f}".rstrip("0")
    if slot.traits.get("figures"):
        return figures
    if slot.unit in table("values")["currencies"] and number >= 0:
        figures = f"{number:.2f}" if not whole and round(number, 2) == number else figures
        signs = table("values")["currencies"][slot.unit]
        return str(voice.word_from(signs)).format(figures)
    if whole and 0 < number <= 12 and voice.chance(0.35):
        figures = table("values")["small_numbers"][int(number)]
    elif whole and 10_000 <= number < 10**7 and voice.chance(0.4):
        figures = f"{int(number):,}"
    return f"{figures} {singular(slot.unit) if number == 1 else slot.unit}".rstrip()


def _say_choice(choice: str, voice: Voice) -> str:
    if not _SIMPLE_CHOICE.fullmatch(choice):
        return choice
    words = " ".join(split_words(choice))
    others = table("values")["choices"].get(words)
    if others and (words in table("values")["never_said"] or voice.chance(0.45)):
        return str(others[0] if voice.exact else voice.any_of(others))
    if choice.isupper() and len(choice) <= 3:
        return choice
    if "_" in choice or re.search("[a-z][A-Z]", choice):
        return words if len(prose(choice)) != len(words) else prose(choice)
    return choice if voice.chance(0.25) and not choice.isupper() else choice.lower()


def _say_text(text: str, slot: Slot, voice: Voice) -> str:
    if (moment := _MOMENT.fullmatch(text)) and text.strip("T "):
        return _say_moment(moment, voice)
    if slot.traits.get("place") and (place := PLACE.fullmatch(text)):
        said = _say_place(place[1], place[2], voice) if slot.has_region else text
        return said.lower() if voice.register in ("terse", "casual") and voice.chance(0.3) else said
    if slot.role == "status" and _SIMPLE_CHOICE.fullmatch(text):
        return text.replace("_", " ")
    quoted = slot.traits.get("quoted")
    if _CLEAR.fullmatch(text) and not (quoted and (voice.exact or voice.chance(quoted))):
        return text
    if _WORD.fullmatch(text) and (voice.exact or slot.traits.get("bare") or voice.chance(0.5)):
        return _quoted(text, voice) if quoted == 1 else text
    return _quoted(text, voice)


def _quoted(text: str, voice: Voice) -> str:
    mark = "'" if '"' in text else '"' if "'" in text else voice.quote
    return f"{mark}{text}{mark}"


def _say_place(city: str, region: str, voice: Voice) -> str:
    """A well-known city needs no region, and a state may be spelled out."""
    known = regions().get(city, [])
    if region in known and voice.chance(0.45):
        return city
    if region in known and voice.chance(0.6):
        region = voice.any_of(known)
    return f"{city} {region}" if voice.chance(0.1) else f"{city}, {region}"


def _say_moment(moment: re.Match[str], voice: Voice) -> str:
    try:
        day = _say_day(date.fromisoformat(moment[1]), voice) if moment[1] else ""
    except ValueError:
        return moment[0]
    if not moment[2]:
        return day
    hour, minute = int(moment[2]), moment[3] + (f":{moment[4]}" if int(moment[4] or 0) else "")
    clock = f"{hour % 12 or 12}{'' if minute == '00' else ':' + minute}"
    half = "am" if hour < 12 else "pm"
    time = voice.word_from(
        (f"{hour:02}:{minute}", f"{clock}{half}", f"{clock} {half}", f"{clock} {half.upper()}")
    )
    return f"{day} at {time}{' UTC' if moment[5] else ''}" if day else time


def _say_day(day: date, voice: Voice) -> str:
    values, ahead = table("values"), (day - voice.today).days
    if voice.exact:
        form = "exact"
    elif abs(ahead) <= 2 and voice.chance(0.75):
        form = str(ahead)
    elif 0 < ahead < 7 - voice.today.weekday() and voice.chance(0.5):
        form = "this_week"
    elif day.year != voice.today.year or ahead < 0 or voice.chance(0.5):
        form = "with_year"
    else:
        form = "this_month" if day.month == voice.today.month and voice.chance(0.4) else "this_year"
    if form == "with_year" and voice.chance(0.35):
        form = "in_figures" if day.day > 12 and voice.chance(0.5) else "year_first"
    month = values["months"][day.month - 1]
    ending = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    return voice.say(
        f"values.days.{form}",
        iso=day.isoformat(),
        year=day.year,
        month=month,
        mon=month[:3],
        day=day.day,
        number=day.month,
        nth=f"{day.day}{ending}",
        weekday=values["weekdays"][day.weekday()],
    )
