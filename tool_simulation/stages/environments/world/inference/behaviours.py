"""From one tool's reading, and the drafts of the kinds, to its behaviour."""

from typing import Any

from tool_simulation.core.toolset import Schema
from tool_simulation.stages.environments.values.conventions import choices
from tool_simulation.stages.environments.values.meanings import is_person, meaning_of
from tool_simulation.stages.environments.values.names import is_id, plural, stems, words
from tool_simulation.stages.environments.values.schemas import is_scalar, properties
from tool_simulation.stages.environments.world.fitting import counterpart
from tool_simulation.stages.environments.world.inference.arguments import (
    map_selection,
    map_writes,
    settable,
)
from tool_simulation.stages.environments.world.inference.drafts import Draft
from tool_simulation.stages.environments.world.inference.effects import movements, state_change
from tool_simulation.stages.environments.world.inference.kinds import (
    key_field,
    link_field,
    shows_record,
)
from tool_simulation.stages.environments.world.inference.reading import Reading, find_list
from tool_simulation.stages.environments.world.spec import ANY_TEXT, Behaviour
from tool_simulation.stages.environments.world.topics import likely_reply
from tool_simulation.stages.environments.world.verbs import sense_of

_INFO = {
    "type": "object",
    "properties": {"size": {"type": "integer"}, "created_at": {"type": "string"}},
}
_EMPTY: dict[str | None, Any] = {"array": [], "object": {}, "boolean": False}


class Interpreter:
    def __init__(self, readings: list[Reading], drafts: dict[str, Draft]) -> None:
        self._drafts = drafts
        self._own: dict[str, list[Reading]] = {name: [] for name in drafts}
        for each in readings:
            self._own.get(each.kind, []).append(each)

    def behaviour(self, reading: Reading) -> Behaviour:
        refs = self._refs(reading)
        if reading.action == "answer":
            return Behaviour("answer", refs=refs)
        draft = self._drafts[reading.kind]
        does: dict[str, Any] = {"refs": refs, "overwrites": reading.overwrites}
        taken = {reading.id, *reading.refs, *reading.describes}
        if reading.action != "list" and reading.id:
            does |= _cases(reading)
            taken.add(does.get("switch", ""))
        links = {
            name: field
            for name, kind in reading.refs.items()
            if (field := link_field(draft, name, self._drafts[kind])) in draft.links
        }
        if reading.part and reading.id:
            does |= self._part(reading, draft, taken)
        elif reading.action in ("create", "update"):
            does |= self._writing(reading, draft, taken, links)
        if reading.action in ("list", "delete", "read") and not reading.id and draft.id:
            does |= map_selection(reading, draft, taken)
            does["filters"] = links | does["filters"]
            does["catalogue"] = reading.action == "list" and self._is_catalogue(draft, does)
            selects = any(does[key] for key in ("filters", "searches", "at_least", "at_most"))
            if reading.action != "list" and not selects:
                return Behaviour("answer", refs=refs)
        effects = ("sets", "assigns", "adds", "subtracts", "renews")
        if reading.action == "update" and not any(map(does.get, effects)):
            return Behaviour("answer", refs=self._refs(reading, with_id=True))
        if reading.id in reading.arguments:
            by = key_field(reading.id, reading.arguments[reading.id], draft)
            does["by"] = "" if by == draft.id else by
        does = _reply(reading, draft) | does
        each = reading.each if reading.action == "create" else ""
        return Behaviour(reading.action, reading.kind, reading.id, each=each, **does)

    def _refs(self, reading: Reading, *, with_id: bool = False) -> dict[str, str]:
        refs = {}
        for name, kind in reading.describes.items():
            field = self._drafts[kind].field(name, reading.arguments[name])
            if meaning_of(field, {}) == "person":  # as part of a name, it is a handle
                self._drafts[kind].known[field] = {"type": "string", "description": "A username."}
            refs[name] = f"{kind}.{field}"
        named = reading.refs | ({reading.id: reading.kind} if with_id and reading.id else {})
        for name, kind in named.items():
            schema, draft = reading.arguments[name], self._drafts[kind]
            field = key_field(name, schema.get("items", schema), draft)
            refs[name] = (
                kind if field == draft.id or field not in draft.filled else f"{kind}.{field}"
            )
        return refs

    def _writing(
        self, reading: Reading, draft: Draft, taken: set[str], links: dict[str, str]
    ) -> dict[str, Any]:
        does: dict[str, Any] = {**movements(reading, self._drafts)}
        moved = {*does.get("adds", ()), *does.get("subtracts", ())}
        if reading.action == "update":
            taken = taken | moved
            # What the path names is where the record is, and not a new value.
            places = reading.tool.route.places if reading.tool.route else {}
            placing = {n for n in reading.refs if n in places and places[n].location == "path"}
            placing |= {n for n in links if links[n] == draft.parent and n in reading.required}
            if reading.name.verb in ("move", "transfer") and not places:
                placing = set()
            placing |= {n for n in reading.refs if moved or (n not in links and not is_id(n))}
            links = {name: field for name, field in links.items() if name not in placing}
            taken -= set(reading.refs) - placing - set(links)
        else:
            taken -= {name for name in reading.refs if name not in links and is_id(name)}
        does["sets"] = links | map_writes(reading, draft, taken)
        if reading.action == "update" and not moved:
            changes = state_change(reading, draft) if reading.name.sense == "state" else {}
            if reading.name.verb == "mark":
                changes = _marking(reading, draft)
            if not set(changes.get("assigns", ())) & set(does["sets"].values()):
                does |= changes
        return does

    def _part(self, reading: Reading, draft: Draft, taken: set[str]) -> dict[str, Any]:
        """A tool that reads, writes or clears one field, as /sites/{id}/ssl does."""
        siblings = [each for each in self._own[draft.name] if each.part]
        same = [each for each in siblings if each.part == reading.part]
        reader = next((each for each in same if each.action == "read"), None)
        at, schema = reader.locate() if reader else ("", {})
        if reader and reader.reply.get("type") == "array":
            at, schema = "", reader.reply
        name = (
            reading.part[-1] if _is_spread(reading.part[:-1], siblings) else "_".join(reading.part)
        )
        plain = reader and not reader.tool.route and any(map(draft.find, properties(schema)))
        if (
            _is_spread(reading.part, siblings)
            or (plain and not draft.find(name))
            or (plain and len(properties(schema)) > 1)
        ):
            for inner, each in properties(schema).items():
                draft.field(inner, each, filled=bool(plain))
            if reading.action == "read":
                return {"at": at, "receipt": False}
            if reading.clears:
                filled = [f for f in map(draft.find, properties(schema)) if f in draft.filled]
                return {
                    "assigns": {
                        field: _EMPTY.get(draft.known[field].get("type")) for field in filled
                    }
                }
            return {"sets": map_writes(reading, draft, taken)}
        if plain:
            draft.field(name, {})
            return {"at": at, "receipt": False}
        if reader and reader.shapeless and not reader.tool.route and not draft.find(name):
            schema = likely_reply(reader.tool)
            schema = (
                next(iter(properties(schema).values())) if len(properties(schema)) == 1 else schema
            )
        values = settable(reading, draft, taken) if reading.action == "update" else {}
        whole = next(iter(values)) if len(values) == 1 and not properties(schema) else ""
        schema = schema or (values[whole] if whole else {"type": "object"})
        if properties(schema) and is_scalar(draft.known.get(draft.find(name), schema)):
            name += "_details"  # a site's `ssl` is a flag, and its /ssl a certificate
        field = draft.field(name, schema, filled=bool(reader))
        if reading.action == "read":
            return {"part": field, "at": at, "receipt": False}
        if reading.clears:
            removable = any(each.tool.route and each.tool.route.method == "POST" for each in same)
            return {"assigns": {field: None if removable else _EMPTY.get(schema.get("type"))}}
        last = {path: path.rpartition(".")[2] for path in values}
        sets = {p: f"{field}.{counterpart(n, properties(schema)) or n}" for p, n in last.items()}
        echoes = (
            bool(reader)
            and not reading.shapeless
            and _alike(reading.reply, reader.reply if reader else {})
        )
        creates = reading.tool.route and reading.tool.route.method == "POST" and reader
        return {
            "sets": {whole: field} if whole else sets if schema.get("type") == "object" else {},
            "renews": (field,) if creates else (),
            "part": field if echoes or reading.shapeless else "",
            "at": at if echoes else "",
            "receipt": not (echoes or reading.shapeless),
        }

    def _is_catalogue(self, draft: Draft, does: dict[str, Any]) -> bool:
        """Whether the tools only search things that lie outside the user's own data."""
        fields = [*does["filters"].values(), *does["searches"].values()]
        by_text = any(f == ANY_TEXT or not (is_id(f) or choices(draft.known[f])) for f in fields)
        kept = any(each.action in ("create", "delete") for each in self._own[draft.name])
        own = kept or draft.parent or is_person(draft.name) or any(map(is_id, fields))
        return by_text and not own and draft.id != draft.label


def _is_spread(part: tuple[str, ...], siblings: list[Reading]) -> bool:
    """Whether a part's properties have paths of their own, and so are fields of the record."""
    shown = [p for each in siblings if each.part == part for p in properties(each.reply)]
    below = [each.part[-1] for each in siblings if each.part[:-1] == part]
    return bool(part) and any(counterpart(name, shown) for name in below)


def _alike(one: Schema, other: Schema) -> bool:
    return (
        one.get("type") == other.get("type") and properties(one).keys() <= properties(other).keys()
    )


def _cases(reading: Reading) -> dict[str, Any]:
    """For a tool such as label_write, whose `method` says whether to create, update or delete."""
    for name in reading.required:
        listed = [str(each) for each in reading.arguments[name].get("enum", ())]
        cases = {each: sense_of(each) for each in listed if len(words(each)) == 1}
        cases = {
            each: sense for each, sense in cases.items() if sense in ("create", "update", "delete")
        }
        if name in ("method", "action", "operation") and len(cases) > 1:
            reading.overwrites = False
            return {"switch": name, "cases": cases, "overwrites": False}
    return {}


def _marking(reading: Reading, draft: Draft) -> dict[str, Any]:
    """mark_as_read sets a flag, and mark_done a status."""
    said = [word for word in words(reading.tool.name) if word not in ("mark", "as")]
    if not said or said[-1] in stems(draft.name):
        return {}
    for field, schema in draft.known.items():
        if found := [each for each in choices(schema) if str(each).lower().startswith(said[-1])]:
            return {"assigns": {draft.field(field, {}): found[0]}}
    state = said[-1].removeprefix("un")
    field = draft.find(state) or draft.find(f"is_{state}") or state
    held = draft.known.get(field, {} if reading.tool.route else {"type": "boolean"})
    if held.get("type") != "boolean":
        return {}
    return {"assigns": {draft.field(field, {"type": "boolean"}): state == said[-1]}}


def _reply(reading: Reading, draft: Draft) -> dict[str, Any]:
    """The `at`, `part` and `receipt` of a behaviour."""
    if reading.part and not reading.id and reading.shapeless:
        return {"part": draft.id}
    if reading.shapeless:
        return {"at": plural(draft.name)} if reading.action == "list" else {}
    at, record = reading.locate()
    texts = [name for name, each in properties(record).items() if each.get("type") == "string"]
    # Many MCP tools answer with one piece of text, whatever they are asked.
    text = f"{at}.{texts[0]}".lstrip(".") if len(properties(record)) == len(texts) == 1 else ""
    if text and reading.action == "read" and {"info", "stat"} & set(stems(reading.tool.name)):
        return {"at": text, "part": draft.field("info", _INFO)}
    if reading.action == "list":
        if text and not find_list(reading.reply, draft.name):
            content = draft.find(texts[0]) if reading.name.verb == "read" else ""
            return {"at": text, "part": content or draft.label or draft.id}
        bare = record.get("type") and is_scalar(record)
        ids = record.get("type") != "string" or is_id(at) or not draft.label
        return {"at": at, "part": (draft.id if ids else draft.label) if bare else ""}
    if shows_record(reading, draft):
        return {"at": at}
    if reading.action == "create" and is_scalar(reading.reply):
        return {"part": draft.id} if reading.reply.get("type") == "integer" else {"receipt": True}
    return {"receipt": True}
