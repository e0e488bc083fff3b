"""A kind of record while it is being worked out."""

from typing import Any

from tool_simulation.core.names import is_id, spelling, stems
from tool_simulation.core.toolset import Schema
from tool_simulation.stages.environments.values.conventions import choices, examples, stated_range
from tool_simulation.stages.environments.values.meanings import MOMENTS, is_person, meaning_of
from tool_simulation.stages.environments.values.moments import stated_layout
from tool_simulation.stages.environments.values.schemas import is_scalar, properties, telling
from tool_simulation.stages.environments.world.fitting import counterpart
from tool_simulation.stages.environments.world.inference.reading import Reading
from tool_simulation.stages.environments.world.spec import Kind

MOST_FIELDS = 10
_KEPT = (
    "type", "enum", "format", "pattern", "minimum", "maximum", "exclusiveMinimum",
    "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems",
    "uniqueItems", "required", "minProperties", "maxProperties",
)  # fmt: skip
_LABELS = (
    "name", "title", "subject", "fullname", "displayname", "summary", "label", "slug", "key",
    "hostname", "filename",
)  # fmt: skip


class Draft:
    def __init__(self, name: str) -> None:
        self.name = name
        self.tools: list[Reading] = []  # those that are about it
        self.known: dict[str, Schema] = {}  # every field that any tool mentions
        self.filled: dict[str, None] = {}  # those that made-up records have
        self.written: dict[str, None] = {}
        self.shown: set[str] = set()  # those that a reply's schema declares
        self.open: set[str] = set()  # those whose choices are only known from arguments
        self.id = self.label = self.parent = ""
        self.links: dict[str, str] = {}

    def learn(self, record: Schema) -> None:
        """Takes in the schema of a record in a reply."""
        room = MOST_FIELDS if not self.shown else 0
        for name, schema in properties(record).items():
            field = self.find(name) or name
            if spelling(name) in ("id", "uid") and not self.find(name):
                field = self.find(f"{self.name}_{name}") or name
            self.known[field] = schema | self.known.get(field, {})
            if not field.startswith("_") or is_id(field):
                self.shown.add(field)
        self.filled |= dict.fromkeys(self.find(name) or name for name in telling(record, room))

    def does(self, *actions: str) -> list[Reading]:
        return [each for each in self.tools if each.action in actions]

    def find(self, name: str) -> str:
        return counterpart(name, self.known, self.name, self.id)

    def field(self, name: str, schema: Schema, *, filled: bool = True) -> str:
        """The field that an argument stands for, which is added if it is new."""
        field = self.find(name) or name
        held = self.known.get(field, {})
        if not held or held.get("type") == schema.get("type"):
            merged = {k: v for k, v in schema.items() if k != "default"} | held
            closed = field in self.shown and field not in self.open and choices(held)
            if "enum" in schema and not closed:
                self.open.add(field)
                listed = (*schema["enum"], *held.get("enum", ()))
                both = {spelling(str(v)): v for v in listed if v is not None}
                merged["enum"] = [v for k, v in both.items() if k != "all"] or ["all"]
            elif "enum" not in held:
                merged.pop("enum", None)
            if field in self.shown and _says_more(schema, held):
                merged["description"] = schema["description"]
            self.known[field] = merged
        (self.filled if filled else self.written)[field] = None
        return field

    def choose_label(self) -> None:
        texts = [
            field
            for field, schema in self.known.items()
            if schema.get("type", "string") == "string" and not choices(schema)
            if meaning_of(field, schema, self.name) not in MOMENTS and field not in self.links
        ]
        labels = (*_LABELS, "username", "login", "email") if is_person(self.name) else _LABELS
        found = (counterpart(each, texts, self.name) for each in labels)
        self.label = next(filter(None, found), "")
        if not self.label and is_person(self.name):
            self.label = next((field for field in texts if stems(field)[-1:] == ("name",)), "")
        if self.id in texts and stems(self.id)[-1] in ("name", "username", "key", "path", "slug"):
            self.label = self.id
        if self.label:
            self.filled[self.label] = None

    def kind(self) -> Kind:
        order = [self.id] if self.id else []
        order += [field for field in self.known if field in self.filled and field != self.id]
        fields = {field: _brief(field, self.known[field], self.name) for field in order}
        optional = tuple(field for field in self.written if field not in fields)
        return Kind(self.id, self.label, self.parent, self.links, None, fields, optional)


Drafts = dict[str, Draft]


def _says_more(schema: Schema, other: Schema) -> bool:
    def conventions(each: Schema) -> bool:
        return any((examples(each), choices(each), *stated_range(each), stated_layout(each)))

    return "description" in schema and conventions(schema) and not conventions(other)


def _brief(name: str, schema: Schema, about: str, depth: int = 0) -> Schema:
    """What making and checking a value needs, and no more, so that the world file stays short."""
    brief: dict[str, Any] = {key: schema[key] for key in _KEPT if key in schema}
    if schema.get("format") in ("int32", "int64", "float", "double"):
        del brief["format"]
    if is_scalar(schema):
        shown = [each for each in schema.get("examples", ()) if not isinstance(each, dict | list)]
        if shown and "enum" not in schema:
            brief["examples"] = shown[:4]
        if schema.get("default") is not None:
            brief["default"] = schema["default"]
        changes_meaning = meaning_of(name, schema, about) != meaning_of(name, brief, about)
        plain = "enum" in schema or schema.get("type") == "boolean"
        if not plain and (changes_meaning or _says_more(schema, {})):
            brief["description"] = " ".join(schema["description"].split())[:300]
    if properties(schema):
        kept = telling(schema, 8 if depth == 0 else 3)
        brief["properties"] = {p: _brief(p, properties(schema)[p], name, depth + 1) for p in kept}
    if "items" in schema:
        items = {"description": schema.get("description", "")} | schema["items"]
        brief["items"] = _brief(name, items, about, depth + 1)
    if isinstance(others := schema.get("additionalProperties"), dict) and not properties(schema):
        brief["additionalProperties"] = _brief(name, others, about, depth + 1)
    if "prefixItems" in schema:
        brief["prefixItems"] = schema["prefixItems"]
    return brief
