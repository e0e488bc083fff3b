"""What the words of a tool's name say that it does."""

import re
from functools import cache
from typing import NamedTuple

from tool_simulation.core.toolset import Tool
from tool_simulation.stages.environments.values.lexicon import table
from tool_simulation.stages.environments.values.names import singular, words

_PREPOSITIONS = {
    "by",
    "for",
    "to",
    "from",
    "in",
    "of",
    "on",
    "with",
    "at",
    "based",
    "using",
    "near",
}
_PADDING = {
    "a", "an", "the", "all", "my", "new", "api", "v", "tool", "detail", "details", "info", "or",
    "information", "data", "single", "one", "specific", "existing", "and", "available",
}  # fmt: skip
_IRREGULAR = {
    "send": "sent", "set": "set", "put": "saved", "pay": "paid", "buy": "bought", "sell": "sold",
    "run": "run", "write": "written", "make": "made", "reset": "reset", "withdraw": "withdrawn",
    "freeze": "frozen", "unfreeze": "unfrozen", "hold": "held", "new": "created",
    "login": "logged in", "logout": "logged out",
    "patch": "updated", "hide": "hidden", "leave": "left",
}  # fmt: skip
_DOUBLING = ("cancel", "stop", "ship", "submit", "transfer", "star", "pin", "ban", "flag", "drop")


class Name(NamedTuple):
    """`add_note_to_ticket` has the verb "add", the things ("note",) and after them ("ticket",)."""

    verb: str
    sense: str  # a key of data/verbs.txt
    things: tuple[str, ...]
    after: tuple[str, ...]

    @property
    def nouns(self) -> tuple[str, ...]:
        return tuple(map(singular, self.things + self.after))

    @property
    def several(self) -> bool:
        last = self.things[-1] if self.things else ""
        return self.sense in ("list", "search") or singular(last) != last


@cache
def _senses() -> dict[str, str]:
    return {
        verb: sense for sense, verbs in table("verbs").items() if sense != "noun" for verb in verbs
    }


def sense_of(text: str, *, verbs_only: bool = False) -> str:
    """The sense of a text's first word. With `verbs_only`, none for a word such as "order"."""
    first = (words(text) or ("",))[0]
    return "" if verbs_only and first in table("verbs")["noun"] else _senses().get(first, "")


def read_name(tool: Tool) -> Name:
    return _read(tool.name, tool.description.rpartition("description:")[2][:60])


@cache
def _read(name: str, description: str) -> Name:
    # In "shop.orders.list" and "Hotels_2_BookHouse", the work is in the last part.
    parts = re.split(r"[./:]|__|_\d+_", name)
    if len(parts) > 1 and "__" in name and parts[-1] in ("get", "post", "put", "patch", "delete"):
        parts = parts[:1]  # FastAPI appends the path and the method
    said = [word for word in words(parts[-1]) if not word.isdigit()]
    senses = _senses()
    # "order", "book" and "post" are things if a plainer verb is there too.
    ranked = sorted(
        (word for word in said if word in senses),
        key=lambda word: word != said[0] and senses[word] not in _PLAIN,
    )
    if len(ranked) > 1 and ranked[0] in table("verbs")["noun"] and ranked[-1] == said[-1]:
        ranked = ranked[-1:] if senses[ranked[-1]] in _PLAIN else ranked
    verb = ranked[0] if ranked else ""
    told = [word.removesuffix("s") for word in words(description)[:1]]
    told = [word for each in told for word in (each, each.removesuffix("e")) if word in senses]
    if (
        told
        and senses.get(verb) not in _LOOKS
        and (not verb or (verb in table("verbs")["noun"] and senses[told[0]] in _LOOKS))
    ):
        verb, place = told[0], -1
    else:
        place = said.index(verb) if verb else -1
    rest = said[place + 1 :] if said[place + 1 :] else said[: max(place, 0)]
    cut = next((at for at, word in enumerate(rest) if word in _PREPOSITIONS), len(rest))
    things = [word for word in rest[:cut] if word not in _PADDING and word not in (verb, "update")]
    if not things:
        before = [*(words(parts[-2]) if len(parts) > 1 else ()), *said[: max(place, 0)]]
        things = [word for word in before if word not in _PADDING and not word.isdigit()]
    after = [word for word in rest[cut:] if word not in _PADDING | _PREPOSITIONS]
    return Name(verb, senses.get(verb, ""), tuple(things), tuple(after))


_LOOKS = ("read", "list", "search", "compute")
_PLAIN = (*_LOOKS, "create", "update", "delete")


def only_looks(tool: Tool) -> bool:
    """Whether a call is harmless, as a forecast is and sending mail is not."""
    if tool.route and tool.route.method in ("GET", "HEAD"):
        return read_name(tool).verb not in ("login", "logout")
    name = read_name(tool)
    usual = name.sense in (_LOOKS if tool.route else (*_LOOKS, "")) or (
        name.verb == "add" and name.things in ((), ("numbers",))
    )
    return tool.hints.get("readOnlyHint", usual)


def past_tense(verb: str) -> str:
    if verb in _IRREGULAR:
        return _IRREGULAR[verb]
    if verb.endswith(_DOUBLING):
        return f"{verb}{verb[-1]}ed"
    return re.sub(r"(?<=[^aeiou])y$", "i", verb).removesuffix("e") + "ed"
