"""What tools without routes do, from their names, arguments and hints."""

from tool_simulation.stages.environments.values.names import is_id, stems, words
from tool_simulation.stages.environments.values.schemas import is_scalar
from tool_simulation.stages.environments.world.inference.nouns import Nouns
from tool_simulation.stages.environments.world.inference.reading import (
    Reading,
    key_owner,
    kind_name,
)
from tool_simulation.stages.environments.world.verbs import only_looks

_BOOKINGS = ("booking", "reservation", "appointment", "order")
Words = tuple[str, ...]


def read_names(readings: list[Reading]) -> None:
    nouns = Nouns(readings)
    for reading in readings:
        kind, rest = _subject(nouns, reading)
        reading.refs = {a: found for a in reading.arguments if (found := nouns.ref(a, reading))}
        reading.describes = {
            argument: holder
            for argument, holder in nouns.companions.items()
            if argument in reading.arguments and holder in (kind, *reading.refs.values())
        }
        if reading.name.sense != "compute":
            read = _looking if only_looks(reading.tool) else _acting
            read(nouns, reading, kind, rest, nouns.key(reading, kind) if kind else "")


def _subject(nouns: Nouns, reading: Reading) -> tuple[str, Words]:
    """The kind that a tool's name is about, and any words that follow it."""
    things = reading.name.things
    spans = [(start, end) for end in range(len(things), 0, -1) for start in range(end)]
    named = [(kind_name(things[start:end]), things[end:]) for start, end in spans]
    found = [(kind, rest) for kind, rest in named if kind in nouns.kinds]
    if reading.name.sense == "update":  # update_issue_type(issue_number) is about the issue
        found.sort(key=lambda each: key_owner(nouns.key(reading, each[0])) is None)
    return found[0] if found else ("", things)


def _looking(nouns: Nouns, reading: Reading, kind: str, rest: Words, key: str) -> None:
    name, required = reading.name, reading.required
    in_folder = "path" in required and (name.sense == "list" or kind in ("directory", "folder"))
    one = rest or name.after or name.sense == "read" or is_id(key) or not name.several
    holder = reading.refs.get(required[0]) if len(required) == 1 else None
    if in_folder and "file" in nouns.closed:
        reading.refs.clear()
        reading.means("list", "file")
    elif kind and rest == ("id",) and required:
        reading.refs.clear()
        reading.means("read", kind)
        reading.part = rest
    elif key in required and one:
        reading.means("read", kind, key)
        reading.part = ("_".join(rest),) if rest else ()
    elif kind and not rest and (name.several or (kind in nouns.closed and reading.arguments)):
        reading.refs = {argument: each for argument, each in reading.refs.items() if each != kind}
        reading.means("list" if name.several else "read", kind)
    elif holder and name.things and is_scalar(reading.arguments[required[0]]):
        reading.means("read", holder, required[0])
        reading.part = ("_".join(name.things),)


def _acting(nouns: Nouns, reading: Reading, kind: str, rest: Words, key: str) -> None:
    name, required, whole = reading.name, reading.required, kind and not rest
    existing = name.verb in ("open", "submit", "send") and required == [key] and is_id(key)
    if whole and name.sense in ("create", "send") and not existing:
        chosen = key_owner(key) in ((), stems(kind)) or nouns.goes_by_name(kind)
        reading.refs = {a: each for a, each in reading.refs.items() if each != kind or is_id(a)}
        reading.means("create", kind, key if chosen and key in required else "")
        reading.overwrites = "update" in words(reading.tool.name)
    elif name.sense == "book" and (booking := _booking(nouns, reading)):
        reading.means("create", booking)
    elif whole and key and name.verb in ("write", "upsert", "put"):
        reading.means("create", kind, key)
        reading.overwrites = True
    elif whole and name.sense == "delete":
        if key or reading.refs.keys() & set(required):
            reading.means("delete", kind, key)
    elif name.sense != "act":
        _updating(reading, kind, rest, key)


def _booking(nouns: Nouns, reading: Reading) -> str:
    """The kind that "book", "reserve" or "buy" creates."""
    known = [
        kind for word in _BOOKINGS for kind in nouns.kinds.like((word,)) if kind.endswith(word)
    ]
    fitting = [kind for kind in known if set(stems(kind)) & set(reading.name.nouns)]
    bought = reading.name.verb in ("order", "buy", "purchase")
    likely = fitting or [kind for kind in known if bought == (kind == "order")]
    return likely[0] if likely else "" if not reading.refs else "order" if bought else "booking"


def _updating(reading: Reading, kind: str, rest: Words, key: str) -> None:
    if not key:  # add_credit(account_id) changes the account
        held = [
            a for a in reading.refs if a in reading.required and is_scalar(reading.arguments[a])
        ]
        if not held or (kind and not rest and reading.name.sense != "increase"):
            return
        key = min(held, key=lambda argument: (key_owner(argument) is None, "to" in words(argument)))
        kind, rest = reading.refs[key], reading.name.things
    if key in reading.required or reading.name.sense == "update":
        reading.means("update", kind, key)
        reading.name = reading.name._replace(things=rest)
