"""Tools that read, write or clear one field of a record, as /sites/{id}/ssl does."""

from typing import Any

from tool_simulation.stages.environments.values.schemas import is_scalar, properties
from tool_simulation.stages.environments.world.fitting import counterpart
from tool_simulation.stages.environments.world.inference.arguments import map_writes, settable
from tool_simulation.stages.environments.world.inference.drafts import Draft
from tool_simulation.stages.environments.world.inference.reading import Reading
from tool_simulation.stages.environments.world.topics import likely_reply

_EMPTY: dict[str | None, Any] = {"array": [], "object": {}, "boolean": False}


def part_behaviour(reading: Reading, draft: Draft, taken: set[str]) -> dict[str, Any]:
    same = [each for each in draft.tools if each.part == reading.part]
    reader = next((each for each in same if each.action == "read"), None)
    at, schema = reader.locate() if reader else ("", {})
    if reader and reader.reply.get("type") == "array":
        at, schema = "", reader.reply
    name = (
        reading.part[-1] if _is_spread(reading.part[:-1], draft.tools) else "_".join(reading.part)
    )
    shown, by_name = properties(schema), reader is not None and not reader.tool.route
    own_fields = by_name and any(map(draft.find, shown))  # as get_order_status shows the order's
    if own_fields or _is_spread(reading.part, draft.tools):
        for inner, each in shown.items():
            draft.field(inner, each, filled=own_fields)
        if reading.action == "read":
            return {"at": at, "receipt": False}
        if reading.clears:
            filled = [field for field in map(draft.find, shown) if field in draft.filled]
            return {"assigns": {f: _EMPTY.get(draft.known[f].get("type")) for f in filled}}
        return {"sets": map_writes(reading, draft, taken)}

    if reader and by_name and reader.shapeless and not draft.find(name):
        schema = likely_reply(reader.tool)
        schema = next(iter(properties(schema).values())) if len(properties(schema)) == 1 else schema
    values = list(settable(reading, draft, taken)) if reading.action == "update" else []
    whole = values[0][0] if len(values) == 1 and not properties(schema) else ""
    schema = schema or (values[0][2] if whole else {"type": "object"})
    if properties(schema) and is_scalar(draft.known.get(draft.find(name), schema)):
        name += "_details"  # a site's `ssl` is a flag, and its /ssl a certificate
    field = draft.field(name, schema, filled=bool(reader))
    if reading.action == "read":
        return {"part": field, "at": at, "receipt": False}
    if reading.clears:
        removable = any(each.method == "POST" for each in same)
        return {"assigns": {field: None if removable else _EMPTY.get(schema.get("type"))}}
    sets = {path: f"{field}.{counterpart(n, properties(schema)) or n}" for path, n, _ in values}
    ours, theirs = reading.reply, reader.reply if reader else {}
    alike = ours.get("type") == theirs.get("type") and {*properties(ours)} <= {*properties(theirs)}
    echoes = reader and alike and not reading.shapeless
    return {
        "sets": {whole: field} if whole else sets if schema.get("type") == "object" else {},
        "renews": (field,) if reader and reading.method == "POST" else (),
        "part": field if echoes or reading.shapeless else "",
        "at": at if echoes else "",
        "receipt": not (echoes or reading.shapeless),
    }


def _is_spread(part: tuple[str, ...], siblings: list[Reading]) -> bool:
    """Whether a part's properties have paths of their own, and so are fields of the record."""
    shown = [p for each in siblings if part and each.part == part for p in properties(each.reply)]
    below = [each.part[-1] for each in siblings if each.part and each.part[:-1] == part]
    return any(counterpart(name, shown) for name in below)
