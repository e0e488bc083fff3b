"""All of a reply but its records: totals, word of success, echoes and made-up facts."""

from collections.abc import Callable
from datetime import date
from functools import cached_property, partial
from typing import Any

from tool_simulation.core.toolset import Schema, Tool
from tool_simulation.stages.environments.values.conventions import choices
from tool_simulation.stages.environments.values.lexicon import Draw
from tool_simulation.stages.environments.values.maker import ObjectMaker, compile_maker, learn
from tool_simulation.stages.environments.values.meanings import MOMENTS, meaning_of
from tool_simulation.stages.environments.values.moments import moment_writer
from tool_simulation.stages.environments.values.names import stems, words
from tool_simulation.stages.environments.values.schemas import (
    flatten,
    is_scalar,
    properties,
    telling,
)
from tool_simulation.stages.environments.world.arithmetic import calculation
from tool_simulation.stages.environments.world.fitting import coerce, counterpart
from tool_simulation.stages.environments.world.listing import Page
from tool_simulation.stages.environments.world.operation import Outcome
from tool_simulation.stages.environments.world.scene import Scene
from tool_simulation.stages.environments.world.spec import Behaviour, Kind, Record, WorldSpec, noun
from tool_simulation.stages.environments.world.verbs import only_looks, past_tense, read_name

_MOST_FIELDS = 10
_SUCCESS = {
    "ok", "success", "successful", "succeeded", "enqueued", "accepted", "done", "completed",
    "confirmed", "sent", "available", "healthy", "created", "updated", "deleted", "added",
}  # fmt: skip
_TOTALS = {"total", "count", "hits", "found"}


class Occasion:
    """One call, as far as its reply depends on it."""

    def __init__(self, at: Scene, arguments: Record, outcome: Outcome, payload: Any) -> None:
        self.at, self.arguments, self.outcome, self.payload = at, arguments, outcome, payload
        self.record = outcome.records[-1] if outcome.records else {}
        self.page = outcome.page or Page(0, len(outcome.records), len(outcome.records))
        self.tool = ""

    @cached_property
    def draw(self) -> Draw:
        return self.at.draw(self.tool, self.arguments)


Filler = Callable[[Occasion], Any]


class Envelope:
    def __init__(
        self, spec: WorldSpec, tool: Tool, schema: Schema, today: date, *, echo_all: bool = False
    ) -> None:
        self._tool, self._today = tool, today
        self._does = does = spec.behaviour(tool.name)
        self._kind = spec.kinds.get(does.kind)
        self._shown = _kind_shown(spec, does, schema)
        self._arguments = properties(flatten(tool.parameters, depth=2))
        self._meanings = {name: meaning_of(name, each) for name, each in self._arguments.items()}
        self._acts = does.writes or (does.action == "answer" and not only_looks(tool))
        self._echoed = [
            name
            for name in self._arguments
            if echo_all and not {"password", "secret", "token", "key"}.intersection(words(name))
        ]
        self._fill = self._value("", schema, "" if does.receipt else does.at, top=True)

    def fill(self, occasion: Occasion) -> Any:
        occasion.tool = self._tool.name
        value, given = self._fill(occasion), occasion.arguments
        return (
            {name: given[name] for name in self._echoed if name in given} | value
            if self._echoed
            else value
        )

    def _value(self, name: str, schema: Schema, path: str, *, top: bool = False) -> Filler:
        """`path` leads from here to the records, if they are below."""
        if properties(schema):
            return self._object(name, schema, path, top)
        if schema.get("type") == "string" and self._acts and not choices(schema):
            return self._message
        about = self._does.kind or self._tool.name
        items = schema.get("items", {})
        if properties(items) and self._does.action == "answer":
            return self._findings(schema, self._object(name, items, "", False))
        make = compile_maker(
            name or "_".join(read_name(self._tool).things), schema, about, self._today
        )
        return lambda occasion: make(occasion.draw)

    def _findings(self, schema: Schema, item: Filler) -> Filler:
        """Several objects, each of which agrees with the arguments."""
        count = min(max(schema.get("minItems", 0), 2), schema.get("maxItems", 2))

        def fill(occasion: Occasion) -> list[Any]:
            found = []
            for _ in range(count):
                occasion.draw.memo = {}
                found.append(item(occasion))
            return [each for each in found if each]

        return fill

    def _object(self, name: str, schema: Schema, path: str, top: bool) -> Filler:
        known, required = properties(schema), schema.get("required", ())
        step = path if path in known else path.partition(".")[0]
        invented = telling(schema, 0 if self._does.action == "list" else _MOST_FIELDS)
        maker = ObjectMaker(
            {field: known[field] for field in invented},
            name if name and not top else self._does.kind or self._tool.name,
            self._today,
        )
        told: dict[str, Filler] = {}
        for field, inner in known.items():
            if field == step:
                below = path[len(step) + 1 :]
                told[field] = self._object(field, inner, below, False) if below else _payload
            elif filler := self._known(field, inner, maker.meanings.get(field, "")):
                told[field] = filler
            elif (field in invented or "pag" in field.lower() or field == "meta") and (
                properties(inner.get("items", inner))
            ):
                told[field] = self._value(field, inner, "")
        order = [field for field in known if field in told or field in invented]

        def fill(occasion: Occasion) -> Record:
            values = {f: value for f, each in told.items() if (value := each(occasion)) is not None}
            names = [f for f in order if f in values or (f in invented and f not in silent)]
            if len(names) == len(values):
                return values
            for argument, meaning in self._meanings.items():
                if type(said := occasion.arguments.get(argument)) is str:
                    learn(occasion.draw, meaning, said)
            return maker.complete(occasion.draw, values, names)

        # What has no true value, such as the cursor of the last page, is not made up.
        silent = {f for f in told if self._does.action == "list" and f not in required}
        return fill

    def _known(self, name: str, schema: Schema, meaning: str) -> Filler | None:
        """How to tell a property that follows from the call or its outcome."""
        does, kind, said = self._does, schema.get("type"), set(words(name))
        if does.action == "list" and (paging := _paging(said, kind)):
            return paging
        verdict = words(name)[-1:] in (("status",), ("result",), ("outcome",)) or said <= _SUCCESS
        if (
            kind == "string"
            and verdict
            and "operation" in str(schema.get("description"))
            and not choices(schema)
        ):
            return lambda occasion: "success"
        if self._acts and kind == "boolean" and (verdict or said & _SUCCESS):
            return lambda occasion: True
        if kind == "boolean" and said & {"ok", "success", "error"}:
            return lambda occasion: "error" not in said
        if self._acts and kind == "string" and name.lower() in ("message", "msg", "content"):
            return self._message
        if field := self._field(name):
            return lambda occasion: occasion.record.get(field)
        argument = counterpart(name, self._arguments, does.kind)
        if argument and is_scalar(self._arguments[argument]) == is_scalar(schema):
            return lambda occasion: occasion.arguments.get(argument)
        computed = does.action == "answer" and kind in ("integer", "number")
        if computed and (work := calculation(self._tool, name, self._arguments)):
            return lambda occasion: work(occasion.arguments)
        if listed := choices(schema):
            for argument, given in self._arguments.items():  # mode "on" shows as status "on"
                ours = {
                    each: coerce(each, {"enum": listed})
                    for each in choices(given)
                    if type(each) is str
                }
                ours = {each: value for each, value in ours.items() if value in listed}
                if len(ours) > 1:
                    return partial(_translated, argument, ours)
            return self._choice(listed, bool(verdict))
        if kind == "string" and verdict and (self._acts or said == {"status"}):
            return lambda occasion: "success"
        if (
            meaning in MOMENTS
            and is_scalar(schema)
            and ("current" in said or (self._acts and said & _PRESENT))
        ):
            write = moment_writer(meaning, schema)
            return lambda occasion: write(occasion.at.now)
        if kind == "integer" and does.writes and said & {"count", "deleted", "affected"}:
            return lambda occasion: len(occasion.outcome.records)
        return None

    def _field(self, name: str) -> str:
        """The field of the record that a receipt repeats: its id, its label, what was written."""
        does, kind = self._does, self._kind
        if self._shown:
            return counterpart(name, self._shown.fields)
        if not kind or does.action == "list":
            return ""
        if not kind.id:
            return counterpart(name, kind.fields)
        written = (does.sets | does.adds | does.subtracts).values()
        fields = [kind.id, kind.label, *kind.links, *written, *does.assigns, *does.renews]
        return counterpart(name, filter(None, fields), does.kind, kind.id)

    def _choice(self, listed: list[Any], verdict: bool) -> Filler | None:
        """The value that means success, or else the one that names this tool's work."""
        if verdict and (good := [each for each in listed if str(each).lower() in _SUCCESS]):
            return lambda occasion: good[0]
        route = self._tool.route
        text = f"{self._tool.name} {self._does.action} {route.path if route else ''}"
        clues = {word[:5] for word in stems(text)}
        best = max(listed, key=lambda each: sum(w[:5] in clues for w in stems(str(each))) + 0.0)
        named = self._acts and any(word[:5] in clues for word in stems(str(best)))
        return (lambda occasion: best) if named else None

    def _message(self, occasion: Occasion) -> str:
        subject, done = self._wording
        label = occasion.record.get(self._kind.label or self._kind.id) if self._kind else None
        return f"{subject} {done}." if label is None else f"{subject} '{label}' {done}."

    @cached_property
    def _wording(self) -> tuple[str, str]:
        name = read_name(self._tool)
        subject = noun(self._does.kind) if self._kind and self._kind.id else " ".join(name.things)
        if name.verb in ("login", "logout"):
            subject = "User"
        if not (subject and name.verb):
            return "Request", "completed"
        return subject.capitalize(), past_tense(name.verb)


_PRESENT = {"at", "timestamp", "created", "updated", "sent"}


def _kind_shown(spec: WorldSpec, does: Behaviour, schema: Schema) -> Kind | None:
    """The kind of the record that a stateless tool is asked about, if its reply is that record."""
    kinds = [spec.target(ref)[0] for ref in does.refs.values()] if does.action == "answer" else []
    if not kinds:
        return None
    kind = spec.kinds[max(reversed(kinds), key=lambda name: len(list(spec.ancestors(name))))]
    return kind if len(kind.fields.keys() & properties(schema).keys()) > 3 else None


def _translated(argument: str, words: dict[str, Any], occasion: Occasion) -> Any:
    return words.get(str(occasion.arguments.get(argument)))


def _payload(occasion: Occasion) -> Any:
    return occasion.payload


def _paging(said: set[str], kind: str | None) -> Filler | None:
    if kind == "boolean":
        if said & {"more", "next", "truncated"}:
            return lambda occasion: occasion.page.more
        return (lambda occasion: False) if said & {"incomplete", "previous"} else None
    if kind == "string":
        return (lambda occasion: occasion.page.cursor) if said & {"next", "cursor"} else None
    if kind not in ("integer", "number"):
        return None
    if "pages" in said or said == {"page", "count"} or said == {"last", "page"}:
        return lambda occasion: -(-occasion.page.total // occasion.page.size)
    if said & {"limit", "size", "per"}:
        return lambda occasion: occasion.page.size
    if said & _TOTALS:
        return lambda occasion: occasion.page.total
    if said in ({"page"}, {"current", "page"}, {"page", "number"}):
        return lambda occasion: occasion.page.start // occasion.page.size + 1
    return (lambda occasion: occasion.page.start) if said & {"offset", "skip", "start"} else None
