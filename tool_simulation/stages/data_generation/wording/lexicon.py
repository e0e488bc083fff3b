"""The grammar's data files, and the small facts of English that every part of it needs."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib import resources
from typing import Any

from tool_simulation.core import names

_GLUED = re.compile(r"(?=([a-z](?=\d)|\d(?=[a-z]))(.))")
_HEAD_END = re.compile(r"( to | of |$)")
_STOP_AFTER_QUOTE = re.compile(r"(?<=[.!?]['\"])\.(?= |$)|(?<=\?['\"])\?")
_VOWEL_SOUND = re.compile(
    r"(?!us[ea]|uni[^n]|URL|UID|one|eu)(?:[aeiouAEIOU8]|hour|1[18]\b|S[SHM][A-Z])"
)


@cache
def table(name: str) -> dict[str, Any]:
    """One of the files under data/."""
    file = resources.files(__package__) / "data" / f"{name}.toml"
    return tomllib.loads(file.read_text(encoding="utf-8"))


def split_words(text: str) -> list[str]:
    """Lower-case words of prose or of a name in any spelling: fanSpeed, fan_speed, FAN-SPEED."""
    return [word for token in text.split() for word in names.words(token)]


@lru_cache(maxsize=8192)
def singular(phrase: str) -> str:
    head, link, rest = _HEAD_END.split(phrase, maxsplit=1)
    before, space, last = head.rpartition(" ")
    return f"{before}{space}{last if is_mass(last) else names.singular(last)}{link}{rest}"


@lru_cache(maxsize=8192)
def plural(phrase: str) -> str:
    """The plural of a noun phrase, whose head stands before any "to" or "of"."""
    head, link, rest = _HEAD_END.split(phrase, maxsplit=1)
    last = head.rpartition(" ")[2]
    if is_plural(last) or is_mass(last):
        return phrase
    return f"{head.removesuffix(last)}{names.plural(last)}{link}{rest}"


@lru_cache(maxsize=8192)
def is_plural(phrase: str) -> bool:
    return singular(phrase) != phrase


@lru_cache(maxsize=8192)
def is_mass(phrase: str) -> bool:
    return phrase.rpartition(" ")[2] in table("nouns")["uncountable"]


def be(subject: str) -> str:
    return "are" if is_plural(subject) else "is"


def indefinite(phrase: str) -> str:
    """The phrase after "a" or "an", or alone if it takes neither."""
    if is_plural(phrase) or is_mass(phrase.partition(" in ")[0]):
        return phrase
    return f"an {phrase}" if _VOWEL_SOUND.match(phrase) else f"a {phrase}"


@lru_cache(maxsize=8192)
def prose(name: str) -> str:
    """A name as it is written in a sentence: getDnsZone gives "get DNS zone"."""
    spelled = table("nouns")["spelled_out"]
    text = " ".join(spelled.get(word, word) for word in split_words(name))
    for first, second in _GLUED.findall(name):  # sha256 and 3d stay one word
        text = text.replace(f"{first} {second}", first + second)
    return text


def listed(parts: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(parts[:-1])} {last} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def tidy(text: str) -> str:
    """Drops the full stop after a quotation that has its own."""
    return _STOP_AFTER_QUOTE.sub("", text)
