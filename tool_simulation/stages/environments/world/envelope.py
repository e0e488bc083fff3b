"""All of a reply but its records: totals, word of success, echoes and made-up facts."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from operator import attrgetter
from typing import Any
from urllib.parse import quote, urlencode

from tool_simulation.core.names import stems, words
from tool_simulation.core.toolset import Schema, Tool
from tool_simulation.stages.environments.values import choices, flatten
from tool_simulation.stages.environments.values.lexicon import Draw, table
from tool_simulation.stages.environments.values.maker import ObjectMaker, compile_maker, learn
from tool_simulation.stages.environments.values.meanings import MOMENTS, meaning_of
from tool_simulation.stages.environments.values.moments import moment_writer
from tool_simulation.stages.environments.values.schemas import is_scalar, properties, telling
from tool_simulation.stages.environments.world.derived import derivation
from tool_simulation.stages.environments.world.fitting import coerce, counterpart, is_number
from tool_simulation.stages.environments.world.listing import Page
from tool_simulation.stages.environments.world.scene import Scene
from tool_simulation.stages.environments.world.spec import Kind, Record, WorldSpec, noun
from tool_simulation.stages.environments.world.topics import likely_reply
from tool_simulation.stages.environments.world.verbs import only_looks, past_tense, read_name

_MOST_FIELDS = 10
_SUCCESS = {
    "ok", "success", "successful", "succeeded", "enqueued", "accepted", "done", "completed",
    "confirmed", "sent", "available", "healthy", "created", "updated", "deleted", "added",
}  # fmt: skip
_TOTALS = {"total", "count", "hits", "found"}
_PRESENT = {"at", "timestamp", "created", "updated", "sent"}
_SECRETS = {"password", "secret", "token", "key"}


@dataclass
class Occasion:
    """One call, as far as its reply depends on it."""

    at: Scene
    tool: str
    arguments: Record
    records: list[Record]
    page: Page
    payload: Any

    def field(self, name: str) -> Any:
        return self.records[-1].get(name) if self.records else None

    @cached_property
    def draw(self) -> Draw:
        return self.at.draw(self.tool, self.arguments)


Filler = Callable[[Occasion], Any]


class Envelope:
    def __init__(self, spec: WorldSpec, tool: Tool, schema: Schema, today: date) -> None:
        """Without a schema, the reply repeats the call and adds what such a tool usually tells."""
        echo_all, schema = not schema, schema or likely_reply(tool)
        self._tool, self._today = tool, today
        self._does = does = spec.behaviour(tool.name)
        self._kind = spec.kinds.get(does.kind, Kind())
        named = [spec.target(ref)[0] for ref in does.refs.values() if does.action == "answer"]
        innermost = max(reversed(named), key=lambda k: len(list(spec.ancestors(k))), default="")
        self._named = spec.kinds[innermost].fields if named else {}  # of the record asked about
        self._arguments = properties(flatten(tool.parameters, depth=2))
        self._meanings = {name: meaning_of(name, each) for name, each in self._arguments.items()}
        self._acts = does.writes or (does.action == "answer" and not only_looks(tool))
        self._echoed = [a for a in self._arguments if echo_all and _SECRETS.isdisjoint(words(a))]
        self._fill = self._value("", schema, "" if does.receipt else does.at)

    def fill(self, occasion: Occasion) -> Any:
        value, given = self._fill(occasion), occasion.arguments
        echoes = {name: given[name] for name in self._echoed if name in given}
        return echoes | value if echoes else value

    def _value(self, name: str, schema: Schema, path: str) -> Filler:
        """`path` leads from here to the records, if they are below."""
        if properties(schema):
            return self._object(name, schema, path)
        if schema.get("type") == "string" and self._acts and not choices(schema):
            return self._message
        about = self._does.kind or self._tool.name
        items = schema.get("items", {})
        if properties(items) and self._does.action == "answer":
            if not telling(items, _MOST_FIELDS):
                items = {"properties": properties(items) | {"title": {"type": "string"}}}
            return self._findings(name, schema, self._object(name, items, ""))
        name = name or "_".join(read_name(self._tool).things)
        if "additionalProperties" in schema and "status" in self._tool.description.lower():
            schema = {"propertyNames": {"enum": table("words")["status"]}} | schema
        make = compile_maker(name, schema, about, self._today)
        return lambda occasion: make(occasion.draw)

    def _findings(self, name: str, schema: Schema, item: Filler) -> Filler:
        """Several objects, each of which agrees with the arguments."""
        usual = 1 if name == "content" else 2
        count = min(max(schema.get("minItems", 0), usual), schema.get("maxItems", 2))

        def another(occasion: Occasion) -> Any:
            occasion.draw.memo = {}
            return item(occasion)

        return lambda occasion: [each for _ in range(count) if (each := another(occasion))]

    def _object(self, name: str, schema: Schema, path: str) -> Filler:
        known = properties(schema)
        step = path if path in known else path.partition(".")[0]
        invented = telling(schema, 0 if self._does.action == "list" else _MOST_FIELDS)
        # What remains after an act is more than a stateless tool can know.
        unknown = [f for f in invented if self._acts and words(f)[:1] == ("remaining",)]
        invented = [f for f in invented if f not in unknown or f in schema.get("required", ())]
        about = name or self._does.kind or self._tool.name
        maker = ObjectMaker({field: known[field] for field in invented}, about, self._today)
        is_record = len(self._named.keys() & known.keys()) > 3
        told: dict[str, Filler] = {}
        for field, inner in known.items():
            worth_telling = field in invented or "pag" in field.lower() or field == "meta"
            if field == step:
                below = path[len(step) + 1 :]
                told[field] = self._object(field, inner, below) if below else attrgetter("payload")
            elif is_record and (held := counterpart(field, self._named)):
                told[field] = partial(Occasion.field, name=held)
            elif filler := self._known(field, inner, maker.meanings.get(field, "")):
                told[field] = filler
            elif worth_telling and properties(inner.get("items", inner)):
                told[field] = self._value(field, inner, "")
        order = [field for field in known if field in told or field in invented]
        # What has no true value, such as the cursor of the last page, is not made up.
        silent = told.keys() if self._does.action == "list" else ()

        def fill(occasion: Occasion) -> Record:
            values = {f: value for f, each in told.items() if (value := each(occasion)) is not None}
            names = [f for f in order if f in values or (f in invented and f not in silent)]
            if len(names) == len(values):
                return values
            for argument, meaning in self._meanings.items():
                if type(said := occasion.arguments.get(argument)) is str:
                    learn(occasion.draw, meaning, said)
            return maker.complete(occasion.draw, values, names)

        return fill

    def _known(self, name: str, schema: Schema, meaning: str) -> Filler | None:
        """How to tell a property that follows from the call or its outcome."""
        does, said = self._does, set(words(name))
        if does.action == "list" and (paging := self._paging(said, schema)):
            return paging
        verdict = words(name)[-1:] in (("status",), ("result",), ("outcome",)) or said <= _SUCCESS
        if found := self._success(name, schema, verdict) or self._echo(name, schema):
            return found
        if does.action == "answer" and (work := derivation(self._tool, name, schema, self._today)):
            return lambda occasion: work(occasion.arguments, occasion.at)
        if listed := choices(schema):
            return self._translation(listed) or self._choice(listed, verdict)
        if schema.get("type") == "string" and verdict and (self._acts or said == {"status"}):
            return lambda occasion: "success"
        present = "current" in said or (self._acts and said & _PRESENT)
        if present and meaning in MOMENTS and is_scalar(schema):
            write = moment_writer(meaning, schema)
            return lambda occasion: write(occasion.at.now)
        if schema.get("type") == "integer":
            if does.writes and said & {"count", "deleted", "affected"}:
                return lambda occasion: len(occasion.records)
            if (route := self._tool.route) and said and said <= {"status", "code", "http"}:
                return lambda occasion: route.status
        return None

    def _success(self, name: str, schema: Schema, verdict: bool) -> Filler | None:
        kind, said = schema.get("type"), set(words(name))
        if kind == "boolean" and self._acts and (verdict or said & _SUCCESS or name == "data"):
            return lambda occasion: True
        if kind == "boolean" and said & {"ok", "success", "error"}:
            return lambda occasion: "error" not in said
        of_operation = "operation" in schema.get("description", "") and not choices(schema)
        if kind == "string" and verdict and of_operation:
            return lambda occasion: "success"
        if kind == "string" and self._acts and name.lower() in ("message", "msg", "content"):
            return self._message
        if kind == "string" and self._does.at and name.lower() in ("message", "msg"):
            return lambda occasion: "OK"
        return None

    def _echo(self, name: str, schema: Schema) -> Filler | None:
        """A receipt repeats the record's id, its label and what was written, or else the call."""
        does, kind = self._does, self._kind
        if does.action != "list":
            fields = [kind.id, kind.label, *kind.links, *does.written] if kind.id else kind.fields
            name = kind.id if name == "data" and kind.id and is_scalar(schema) else name
            if field := counterpart(name, filter(None, fields), does.kind, kind.id):
                return partial(Occasion.field, name=field)
        listing = re.match(r"(?:The|A) list of (\w+)", schema.get("description", ""))
        names = (name, name.removeprefix("current"), listing[1] if listing else name)
        for argument in (counterpart(each, self._arguments, does.kind) for each in names):
            if argument and is_scalar(self._arguments[argument]) == is_scalar(schema):
                return lambda occasion: occasion.arguments.get(argument)
        return None

    def _translation(self, listed: list[Any]) -> Filler | None:
        """The mode "on" shows as the status "on", and the flag `unlock` as "unlocked"."""
        for argument, given in self._arguments.items():
            ours = {e: coerce(e, {"enum": listed}) for e in choices(given) if type(e) is str}
            if given.get("type") == "boolean" and len(listed) == 2:
                raised = coerce(argument, {"enum": listed})
                ours = {"True": raised, "False": listed[listed[0] == raised]}
            if len(ours := {each: value for each, value in ours.items() if value in listed}) > 1:
                return lambda occasion: ours.get(str(occasion.arguments.get(argument)))
        return None

    def _choice(self, listed: list[Any], verdict: bool) -> Filler | None:
        """The value that means success, or else the one that names this tool's work."""
        if verdict and (good := [each for each in listed if str(each).lower() in _SUCCESS]):
            return lambda occasion: good[0]
        path = stems(self._tool.route.path) if self._tool.route else ()
        clues = {word[:5]: 1 for word in stems(f"{self._tool.name} {self._does.action}")}
        clues |= {word[:5]: at for at, word in enumerate(path, 1)}  # its end says most
        best = max(listed, key=lambda each: sum(clues.get(w[:5], 0) for w in stems(str(each))))
        named = self._acts and any(word[:5] in clues for word in stems(str(best)))
        return (lambda occasion: best) if named else None

    def _paging(self, said: set[str], schema: Schema) -> Filler | None:
        if schema.get("type") == "boolean":
            if said & {"more", "next", "truncated"}:
                return lambda occasion: occasion.page.more
            return (lambda occasion: False) if said & {"incomplete", "previous"} else None
        if is_number(schema):
            return _page_figure(said)
        if schema.get("type") != "string":
            return None
        if said in ({"next"}, {"next", "url"}, {"next", "link"}):
            return self._next_page
        if said & {"previous", "prev"}:
            return lambda occasion: None
        following = said & {"next", "cursor", "continue", "offset"}
        return (lambda occasion: occasion.page.cursor) if following else None

    def _next_page(self, occasion: Occasion) -> str | None:
        """The same request's address, one page on; or a cursor, where the tool takes one."""
        page, paging, route = occasion.page, self._does.paging, self._tool.route
        if not (page.more and route) or paging.keys().isdisjoint(("page", "offset")):
            return page.cursor
        argument = paging.get("page") or paging["offset"]
        given = occasion.arguments | {argument: page.following("page" in paging)}
        path, query = route.path, {}
        for name, value in given.items():
            if (place := route.places.get(name)) and place.location == "path":
                path = path.replace(f"{{{place.name}}}", quote(str(value)))
            elif place and place.location == "query":
                query[place.name] = value
        return f"https://api.example.com{path}?{urlencode(query, doseq=True)}"

    def _message(self, occasion: Occasion) -> str:
        subject, done = self._wording
        label = occasion.field(self._kind.label or self._kind.id)
        return f"{subject} {done}." if label is None else f"{subject} '{label}' {done}."

    @cached_property
    def _wording(self) -> tuple[str, str]:
        name = read_name(self._tool)
        subject = noun(self._does.kind) if self._kind.id else " ".join(name.things)
        subject = "User" if name.verb in ("login", "logout") else subject
        if not (subject and name.verb):
            return "Request", "completed"
        return subject.capitalize(), past_tense(name.verb)


def _page_figure(said: set[str]) -> Filler | None:
    if "pages" in said or said == {"page", "count"} or said == {"last", "page"}:
        return lambda occasion: -(-occasion.page.total // occasion.page.size)
    if said & {"limit", "size", "per"}:
        return lambda occasion: occasion.page.size
    if said & _TOTALS:
        return lambda occasion: occasion.page.total
    if said in ({"page"}, {"current", "page"}, {"page", "number"}):
        return lambda occasion: occasion.page.number
    if "next" in said and said & {"page", "offset"}:
        return lambda occasion: occasion.page.following("page" in said)
    return (lambda occasion: occasion.page.start) if said & {"offset", "skip", "start"} else None
