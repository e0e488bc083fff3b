"""What planning knows about one tool: what it does, and which arguments a user would give."""

import re
from collections.abc import Callable
from functools import cached_property
from random import Random
from typing import Any

from tool_simulation.core.names import is_id, plural, words
from tool_simulation.core.toolset import Schema, Tool, Toolset
from tool_simulation.stages.data_generation.plan import Effect
from tool_simulation.stages.data_generation.planning.cast import as_argument
from tool_simulation.stages.environments.values import (
    choices,
    flatten,
    is_sentinel,
    meaning_of,
    value_maker,
)
from tool_simulation.stages.environments.values.conventions import examples, states_region
from tool_simulation.stages.environments.world import World
from tool_simulation.stages.environments.world.spec import ANY_TEXT, Kind, noun
from tool_simulation.stages.environments.world.verbs import (
    only_looks,
    projection,
    read_name,
    sense_of,
)

_DESTROYING = ("cancel", "reset", "revoke", "terminate", "wipe")  # and all that means "delete"
# Endings of names whose values programs pass on, and people do not.
_MECHANICAL = {"at", "cursor", "etag", "id", "ids", "sha", "token", "uid", "uuid"}
_STATED_DEFAULT = re.compile(r"(?i)\bdefault(?:s| value)?(?: is| to|:) ?['\"`]?([\w.-]*\w)")
_ONE_OF_SEVERAL = re.compile(r"(?i)\brequired (when|for)\b|\beither \w+ or \w+ (should|must) be")
_BOUNDS = ("from", "to", "after", "before", "since", "until")
_NAMING = ("name", "title", "username")
_BLANKS: tuple[Any, ...] = ({}, [], False, 0, "", None)
_ODD_MINUTES = re.compile(r"(?<=\dT\d\d):(?!00:00|30:00)\d\d:\d\d")
_PAGING = {"page": (2, 3), "size": (2, 3, 10, 15), "offset": (2, 3)}


class Ability:
    def __init__(self, tool: Tool, world: World) -> None:
        self.tool, self.name, self._today = tool, tool.name, world.today
        self._tools = world.tools
        self.behaviour = does = world.spec.behaviour(tool.name)
        self.kind = does.kind
        self.shape = world.spec.kinds.get(does.kind, Kind())
        self.noun = noun(does.kind)

        parameters = flatten(tool.parameters)
        self.schemas: dict[str, Schema] = {
            name: flatten(schema if isinstance(schema, dict) else {})
            for name, schema in parameters.get("properties", {}).items()
        }
        required = [name for name in self.schemas if name in parameters.get("required", ())]
        # A required argument with a default is one that the agent fills in, and never asks for.
        self.implied = {
            name: self.schemas[name]["default"]
            for name in required
            if "default" in self.schemas[name] and self.accepts(name, self.schemas[name]["default"])
        }
        for name in required:  # some definitions demand a body of a request that only resets
            if does.assigns and self._is_idle_body(name):
                tried = (*_BLANKS, *self.schemas[name].get("enum", ()))
                blanks = [blank for blank in tried if self.accepts(name, blank)]
                self.implied |= {name: blanks[0]} if blanks else {}
        self.required = [name for name in required if name not in self.implied]
        self.required += self._needed_in_prose()
        self.projection = projection(tool) if self.kind and not does.writes else ""
        self.showable = self._showable() if self.projection else []
        self.dependents: dict[str, list[str]] = tool.parameters.get("dependentRequired", {})

        # By argument: the kind of record that it names, and by which field.
        self.pointers = {name: world.spec.target(ref) for name, ref in does.refs.items()}
        if does.id and (does.action != "create" or does.switch):
            self.pointers[does.id] = (does.kind, does.by or self.shape.id)
        self.pointed_kinds = list(dict.fromkeys(kind for kind, _ in self.pointers.values()))
        self.selectors = does.filters | does.searches | does.at_least | does.at_most
        written = (path.partition(".")[0] for path in (*does.sets, *does.adds, *does.subtracts))
        self.writers = list(dict.fromkeys(written))
        self.optional = [n for n in self.schemas if n not in self.required and self._sayable(n)]
        # What "find pets by tags" names is what sets it apart from its neighbours.
        named = set(read_name(tool).after)
        self.telling = [n for n in self.optional if n in self.selectors and named >= {*words(n)}]
        self.choices = {name: found for name in self.schemas if (found := self._choices(name))}
        self._makers: dict[tuple[str, ...], Callable[[Random], Any]] = {}

    @cached_property
    def effect(self) -> Effect:
        if self.behaviour.action != "answer":
            return self.behaviour.action
        return "read" if only_looks(self.tool) else "other"

    @property
    def reads(self) -> bool:
        return self.effect in ("read", "list")

    @property
    def browses(self) -> bool:
        """Whether it looks around the world at large, as a shopper or a traveller would."""
        outside = self.behaviour.catalogue or bool(self.reads and self.schemas and not self.kind)
        return outside and not (self.pointers or self.behaviour.paging)

    @cached_property
    def free_cities(self) -> list[str]:
        """The arguments that take any city, in no stated layout."""
        return [
            name
            for name, schema in self.schemas.items()
            if self.browses and schema.keys() <= {"type", "description", "title"}
            if meaning_of(name, schema, self.name) in ("city", "location")
            if not (choices(schema) or examples(schema) or states_region(schema))
        ]

    @cached_property
    def destructive(self) -> bool:
        if self.reads or self.behaviour.switch:
            return False
        named = read_name(self.tool).sense == "delete" or destroys(self.name)
        routed = self.tool.route is not None and self.tool.route.method == "DELETE"
        hinted = self.tool.hints.get("destructiveHint", False)
        return self.effect == "delete" or named or routed or hinted

    @cached_property
    def modes(self) -> tuple[str, dict[str, list[Any]]]:
        """The enum that says what a many-purpose tool does, and the arguments tied to it."""
        for switch in self.required:
            tied = {}
            for name, schema in self.schemas.items():
                text = schema.get("description", "") if name not in self.required else ""
                modes = self.choices.get(switch, ())
                if values := [mode for mode in modes if _quotes(text, mode)]:
                    inverse = re.search(r"(?i)\ball \w+ except\b", text)
                    tied[name] = [m for m in modes if m not in values] if inverse else values
            if tied:
                return switch, tied
        return self.behaviour.switch, {}

    def make(self, names: tuple[str, ...], rng: Random) -> dict[str, Any]:
        """Believable values for these arguments that agree with each other."""
        if names not in self._makers:
            properties = dict(map(self._as_field, names))
            schema = {"type": "object", "properties": properties, "required": list(properties)}
            about = self.noun or self.name
            self._makers[names] = value_maker("", schema, about=about, today=self._today)
        made = self._makers[names](rng)
        fields = zip(names, map(self._as_field, names), strict=True)
        return {name: _trimmed(made.get(field), schema, rng) for name, (field, schema) in fields}

    def _as_field(self, name: str) -> tuple[str, Schema]:
        """The name and schema that a value is made for.

        A whole body goes by the field that it sets, and one of any shape is a list of records.
        """
        schema, field = self.schemas[name], self.behaviour.sets.get(name, name)
        if self.behaviour.writes and words(name)[:1] in (("ship",), ("delivery",)):
            return f"expected_{name}", schema
        if name != "body" or field in self.schemas:
            return name, schema
        if field != ANY_TEXT:
            return field, schema
        if "type" in schema or not self.shape.label:
            return name, schema
        shown = {f: self.shape.fields[f] for f in (self.shape.id, self.shape.label)}
        record = {"type": "object", "properties": shown, "required": list(shown)}
        return plural(self.kind), {"type": "array", "items": record}

    def accepts(self, name: str, value: Any) -> bool:
        return not value_problems(self._tools, self.name, name, value)

    def says_nothing(self, name: str, value: Any) -> bool:
        """Whether a call would mean the same without this optional argument."""
        if name in self.required:
            return False
        return is_sentinel(value) or str(value).lower() in (self.default(name), "default")

    def default(self, name: str) -> str | None:
        """The argument's default as lower-case text, from its schema or its description."""
        return self._defaults.get(name)

    @cached_property
    def _defaults(self) -> dict[str, str]:
        found = {}
        for name, schema in self.schemas.items():
            if stated := _STATED_DEFAULT.search(schema.get("description", "")):
                found[name] = stated[1].lower()
            if "default" in schema:
                found[name] = str(schema["default"]).lower()
        return found

    def _sayable(self, name: str) -> bool:
        schema, does, route = self.schemas[name], self.behaviour, self.tool.route
        if name == self.projection:
            return bool(self.showable)
        if schema.get("deprecated") or schema.get("readOnly") or name == does.paging.get("cursor"):
            return False
        # A body may repeat a field of the path, as `username_body` does.
        if schema.get("type") == "null" or name.removesuffix("_body") in self.schemas.keys() - {
            name
        }:
            return False
        place = route.places.get(name) if route else None
        if place and place.location in ("header", "cookie"):
            return False
        # A rehearsal would be reported as the real thing, and a deletion has nothing to set.
        if self._is_idle_body(name) or words(name)[-2:] in (("dry", "run"), ("api", "key")):
            return False
        known = name in self.pointers or name in self.selectors
        nested = schema.get("items", schema).get("type") == "object"
        narrows = nested or (name in _BOUNDS and name not in does.paging.values())
        if narrows and does.action == "list" and not does.switch and not known:
            return False  # the world cannot apply it, so the result would belie the request
        return known or _MECHANICAL.isdisjoint(words(name)[-1:])

    def _showable(self) -> list[str]:
        """The fields that the records have and that a call may ask to see."""
        shape, schema = self.shape, self.schemas[self.projection]
        fields = (name for name in shape.fields if name not in (shape.id, *shape.links))
        return [f for f in fields if self.accepts(self.projection, as_argument(f, schema))]

    def _needed_in_prose(self) -> list[str]:
        """Of ids of which a call must have one, though the schema does not say so, the first."""
        ids = [name for name in self.schemas if is_id(name) and name not in self.required]
        needed = [n for n in ids if _ONE_OF_SEVERAL.search(self.schemas[n].get("description", ""))]
        return needed[:1] if len(needed) > 1 and not self.behaviour.switch else []

    def _is_idle_body(self, name: str) -> bool:
        route = self.tool.route
        place = route.places.get(name) if route and route.method == "DELETE" else None
        return bool(place and place.location in ("field", "body"))

    def _choices(self, name: str) -> list[Any]:
        """The values of an enum or a yes-or-no that a user would ask for."""
        schema = self.schemas[name]
        does = self.behaviour
        role = next((role for role, argument in does.paging.items() if argument == name), name)
        if role == "page" or (role in _PAGING and name in does.paging.values()):
            listed = [as_argument(number, schema) for number in _PAGING[role]]
        else:
            field = self.shape.fields.get((does.sets | does.filters).get(name, ""), {})
            listed = choices(schema) or field.get("enum", [])
        if schema.get("type") == "boolean" and not listed:
            # An optional switch with no stated default is off unless it is asked for.
            two_way = name in (*self.required, *self.writers) or self.default(name)
            listed = [True, False] if two_way else [True]
        said = [value for value in listed if not (value is None or self.says_nothing(name, value))]
        return [value for value in said if self.accepts(name, value)]


def destroys(name: str) -> bool:
    return sense_of(name) == "delete" or not set(words(name)).isdisjoint(_DESTROYING)


def _quotes(text: str, value: Any) -> bool:
    quote = "" if "_" in str(value) else "['\"`]"
    return bool(re.search(rf"(?<!\w){quote}{re.escape(str(value))}{quote}(?!\w)", text))


def value_problems(tools: Toolset, tool: str, name: str, value: Any) -> list[str]:
    """What is wrong with one argument's value, whatever the others are."""
    anyway = tools.validate(tool, {})
    return [problem for problem in tools.validate(tool, {name: value}) if problem not in anyway]


def _trimmed(value: Any, schema: Schema, rng: Random) -> Any:
    """An object with its required fields and few others, as nobody recites a whole record."""
    if isinstance(value, str):  # nor does anybody name a time to the second
        return _ODD_MINUTES.sub(":00:00", value)
    if isinstance(value, list):
        return [_trimmed(item, schema.get("items") or {}, rng) for item in value]
    if not (isinstance(value, dict) and (fields := schema.get("properties"))):
        return value
    required = [*schema.get("required", ()), *(name for name in value if name in _NAMING)]
    optional = [name for name in value if name not in required]
    optional = [name for name in optional if _MECHANICAL.isdisjoint(words(name)[-1:])] or optional
    count = max(rng.randint(0 if required else 1, 2), schema.get("minProperties", 0))
    kept = {*required, *rng.sample(optional, min(count, len(optional)))}
    return {k: _trimmed(v, fields.get(k, {}), rng) for k, v in value.items() if k in kept}
