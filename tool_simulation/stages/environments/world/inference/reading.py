"""A first reading of one tool, and finding the records in its reply."""

from dataclasses import dataclass, field

from tool_simulation.core.toolset import Schema, Tool
from tool_simulation.stages.environments.values.names import is_id, stems, words
from tool_simulation.stages.environments.values.schemas import (
    flatten,
    is_scalar,
    is_shapeless,
    properties,
)
from tool_simulation.stages.environments.world.spec import Action
from tool_simulation.stages.environments.world.verbs import Name, read_name

_WRAPPERS = {
    "data", "result", "item", "record", "hit", "value", "entry", "object", "row", "content",
    "element", "node", "list", "embedded", "response", "payload", "resource", "match", "doc",
}  # fmt: skip
KEY_WORDS = ("number", "no", "num", "key", "ref", "reference", "code")


@dataclass
class Reading:
    tool: Tool
    name: Name
    arguments: dict[str, Schema]
    required: list[str]
    reply: Schema
    action: Action = "answer"
    kind: str = ""
    id: str = ""
    refs: dict[str, str] = field(default_factory=dict)  # by argument, a kind; outermost first
    describes: dict[str, str] = field(default_factory=dict)  # arguments that complete a name
    part: tuple[str, ...] = ()  # the words for one field, if the tool deals with no more
    clears: bool = False  # it takes that field's value away
    overwrites: bool = False
    each: str = ""

    @classmethod
    def of(cls, tool: Tool) -> "Reading":
        parameters, places = flatten(tool.parameters), tool.route.places if tool.route else {}
        arguments = {
            name: schema
            for name, schema in properties(parameters).items()
            if name not in places or places[name].location not in ("header", "cookie")
        }
        required = [name for name in parameters.get("required", ()) if name in arguments]
        return cls(tool, read_name(tool), arguments, required, flatten(tool.returns or {}))

    def means(self, action: Action, kind: str, id: str = "") -> None:
        self.action, self.kind, self.id = action, kind, id
        self.refs.pop(id, None)

    @property
    def shapeless(self) -> bool:
        return is_shapeless(self.reply)

    def locate(self) -> tuple[str, Schema]:
        """The path to the record or the list in the reply, and the schema of one record."""
        found = find_list(self.reply, self.kind)
        if found and (self.action == "list" or self.each or self.reply.get("type") == "array"):
            return found
        return _find_record(self.reply, self.kind)


def find_list(schema: Schema, kind: str, depth: int = 2) -> tuple[str, Schema] | None:
    if schema.get("type") == "array":
        return "", schema["items"]
    known = properties(schema)
    lists = [name for name, inner in known.items() if inner.get("type") == "array"]
    named = [name for name in lists if _names_payload(name, kind)]
    # The only list of objects, unless what holds it is itself a record.
    of_objects = [name for name in lists if not is_scalar(known[name]["items"])]
    if not named and len(of_objects) == 1 and len(known) < 7 and not any(map(is_id, known)):
        named = of_objects
    if named:
        return named[0], known[named[0]]["items"]
    for name, inner in known.items() if depth else ():
        if _names_payload(name, kind) and (found := find_list(inner, kind, depth - 1)):
            return f"{name}.{found[0]}", found[1]
    return None


def _find_record(schema: Schema, kind: str) -> tuple[str, Schema]:
    known = properties(schema)
    if not any(words(name) in (("id",), ("name",), ("title",)) for name in known):
        for name, inner in known.items():
            if properties(inner) and (_names_payload(name, kind) or len(known) == 1):
                below, record = (
                    _find_record(inner, kind) if len(properties(inner)) < 3 else ("", inner)
                )
                return f"{name}.{below}".rstrip("."), record
    return "", schema


def _names_payload(name: str, kind: str) -> bool:
    said = [word for word in stems(name) if word not in _WRAPPERS]
    return not said or said[-1] == stems(kind)[-1] if kind else not said


def key_owner(argument: str) -> tuple[str, ...] | None:
    """("pull",) for `pullNumber`, () for `id`, and None for what is no identifier."""
    said = stems(argument)
    if is_id(argument) or (len(said) > 1 and said[-1] in KEY_WORDS):
        return said[:-1]
    return None


def kind_name(said: tuple[str, ...]) -> str:
    return "_".join((*said[:-1], *stems("_".join(said[-1:]))))
