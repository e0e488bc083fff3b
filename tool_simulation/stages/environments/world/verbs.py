"""What the words of a tool's name say that it does."""

import re
from functools import cache
from typing import NamedTuple

from tool_simulation.core.names import is_id, participle, singular, stems, words
from tool_simulation.core.toolset import Tool
from tool_simulation.stages.environments.values import flatten
from tool_simulation.stages.environments.values.lexicon import table

_PREPOSITIONS = set(words("by for to from in of on with at based using near"))
_PADDING = {
    "a", "an", "the", "all", "my", "new", "api", "v", "tool", "detail", "details", "info", "or",
    "information", "data", "single", "one", "specific", "existing", "and", "available",
}  # fmt: skip
_SAID_AS = {
    "put": "save",
    "new": "create",
    "patch": "update",
    "login": "log in",
    "logout": "log out",
}
_LOOKS = ("read", "list", "search", "compute")
_PLAIN = (*_LOOKS, "create", "update", "delete")
_TELLING = words("forecast classify detect extract assess explain define parse rank score preview")
_PROJECTIONS = (("fields",), ("select",), ("attributes", "to", "retrieve"))
_KEY_WORDS = ("number", "no", "num", "key", "ref", "reference", "code")


class Name(NamedTuple):
    """`add_note_to_ticket` has the verb "add", the things ("note",) and after them ("ticket",)."""

    verb: str
    sense: str  # a key of data/verbs.txt, or "other" for a verb that it lacks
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
    rows = table("verbs").items()
    return {verb: sense for sense, verbs in rows if sense != "noun" for verb in verbs}


def sense_of(text: str, *, verbs_only: bool = False) -> str:
    """The sense of a text's first word. With `verbs_only`, none for a word such as "order"."""
    first = (words(text) or ("",))[0]
    return "" if verbs_only and first in table("verbs")["noun"] else _senses().get(first, "")


def read_name(tool: Tool) -> Name:
    description = tool.description.rpartition("description:")[2][:60]
    return _read(tool.name, description, tuple(tool.parameters.get("required", ())))


@cache
def _read(name: str, description: str, required: tuple[str, ...]) -> Name:
    # In "shop.orders.list" and "Hotels_2_BookHouse", the work is in the last part.
    parts = re.split(r"[./:]|__|_\d+_", name)
    if len(parts) > 1 and "__" in name and parts[-1] in ("get", "post", "put", "patch", "delete"):
        parts = parts[:1]  # FastAPI appends the path and the method
    said = [word for word in words(parts[-1]) if not word.isdigit()]
    verb, sense = _verb(said, words(description), required)
    place = said.index(verb) if verb in said else -1
    before = said[: max(place, 0)]
    rest = said[place + 1 :] or before
    cut = next((at for at, word in enumerate(rest) if word in _PREPOSITIONS), len(rest))
    things = [word for word in rest[:cut] if word not in _PADDING and word not in (verb, "update")]
    if not things:
        before = [*(words(parts[-2]) if len(parts) > 1 else ()), *before]
        things = [word for word in before if word not in _PADDING and not word.isdigit()]
    after = [word for word in rest[cut:] if word not in _PADDING | _PREPOSITIONS]
    return Name(verb, sense, tuple(things), tuple(after))


def _verb(said: list[str], told: tuple[str, ...], required: tuple[str, ...]) -> tuple[str, str]:
    """A name's verb and its sense. `told` are the first words of the description."""
    senses, nouns = _senses(), table("verbs")["noun"]
    known = [word for word in said if word in senses]
    # "order", "book" and "post" are things if a plainer verb is there too.
    known.sort(key=lambda word: word != said[0] and senses[word] not in _PLAIN)
    if known and known[0] in nouns and known[-1] == said[-1] and senses[said[-1]] in _PLAIN:
        known = known[-1:]
    verb = known[0] if known else ""
    if verb and (verb not in nouns or senses[verb] in _LOOKS):
        return verb, senses[verb]
    first = told[0] if told else ""
    forms = (first, first.removesuffix("s"), first.removesuffix("es"))
    lead = next((form for form in forms if form in senses or form in said), "")
    if lead in senses and (not verb or senses[lead] in _LOOKS):
        return lead, senses[lead]
    # Any word is a verb in "Dim the lights", or before a record as in water_plant(plant_id).
    records = [stems(name)[-2] for name in required if len(stems(name)) > 1 and is_key(name)]
    has_object = lead in said and told[1:2] in (("a",), ("an",), ("the",), ("on",))
    if has_object and lead not in senses and lead not in _TELLING and verb != said[0]:
        return lead, "other"
    unknown = len(said) == 2 and said[0] not in senses and said[0] not in _TELLING
    if unknown and said[1] in records and not said[0].endswith(("ed", "st", "ent")):
        return said[0], "other"
    if not verb and said[-1:] in (["info"], ["details"], ["history"]):
        return "get", "read"
    return verb, senses.get(verb, "")


def is_key(name: str) -> bool:
    said = stems(name)
    return is_id(name) or (len(said) > 1 and said[-1] in _KEY_WORDS)


def key_owner(argument: str) -> tuple[str, ...] | None:
    """("pull",) for `pullNumber`, () for `id`, and None for what is no identifier."""
    return stems(argument)[:-1] if is_key(argument) else None


def kind_name(said: tuple[str, ...]) -> str:
    return "_".join((*said[:-1], *stems("_".join(said[-1:]))))


def only_looks(tool: Tool) -> bool:
    """Whether a call is harmless, as a forecast is and sending mail is not."""
    if tool.route and tool.route.method in ("GET", "HEAD"):
        return read_name(tool).verb not in ("login", "logout")
    name = read_name(tool)
    sums = name.verb == "add" and name.nouns in ((), ("number",))
    usual = sums or name.sense in _LOOKS or not (name.sense or tool.route)
    return tool.hints.get("readOnlyHint", usual)


def projection(tool: Tool) -> str:
    """The argument that lists the fields which a reply is to show, or ""."""
    arguments = tool.parameters.get("properties", {})
    named = (name for name in arguments if words(name) in _PROJECTIONS)
    return next(
        (name for name in named if flatten(arguments[name]).get("type") in ("array", "string")), ""
    )


def past_tense(verb: str) -> str:
    return participle(_SAID_AS.get(verb, verb))
