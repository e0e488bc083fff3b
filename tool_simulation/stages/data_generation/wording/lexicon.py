"""The grammar's data files, and the small facts of English that every part of it needs."""

import re
import tomllib
from functools import cache, lru_cache
from importlib import resources
from typing import Any

_CAMEL_JOINT = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W_]+")


@cache
def table(name: str) -> dict[str, Any]:
    """One of the files under data/."""
    file = resources.files(__package__) / "data" / f"{name}.toml"
    return tomllib.loads(file.read_text(encoding="utf-8"))


def split_words(text: str) -> list[str]:
    """Lower-case words of prose or of a name in any spelling: fanSpeed, fan_speed, FAN-SPEED."""
    return _WORD.findall(_CAMEL_JOINT.sub(" ", text).lower())


@lru_cache(maxsize=8192)
def singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        return word[:-1] if word in ("movies", "cookies") else word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes", "tuses")) and word != "caches":
        return word[:-2]
    if word.endswith("s") and not word.endswith(("ss", "us", "is")) and len(word) > 3:
        return word[:-1]
    return word
