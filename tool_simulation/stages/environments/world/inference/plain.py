"""What tools without routes do, from their names, arguments and hints."""

from collections import defaultdict

from tool_simulation.stages.environments.values.meanings import MOMENTS, meaning_of
from tool_simulation.stages.environments.values.names import is_id, singular, stems, words
from tool_simulation.stages.environments.values.schemas import is_scalar, properties
from tool_simulation.stages.environments.world.inference.reading import (
    Reading,
    find_list,
    key_owner,
    kind_name,
)
from tool_simulation.stages.environments.world.topics import usual_fields
from tool_simulation.stages.environments.world.verbs import only_looks

_MAKING = ("create", "add", "new", "open", "place", "register", "insert", "schedule", "submit")
_NAMING = ("name", "title", "path", "slug", "username", "email", "sha", "key", "filename")
_NO_NAMES = (
    *MOMENTS,
    "city",
    "location",
    "address",
    "country",
    "message",
    "comment",
    "review",
    "description",
    "money",
    "year",
    "subject",
)
_BOOKINGS = ("booking", "reservation", "appointment", "order")
_ROLES = {"receiver", "recipient", "sender", "assignee", "owner", "author", "member", "contact"}
_DIRECTIONS = {"from", "to", "source", "destination", "target", "parent", "new", "old"}


def read_names(readings: list[Reading]) -> None:
    api = _Api(readings)
    for reading in readings:
        api.read(reading)


def kind_of(argument: str, kinds: list[str], context: tuple[str, ...] = ()) -> str:
    """The kind whose identifier an argument holds, by its name."""
    owner = key_owner(argument)
    said = tuple(word for word in owner or () if word not in _DIRECTIONS)
    if not said:
        return ""
    if "_".join(said) in kinds:
        return "_".join(said)
    close = sorted((kind for kind in kinds if _abbreviates(said, stems(kind))), key=len)
    # `alertNumber` is a dependabot alert's in get_dependabot_alert; `pullNumber` a pull request's.
    ending = [kind for kind in close if stems(kind)[-1] == said[-1]]
    here = [kind for kind in ending if set(stems(kind)) <= {*context, *said}]
    starting = [kind for kind in close if kind not in ending]
    if found := here[-1:] or (ending if len(ending) == 1 else starting[:1]):
        return found[0]
    return "user" if said[-1] in _ROLES and "user" in kinds else ""


def _abbreviates(said: tuple[str, ...], kind: tuple[str, ...]) -> bool:
    if len(said) == len(kind) == 1:
        return len(said[0]) > 2 and kind[0].startswith(said[0]) and len(kind[0]) - len(said[0]) != 1
    return said in (kind[: len(said)], kind[-len(said) :]) or said[-len(kind) :] == kind


class _Api:
    def __init__(self, readings: list[Reading]) -> None:
        about: dict[str, list[Reading]] = defaultdict(list)
        for reading in readings:
            if reading.name.things:
                about[kind_name(reading.name.things)].append(reading)
        kinds = [kind for kind, tools in about.items() if self._is_kind(kind, tools)]
        # In get_order_status(order_id), the order is a kind though no tool is about it alone.
        for reading in readings:
            said = stems("_".join((*reading.name.things, *reading.name.after)))
            for argument in reading.required:
                owner = key_owner(argument)
                named = owner and is_id(argument) and set(owner) <= set(said)
                if owner and named and not kind_of(argument, kinds, said):
                    kinds.append("_".join(owner))
        self._natural = {key: kind for kind in kinds if (key := _natural_key(about[kind]))}
        self._kinds = [k for k in kinds if not self._is_aspect(k, about[k], kinds)]
        # Where anything may be asked about, as films may, a name does not pick a stored record.
        self._closed = {
            kind
            for kind in self._kinds
            for each in about[kind]
            if each.name.sense in ("create", "delete", "list") or each.name.verb == "write"
        }
        self._required = {name for each in readings for name in each.required}
        named = {
            self._ref(name, each)
            for each in readings
            for name in each.arguments
            if each.name.sense != "create"
        }
        by_id = {kind_of(name, self._kinds) for each in readings for name in each.arguments}
        keys = {
            k: [self._key(e, k) for e in about[k] if e.name.sense not in ("create", "send")]
            for k in self._closed
        }
        self._by_name = {
            kind
            for kind, used in keys.items()
            if kind not in by_id
            and (any(used) or kind in named)
            and all(key_owner(key) is None for key in used)
        }
        self._companions: dict[str, str] = {}
        for kind in self._closed:
            for each in about[kind]:
                key = self._key(each, kind)
                if each.name.sense == "delete" and key and key_owner(key) is None:
                    others = [name for name in each.required if name != key]
                    if len(others) == 1 and not self._ref(others[0], each):
                        self._companions[others[0]] = kind

    @staticmethod
    def _is_kind(kind: str, tools: list[Reading]) -> bool:
        senses = {each.name.sense for each in tools}
        for each in tools:
            name = each.name
            keyed = any(
                (owner := key_owner(a)) is not None
                and (not owner or _abbreviates(owner, stems(kind)))
                for a in each.required
            )
            several = (
                name.sense in ("list", "search") or singular(name.things[-1]) != name.things[-1]
            )
            if several and name.sense in ("list", "search", "read") and only_looks(each.tool):
                listed = find_list(each.reply, kind)
                if listed and (properties(listed[1]) or name.sense == "list"):
                    return True
                known = usual_fields(name.things[-2:]).keys() & {"name", "title", "price", "author"}
                if each.shapeless and (known or name.sense == "list"):
                    return True
            if name.verb in _MAKING or (keyed and name.sense not in ("compute", "act", "")):
                return True
        changes = senses & {"create", "send", "book", "delete"} or any(
            each.name.verb == "write" for each in tools
        )
        return bool(changes) and bool(senses & {"read", "list", "search"} or len(senses) > 1)

    def _is_aspect(self, kind: str, tools: list[Reading], kinds: list[str]) -> bool:
        """Whether "order status" or "credit" is only a field of another kind."""
        others = [each for each in kinds if each != kind]

        def treats_as_field(each: Reading) -> bool:
            holders = [
                self._natural.get(n) or kind_of(n, others, stems(kind)) for n in each.required
            ]
            holders = [holder if holder != kind else "" for holder in holders]
            rest = [name for name, holder in zip(each.required, holders, strict=True) if not holder]
            if each.name.verb in ("add", "remove") and any(holders):
                return any(_is_amount_of(kind, name, each) for name in rest) and len(rest) == 1
            if each.name.sense in ("create", "send", "delete", "list", "search"):
                return False
            if singular(each.name.things[-1]) != each.name.things[-1] and each.name.sense == "read":
                return False
            return any(holder and kind.startswith(f"{holder}_") for holder in holders)

        # "starred repositories" and "latest release" are no kinds of their own.
        first, _, plain = kind.partition("_")
        qualified = first.endswith("ed") or first in _QUALIFIERS or first in others
        if plain in others and qualified and all(only_looks(each.tool) for each in tools):
            return True
        return bool(tools) and all(map(treats_as_field, tools))

    def _key(self, reading: Reading, kind: str) -> str:
        """The argument that picks a record of this kind."""
        single = [name for name, schema in reading.arguments.items() if is_scalar(schema)]
        single.sort(
            key=lambda name: (name not in reading.required, not _DIRECTIONS.isdisjoint(stems(name)))
        )
        context = stems(kind)
        for name in single:
            if key_owner(name) == () or kind in (
                kind_of(name, self._kinds, context),
                self._natural.get(name),
            ):
                return name
        for name in single if kind in self._closed else ():
            said = tuple(word for word in stems(name) if word not in ("old", *context))
            by_name = not said or (len(said) == 1 and (said[0] in (*_NAMING, "source")))
            if (
                name in reading.required
                and _can_name(name, reading)
                and (by_name or _abbreviates(said, context))
            ):
                return name
        unclaimed = [n for n in reading.required if is_id(n) and not self._ref(n, reading)]
        return unclaimed[0] if len(unclaimed) == 1 and unclaimed[0] in single else ""

    def _ref(self, argument: str, reading: Reading) -> str:
        context = stems("_".join((*reading.name.things, *reading.name.after)))
        if found := self._natural.get(argument) or kind_of(argument, self._kinds, context):
            return found
        said = tuple(word for word in stems(argument) if word not in ("name", "slug"))
        name, schema = reading.name, reading.arguments[argument]
        adding = name.verb == "add" and not name.after and len(reading.required) == 1
        if (
            adding
            or argument not in self._required
            or "enum" in schema
            or schema.get("type") != "string"
        ):
            return ""
        if not _can_name(argument, reading):
            return ""
        same = (k for k in self._kinds if k in self._closed and len(stems(k)) == len(said))
        return next((kind for kind in same if _abbreviates(said, stems(kind))), "")

    def _subject(self, reading: Reading) -> tuple[str, tuple[str, ...]]:
        """The kind that a tool's name is about, and any words that follow it."""
        things = reading.name.things
        spans = [(start, end) for end in range(len(things), 0, -1) for start in range(end)]
        named = [(kind_name(things[start:end]), things[end:]) for start, end in spans]
        found = [(kind, rest) for kind, rest in named if kind in self._kinds]
        if reading.name.sense == "update":  # update_issue_type(issue_number) is about the issue
            found.sort(key=lambda each: key_owner(self._key(reading, each[0])) is None)
        return found[0] if found else ("", things)

    def read(self, reading: Reading) -> None:
        name = reading.name
        kind, rest = self._subject(reading)
        reading.refs = {a: found for a in reading.arguments if (found := self._ref(a, reading))}
        reading.describes = {
            argument: holder
            for argument, holder in self._companions.items()
            if argument in reading.arguments and (holder == kind or holder in reading.refs.values())
        }
        key = self._key(reading, kind) if kind else ""
        if name.sense == "compute":
            return
        if only_looks(reading.tool):
            self._looking(reading, kind, rest, key)
        elif (
            kind
            and not rest
            and name.sense in ("create", "send")
            and not self._reopens(reading, key)
        ):
            chosen = key_owner(key) in ((), stems(kind)) or kind in self._by_name
            reading.refs = {a: k for a, k in reading.refs.items() if k != kind or is_id(a)}
            reading.means("create", kind, key if chosen and key in reading.required else "")
            reading.overwrites = "update" in words(reading.tool.name)
        elif name.sense == "book" and (booking := self._booking(reading)):
            reading.means("create", booking)
        elif kind and not rest and name.verb in ("write", "upsert", "put") and key:
            reading.means("create", kind, key)
            reading.overwrites = True
        elif kind and not rest and name.sense == "delete":
            if key or any(name in reading.required for name in reading.refs):
                reading.means("delete", kind, key)
        else:
            self._changing(reading, kind, rest, key)

    @staticmethod
    def _reopens(reading: Reading, key: str) -> bool:
        return reading.name.verb in ("open", "submit", "send") and reading.required == [key]

    def _booking(self, reading: Reading) -> str:
        known = [kind for word in _BOOKINGS for kind in self._kinds if stems(kind)[-1] == word]
        fitting = [kind for kind in known if set(stems(kind)) & set(reading.name.things)]
        ordered = reading.name.verb in ("order", "buy", "purchase")
        usual = "order" if ordered else "booking"
        known = [kind for kind in known if ordered == (kind == "order")]
        return next(iter(fitting or known), usual if reading.refs else "")

    def _looking(self, reading: Reading, kind: str, rest: tuple[str, ...], key: str) -> None:
        name = reading.name
        several = name.sense in ("list", "search") or bool(
            name.things and singular(name.things[-1]) != name.things[-1]
        )
        by_path = [k for k in self._kinds if k in self._closed and stems(k)[-1] == "file"]
        if (
            (name.sense == "list" or kind in ("directory", "folder"))
            and "path" in reading.required
            and by_path
        ):
            reading.refs.clear()
            reading.means("list", by_path[0])
        elif kind and rest == ("id",) and reading.required:
            reading.refs.clear()
            reading.means("read", kind)
            reading.part = rest
        elif (
            kind
            and key in reading.required
            and (rest or name.after or name.sense == "read" or is_id(key) or not several)
        ):
            reading.means("read", kind, key)
            reading.part = ("_".join(rest),) if rest else ()
        elif kind and not rest and several:
            reading.refs = {a: k for a, k in reading.refs.items() if k != kind}
            reading.means("list", kind)
        elif len(reading.required) == 1 and (holder := reading.refs.get(reading.required[0])):
            if name.things and is_scalar(reading.arguments[reading.required[0]]):
                reading.means("read", holder, reading.required[0])
                reading.part = ("_".join(name.things),)

    def _changing(self, reading: Reading, kind: str, rest: tuple[str, ...], key: str) -> None:
        if not key:
            held = [
                a for a in reading.refs if a in reading.required and is_scalar(reading.arguments[a])
            ]
            held.sort(key=lambda a: (key_owner(a) is None, "to" in words(a)))
            if not held or (kind and not rest and reading.name.sense != "increase"):
                return
            key, kind, rest = held[0], reading.refs[held[0]], reading.name.things
        if reading.name.sense != "act" and (
            key in reading.required or reading.name.sense == "update"
        ):
            reading.means("update", kind, key)
            reading.name = reading.name._replace(things=rest)


_QUALIFIERS = ("latest", "recent", "current", "active", "open", "upcoming", "top", "nearby", "all")


def _can_name(argument: str, reading: Reading) -> bool:
    """A date, a place or a piece of prose never names a stored record."""
    return meaning_of(argument, reading.arguments[argument], reading.tool.name) not in _NO_NAMES


def _natural_key(tools: list[Reading]) -> str:
    """An argument such as `sku`, which a record is created with and later fetched by."""
    given = {name for each in tools if each.name.sense == "create" for name in each.required}
    used = [
        each.required
        for each in tools
        if each.name.sense in ("read", "delete")
        and all(_can_name(name, each) for name in each.required)
    ]
    alone = [names[0] for names in used if len(names) == 1 and names[0] in given]
    return next((name for name in alone if key_owner(name) is None and name not in _NAMING), "")


def _is_amount_of(kind: str, argument: str, reading: Reading) -> bool:
    numeric = reading.arguments[argument].get("type") in ("integer", "number")
    said = stems(argument)
    return not is_id(argument) and (numeric or (said == stems(kind) and said[-1] not in _TEXTS))


_TEXTS = ("comment", "note", "message", "review", "reply")
