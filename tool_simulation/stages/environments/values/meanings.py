"""What a name and its description say that a value is."""

import re
from functools import cache

from tool_simulation.core.names import is_id, stems, words
from tool_simulation.core.toolset import Schema
from tool_simulation.stages.environments.values.lexicon import table

MOMENTS = ("date", "datetime", "time")
_FORMATS = {
    "date": "date", "date-time": "datetime", "datetime": "datetime", "time": "time",
    "email": "email", "idn-email": "email", "uri": "url", "url": "url", "iri": "url",
    "uri-reference": "url", "uuid": "uuid", "hostname": "domain", "ipv4": "ip", "ipv6": "ipv6",
    "password": "password", "duration": "iso_duration", "byte": "base64", "binary": "file",
    "phone": "phone",
}  # fmt: skip
# Words that mean little until one knows what they are the name, or the text, of.
_VAGUE = {
    "name", "title", "label", "subject", "summary", "type", "category", "kind", "query", "text",
    "description", "content", "body", "status", "state", "code", "number", "key", "value", "size",
    "source", "target", "destination", "location", "address", "path", "region", "to", "from",
    "message", "event",
}  # fmt: skip
_NAMING = ("name", "title", "subject")
# A passing mention of a "case" or a "task" does not make a value one.
_PROSE = ("problem", "task", "change", "article", "message", "event", "project", "slug", "service")
_FILLERS = frozenset(["list", "array", "new", "old", "str", "string", "filter", "param", "info"])


def meaning_of(name: str, schema: Schema, about: str = "") -> str:
    """A key of data/meanings.txt or data/numbers.txt, such as "city" or "money"; or ""."""
    numeric = schema.get("type") in ("integer", "number")
    if not numeric and (known := _FORMATS.get(str(schema.get("format", "")).lower())):
        return known
    said = tuple(word for word in stems(name) if len(word) > 1 and not word.isdigit())
    while len(said) > 1 and said[-1] in _FILLERS:
        said = said[:-1]
    said = said[1:] if len(said) > 1 and said[0] in ("new", "old", "display") else said
    description = str(schema.get("description", ""))[:400]
    if is_id(name):
        return "uuid" if re.search("uuid|guid", f"{name} {description}", re.I) else "id"
    if said in (("before",), ("after",)) and re.search(r"(?i)\b(time|date)", description):
        return "datetime"
    if len(said) > 1 and said[-1] in ("at", "on") and said[-2].endswith(("ed", "e", "t", "d")):
        return "datetime" if said[-1] == "at" else "date"
    if numeric:
        counted = words(name)[-1:] == ("years",) or (said[-2:] == ("per", "year"))
        return "years" if counted else _number_meaning(said, description, about)
    return _text_meaning(said, description, about) or _ending(said, "numbers")


def _number_meaning(said: tuple[str, ...], description: str, about: str) -> str:
    if (
        said[-1:] == ("timestamp",)
        or said in (("created",), ("updated",))
        or re.search(r"\b(unix|epoch)\b", description, re.I)
    ):
        return "datetime"
    unit = re.search(r"\b(?:in|of) (second|minute|hour|day|night|week|month|year)s\b", description)
    if unit and _ending(said, "numbers") in ("", "minute", "month", "second"):
        return "years" if unit[1] == "year" else _ending((unit[1],), "numbers")
    if said[:1] in (("num",), ("number",), ("count",)) and len(said) > 1:
        return _ending(said, "numbers") or "count"
    if said[-1:] in (("number",), ("no",)) and not re.search("number of", description, re.I):
        return _ending(said[-2:], "numbers", whole=True) or ("id" if len(said) > 1 else "")
    return (
        _ending((*stems(about)[-1:], *said), "numbers")
        or _first(said, "numbers")
        or _first(stems(description)[:14], "numbers")
    )


def _text_meaning(said: tuple[str, ...], description: str, about: str) -> str:
    head = said[-1] if said else ""
    if head not in _VAGUE:
        found = _ending(said) or _first(stems(description)[:10]) or _first(said)
        # "The zipcode of the city" and "The recipient's email" say more than their names.
        told = re.match(r"(?:the )?(?:\w+'s )?(zip|postal|email|phone)", description, re.I)
        if told and found in ("person", "city", "location"):
            return _ending(words(told[1])) or "postcode"
        if found == "postcode" and re.search(r"(?i)\b(file|archive)\b", description):
            return "file"
        handle = re.search(r"user ?name|login|handle|repo\w* owner", description, re.I)
        return "username" if found == "person" and handle else found
    if len(said) > 1 and (found := _ending(said, at_least=2)):
        return found
    owners = [said[:-1], *_owners(head, description), *_nouns(about)]
    for owner in filter(None, owners):
        if found := _ending((*owner, head), at_least=2):
            return "person" if owner[-1] == "user" and found == "username" else found
        if head in _NAMING and (found := _ending(owner)) and found in table("meanings")["named"]:
            return found
    if head == "state" and re.search(r"\bUS\b|U\.S|province|address|located|city", description):
        return "state"
    if head in ("source", "target", "destination", "to", "from", "value"):
        for word in (*stems(description)[:12], *stems(about)):
            if word in (
                "file",
                "path",
                "folder",
                "language",
                "currency",
                "url",
                "address",
                "airport",
                "email",
            ):
                return "path" if word == "file" else word
    return _ending((head,))


def _owners(head: str, description: str) -> list[tuple[str, ...]]:
    """In "the holder's full name" and "name of the city", the words that say whose it is."""
    said = [word for word in stems(description)[:16] if word not in ("s", "the", "a", "an")]
    if head not in said:
        return []
    place = said.index(head)
    after = said[place + 2 : place + 4] if said[place + 1 : place + 2] in (["of"], ["for"]) else []
    return [tuple(said[max(place - 2, 0) : place]), tuple(after), tuple(after[:1])]


def _nouns(about: str) -> list[tuple[str, ...]]:
    said = stems(about)
    if said[-1:] in (("type",), ("category",)):  # the name of an issue type is no issue's
        return [said]
    return [said[:end] for end in range(len(said), 0, -1)]


@cache
def _index(file: str) -> dict[tuple[str, ...], str]:
    return {
        tuple(stems(phrase)): key.split()[0]
        for key, phrases in table(file).items()
        if key != "named"
        for phrase in phrases
    }


def _ending(
    said: tuple[str, ...], file: str = "meanings", *, at_least: int = 1, whole: bool = False
) -> str:
    """The meaning of the longest known phrase that `said` ends with."""
    index = _index(file)
    for length in range(min(len(said), 3), (len(said) if whole else at_least) - 1, -1):
        if found := index.get(said[-length:]):
            return found
    return ""


def _first(said: tuple[str, ...], file: str = "meanings") -> str:
    """The meaning of the first telling phrase in `said`."""
    index = _index(file)
    for start, word in enumerate(said):
        weak = word in _VAGUE or word in ("to", "from", "user", "by", "end", "start", "file")
        if found := index.get(said[start : start + 2]) if len(said) > start + 1 else None:
            return found
        if not weak and (found := index.get((word,))) and found not in _PROSE:
            return found
    return ""


def is_person(kind: str) -> bool:
    return _ending(stems(kind)) == "person" or words(kind)[-1:] == ("account",)
