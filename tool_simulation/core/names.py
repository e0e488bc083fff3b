"""Reading the English in identifiers."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_IRREGULAR = {
    "people": "person", "children": "child", "indices": "index", "analyses": "analysis",
    "shelves": "shelf", "leaves": "leave", "criteria": "criterion", "quizzes": "quiz",
    "movies": "movie", "cookies": "cookie", "calories": "calorie", "caches": "cache",
    "statuses": "status", "aliases": "alias", "buses": "bus", "campuses": "campus",
    "heroes": "hero", "bonuses": "bonus", "menus": "menu", "skus": "sku", "cpus": "cpu",
}  # fmt: skip
_PLURALS = {one: many for many, one in _IRREGULAR.items()}
_PARTICIPLES = {
    "admit": "admitted", "broadcast": "broadcast", "build": "built", "buy": "bought",
    "cancel": "cancelled", "cast": "cast", "commit": "committed", "cut": "cut", "deal": "dealt",
    "draw": "drawn", "drive": "driven", "emit": "emitted", "equip": "equipped", "feed": "fed",
    "find": "found", "fly": "flown", "format": "formatted", "freeze": "frozen", "give": "given",
    "grow": "grown", "hide": "hidden", "hold": "held", "leave": "left", "lend": "lent",
    "light": "lit", "make": "made", "pay": "paid", "put": "put", "read": "read", "rerun": "rerun",
    "resend": "resent", "reset": "reset", "ring": "rung", "run": "run", "sell": "sold",
    "send": "sent", "set": "set", "show": "shown", "shut": "shut", "spend": "spent", "spin": "spun",
    "split": "split", "submit": "submitted", "take": "taken", "tell": "told", "throw": "thrown",
    "transfer": "transferred", "undo": "undone", "unequip": "unequipped", "unfreeze": "unfrozen",
    "unpin": "unpinned", "unstar": "unstarred", "wake": "woken", "withdraw": "withdrawn",
    "write": "written",
}  # fmt: skip
_UNCOUNTED = frozenset(["news", "series", "species", "dns", "tls", "sms", "gas", "alias", "os"])
ID_WORDS = frozenset(["id", "uid", "uuid", "guid", "gid", "sid", "identifier"])


@lru_cache(maxsize=65_536)
def words(name: str) -> tuple[str, ...]:
    """`listDNSZones`, `list_dns_zones` and "List DNS zones" have the same words."""
    return tuple(word.lower() for word in _WORD.findall(name))


@lru_cache(maxsize=65_536)
def singular(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word in _UNCOUNTED or len(word) < 3 or word.endswith(("ss", "us", "sis")):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes")) else word.removesuffix("s")


def plural(word: str) -> str:
    if word in _UNCOUNTED or word in _PLURALS or singular(word) != word:
        return _PLURALS.get(word, word)
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")


@lru_cache(maxsize=1024)
def participle(verb: str) -> str:
    """The form after "have". Of "turn on", only the first word changes."""
    word, space, rest = verb.partition(" ")
    stem = word[:-1] + "i" if re.search("[^aeiou]y$", word) else word.removesuffix("e")
    if re.fullmatch("(re|un)?[^aeiou]+[aeiou][^aeiouwxy]", word):
        stem += word[-1]
    return f"{_PARTICIPLES.get(word, f'{stem}ed')}{space}{rest}"


@lru_cache(maxsize=65_536)
def stems(name: str) -> tuple[str, ...]:
    return tuple(singular(word) for word in words(name))


def spelling(name: str) -> str:
    """What two spellings of one name have in common. Signs count: "+1" is not "-1"."""
    signed = re.search(r"[+#<>=]|^-|-$|\d\.\d", name)
    return name.lower() if signed else "".join(words(name)) or name


def is_id(name: str) -> bool:
    return bool(stems(name)) and stems(name)[-1] in ID_WORDS
