"""What replies and records about everyday things hold, where a definition does not say."""

from functools import cache

from tool_simulation.core.names import singular, stems
from tool_simulation.core.toolset import Schema, Tool
from tool_simulation.stages.environments.values.lexicon import table
from tool_simulation.stages.environments.values.meanings import meaning_of
from tool_simulation.stages.environments.world.verbs import only_looks, read_name

_TYPES = {"#": "integer", "$": "number", "?": "boolean"}
_RESULTS = {"convert": "result$", "translate": "translated_text", "summarize": "summary"}
_RESULTS |= dict.fromkeys(("is", "has", "can"), "result?") | {
    "validate": "valid?",
    "verify": "valid?",
}


@cache
def _topics() -> dict[tuple[str, ...], list[str]]:
    rows = table("topics").items()
    return {stems(topic): fields for topics, fields in rows for topic in topics.split(", ")}


def usual_fields(things: tuple[str, ...]) -> dict[str, Schema]:
    """The fields of the last of these words that is a known topic."""
    said = tuple(map(singular, things))
    for end in range(len(said), 0, -1):
        if fields := _topics().get(said[:end][-2:]) or _topics().get(said[:end][-1:]):
            return dict(map(_field, fields))
    return {}


def _field(entry: str) -> tuple[str, Schema]:
    name, _, values = entry.partition("=")
    if "~" in name:
        name, _, owner = name.partition("~")
        return name, {"type": "string", "description": f"The {name} of the {owner}."}
    if values:
        return name, {"type": "string", "enum": values.split("/")}
    return name.rstrip("#$?"), {"type": _TYPES.get(name[-1], "string")}


def likely_reply(tool: Tool) -> Schema:
    """A schema for the reply of a stateless tool that has none."""
    name = read_name(tool)
    thing = "_".join(name.things[-2:]) or "result"
    if not only_looks(tool):
        fields: dict[str, Schema] = {"status": {"type": "string"}, "message": {"type": "string"}}
        if name.sense in ("create", "send", "book"):
            reference = "confirmation_number" if name.sense == "book" else f"{singular(thing)}_id"
            fields[reference] = {"type": "string"}
        return _object(fields)
    if name.verb in _RESULTS:
        return _object(dict([_field(_RESULTS[name.verb])]))
    fields = usual_fields(name.things[-2:]) if usual_fields(name.things[-1:]) else {}
    number: Schema = {"type": "number"}
    if not fields and (name.sense == "compute" or meaning_of(thing, number) not in ("", "id")):
        return _object({singular(thing): number})
    fields = fields or usual_fields(name.things) or usual_fields(stems(tool.name))
    several = name.sense in ("list", "search") and (
        not fields or fields.keys() & {"name", "title", "path"}
    )
    if several or thing != singular(thing):
        found = _object(fields or {"name": {"type": "string"}, "description": {"type": "string"}})
        holder = thing if thing != singular(thing) else "results"
        return _object({holder: {"type": "array", "items": found}})
    if not fields and meaning_of(thing, {}):
        return _object({thing: {"type": "string"}})
    fields = fields or usual_fields(("anything",))
    echoed = ("name", "title") if tool.parameters.get("required") else ()  # the call says which
    return _object({field: each for field, each in fields.items() if field not in echoed})


def _object(fields: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": fields}
