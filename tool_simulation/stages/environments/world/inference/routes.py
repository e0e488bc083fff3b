"""What HTTP operations do, from their paths, methods and schemas."""

import re
from collections import defaultdict

from tool_simulation.core.toolset import Route
from tool_simulation.stages.environments.values.names import singular, stems, words
from tool_simulation.stages.environments.values.schemas import is_scalar, properties
from tool_simulation.stages.environments.world.inference.reading import (
    Reading,
    find_list,
    key_owner,
    kind_name,
)
from tool_simulation.stages.environments.world.verbs import sense_of

Path = tuple[str, ...]  # literals in the singular, and "{}" for each parameter
_ANY = "{}"
_PREFIX = re.compile(r"api|rest|v\d[\w.]*|\d[\d.-]*", re.I)
_FINDING = ("list", "search")


class _Operation:
    def __init__(self, reading: Reading, route: Route) -> None:
        self.reading, self.method = reading, route.method
        by_name = {p.name: name for name, p in route.places.items() if p.location == "path"}
        text = re.sub(r"\.(json|xml)$", "", route.path.partition("#")[0].partition("?")[0])
        self.steps = [
            by_name.get(step[1:-1], step[1:-1]).join("{}") if step[0] == "{" else step
            for step in re.findall(r"\{[^}]*\}|[^/:{}]*[^\W_][^/:{}]*", text)
            if not _PREFIX.fullmatch(step)
        ]
        self.path: Path = tuple(_ANY if s[0] == "{" else kind_name(words(s)) for s in self.steps)
        bodies = [name for name, place in route.places.items() if place.location == "body"]
        self.list_body = next(
            (name for name in bodies if reading.arguments[name].get("type") == "array"), ""
        )

    @property
    def finds(self) -> bool:
        """Whether it only looks, though it may do so by POST."""
        return self.method == "GET" or (
            self.method == "POST"
            and bool({self.reading.name.sense, sense_of(self.steps[-1])} & {*_FINDING, "read"})
        )


def read_routes(readings: list[Reading]) -> None:
    operations = [_Operation(each, each.tool.route) for each in readings if each.tool.route]
    api = _Api(
        [each for each in operations if each.path and each.method not in ("HEAD", "OPTIONS")]
    )
    for operation in api.operations:
        api.read(operation)


def _searches_its_parent(operation: _Operation) -> bool:
    """As /animal/search does, though no path has an animal's id."""
    *above, last = operation.path
    if not above or above[-1] == _ANY or sense_of(last) not in _FINDING:
        return False
    listed = find_list(operation.reading.reply, above[-1], depth=0)
    return bool(listed and any(key_owner(name) == () for name in properties(listed[1])))


class _Api:
    def __init__(self, operations: list[_Operation]) -> None:
        self.operations = operations
        self._at: dict[Path, dict[str, _Operation]] = defaultdict(dict)
        for operation in operations:
            self._at[operation.path][operation.method] = operation
        found = {
            each.path[:end]: None
            for each in operations
            for end in range(1, len(each.path))
            if each.path[end] == _ANY != each.path[end - 1]
            and not (
                sense_of(each.path[end - 1]) in _FINDING or each.path[end - 1].startswith("by")
            )
        }
        found |= {each.path: None for each in operations if self._holds_records(each)}
        found |= {each.path[:-1]: None for each in operations if _searches_its_parent(each)}
        self._kinds: dict[Path, str] = {}
        self._within: dict[Path, set[str]] = defaultdict(set)
        self._shapes: dict[str, set[str]] = {}
        self._titles: dict[str, str] = {}
        for path in sorted(found, key=len):
            self._kinds[path] = self._name(path)
            self._within[path[:-1]].add(self._kinds[path])
        self._called = {stems(kind): kind for kind in self._kinds.values()}

    def _holds_records(self, operation: _Operation) -> bool:
        """Whether a path that has no items below it is a collection all the same."""
        reading, last, methods = (
            operation.reading,
            words(operation.steps[-1]),
            self._at[operation.path],
        )
        if operation.path[-1] == _ANY or not last or ("PUT" in methods and "POST" not in methods):
            return False
        plural = singular(last[-1]) != last[-1] and last[-1] not in ("settings", "stats", "details")
        listed = find_list(reading.reply, operation.path[-1])
        if not plural and methods.keys() == {"GET"} and reading.reply.get("type") == "array":
            plural = bool(listed and "title" in listed[1] and "id" in properties(listed[1]))
        if not plural or (len(last) > 1 and sense_of(last[0], verbs_only=True)):
            return False
        if operation.method == "POST":
            return not operation.finds and any(properties(reading.reply))
        return operation.method == "GET" and (
            bool(properties(listed[1])) if listed else reading.shapeless
        )

    def _name(self, path: Path) -> str:
        """Collections share a kind if they share a schema, or a noun and many fields."""
        noun = path[-1]
        shown = self._at.get((*path, _ANY), {}).get("GET") or self._at.get(path, {}).get("GET")
        record = {}
        if shown:
            shown.reading.kind = noun
            listed = find_list(shown.reading.reply, noun) if shown.path == path else None
            record = (listed or shown.reading.locate())[1]
            shown.reading.kind = ""
        title, fields = str(record.get("title", "")), set(properties(record))
        if title in self._titles and fields:
            return self._titles[title]
        if shown and shown.path == path and words(shown.steps[-1])[-1] == stems(noun)[-1] and title:
            noun = kind_name(words(title))  # the path, such as /audit, names no thing
        earlier = self._shapes.get(noun)
        differs = (
            earlier and fields and len(earlier & fields) < 0.4 * min(len(earlier), len(fields))
        )
        if differs or noun in ("type", "item", "value", "entry"):
            noun = "_".join([step for step in path if step != _ANY][-2:])
        elif stems(title)[:1] == (noun,) and len(noun) <= 3 and len(stems(title)) == 2:
            noun = noun if stems(title)[1] in _DECORATIONS else kind_name(words(title))
        self._shapes[noun] = self._shapes.get(noun, set()) | fields
        if title and fields:
            self._titles[title] = noun
        return noun

    def read(self, operation: _Operation) -> None:
        reading, path = operation.reading, operation.path
        kind, key, end = "", "", 0  # the last record that the path names, and where
        for place, step in enumerate(operation.steps):
            argument = step[1:-1]
            if path[place] != _ANY or not is_scalar(
                reading.arguments.get(argument, {"type": "object"})
            ):
                continue
            if key and place == end and not self._kind_called(argument, but=kind):
                # In /repos/{owner}/{repo}, the two name one record.
                reading.describes[key] = reading.refs.pop(key)
            elif found := self._kinds.get(path[:place]) or self._kind_called(argument):
                kind = found
            else:
                continue
            key, end = argument, place + 1
            reading.refs[key] = kind
        home = next((n for n in range(len(path), end, -1) if path[:n] in self._kinds), 0)
        if home:
            self._on_collection(operation, self._kinds[path[:home]], home)
        elif key and end == len(path):
            self._on_item(operation, kind, key)
        elif key:
            self._below_item(operation, kind, key, end)
        elif _ANY not in path:
            self._on_single(operation)

    def _on_single(self, operation: _Operation) -> None:
        """A path such as /settings, which can be both read and written."""
        methods, name = self._at[operation.path], "_".join(words(operation.steps[-1]))
        name = "current_user" if name in ("me", "user") else name
        written = (
            "GET" in methods
            and "DELETE" not in methods
            and not all(each.finds for each in methods.values())
        )
        if written and properties(methods["GET"].reading.reply) and name not in self._shapes:
            operation.reading.means("read" if operation.method == "GET" else "update", name)

    def _kind_called(self, argument: str, but: str = "") -> str:
        said = key_owner(argument) or stems(argument)[:-1] or stems(argument)
        return kind if (kind := self._called.get(said, "")) != but else ""

    def _on_item(self, operation: _Operation, kind: str, key: str) -> None:
        reading, method = operation.reading, operation.method
        created_elsewhere = "POST" in self._at.get(operation.path[:-1], ())
        adds = reading.name.sense == "create" or reading.name.verb in ("put", "upsert", "write")
        if method in ("PUT", "POST") and adds and not created_elsewhere:
            reading.means("create", kind, key)
            reading.overwrites = method == "PUT"
        elif method == "GET":
            reading.means("read", kind, key)
        elif method == "DELETE":
            reading.means("delete", kind, key)
        elif reading.name.sense != "act":
            reading.means("update", kind, key)

    def _on_collection(self, operation: _Operation, kind: str, home: int) -> None:
        reading, method, rest = operation.reading, operation.method, operation.steps[home:]
        sense = sense_of(rest[-1]) if rest else ""
        key = next((a for a in reading.arguments if key_owner(a) in ((), stems(kind)[-1:])), "")
        if operation.finds:
            listed = find_list(reading.reply, kind)
            scalars = listed and listed[1].get("type") and is_scalar(listed[1])
            if (
                key in reading.required
                and not find_list(reading.reply, kind, depth=0)
                and is_scalar(reading.arguments[key])
            ):
                reading.means("read", kind, key)
            elif not rest or (listed and not scalars) or (reading.shapeless and sense in _FINDING):
                reading.means("list", kind)
        elif method == "DELETE" or sense == "delete":
            if key and reading.arguments[key].get("type") != "array":
                reading.means("delete", kind, key)
            elif operation.list_body or not rest:
                reading.means("delete", kind)
                reading.each = operation.list_body
        elif method in ("PUT", "PATCH") or sense in ("update", "state"):
            if key and reading.arguments[key].get("type") != "array":
                reading.means("update", kind, key)
            elif (operation.list_body or "body" in reading.arguments) and not rest:
                reading.means("create", kind)
                reading.each, reading.overwrites = operation.list_body, True
        elif not rest or words(rest[-1])[:1] in (("batch",), ("bulk",), ("create",), ("add",)):
            reading.means("create", kind)
            reading.each = operation.list_body

    def _below_item(self, operation: _Operation, kind: str, key: str, end: int) -> None:
        reading, method, methods = operation.reading, operation.method, self._at[operation.path]
        rest = [step for step in operation.steps[end:] if step[0] != "{"]
        if not rest:
            return
        sense = sense_of(rest[-1])
        inner = self._within[operation.path[:end]]
        listed = find_list(reading.reply, "")
        if (
            operation.finds
            and (listed or sense in _FINDING)
            and not methods.keys() - {"GET", "POST"}
        ):
            title = str(listed[1].get("title", "")) if listed else ""
            if title in self._titles:
                reading.means("list", self._titles[title])
            elif len(inner) == 1 and "search" in (sense, reading.name.sense):
                reading.means("list", *inner)
            return
        part = tuple("_".join(words(step)) for step in rest)
        if method == "GET":
            if set(reading.required) <= {*reading.refs, *reading.describes}:
                reading.means("read", kind, key)
                reading.part = part
        elif sense == "delete" and operation.list_body and len(inner) == 1:
            reading.means("delete", *inner)
            reading.each = operation.list_body
        elif sense in ("state", "increase", "decrease") and "GET" not in methods:
            verb = words(rest[-1])[0]
            undoes = method == "DELETE"
            reading.means("update", kind, key)
            reading.name = reading.name._replace(
                verb=f"un{verb}" if undoes else verb, sense=sense, things=()
            )
        elif not operation.finds and sense not in ("delete", "compute"):
            reading.means("update", kind, key)
            if "GET" in methods or (method != "POST" and not sense):
                reading.part, reading.clears = part, method == "DELETE"


_DECORATIONS = ("view", "response", "dto", "model", "object", "resource", "out", "read")
