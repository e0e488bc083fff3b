"""Which field each argument sets or filters."""

from typing import Any

from tool_simulation.core.toolset import Schema
from tool_simulation.stages.environments.values.conventions import choices
from tool_simulation.stages.environments.values.meanings import MOMENTS, meaning_of
from tool_simulation.stages.environments.values.names import is_id, spelling, stems, words
from tool_simulation.stages.environments.values.schemas import is_scalar, properties
from tool_simulation.stages.environments.values.texts import WEAK
from tool_simulation.stages.environments.world.inference.drafts import MOST_FIELDS, Draft
from tool_simulation.stages.environments.world.inference.reading import Reading
from tool_simulation.stages.environments.world.spec import ANY_TEXT

_PAGING = {
    "size": "limit perpage pagesize maxresults count top first size hitsperpage take maxitems "
    "numresults max n topk pagelimit numberofresults last",
    "page": "page pagenumber pagenum pageno",
    "offset": "offset skip start startat startindex",
    "cursor": "cursor after pagetoken nexttoken startcursor continuationtoken nextcursor marker",
    "sort": "sort sortby orderby ordering sortfield",
    "order": "order direction sortorder sortdirection dir",
}
_QUERIES = {"q", "query", "search", "keyword", "term", "text", "phrase", "pattern"}
_LOWER = {"min", "minimum", "after", "since", "from", "start", "gte", "gt", "above", "earliest"}
_UPPER = {"max", "maximum", "before", "until", "to", "end", "lte", "lt", "below", "latest"}
_CONTROLS = {
    "include", "exclude", "expand", "field", "format", "detail", "view", "verbose", "filter",
    "method", "select", "minimal", "pretty", "reverse", "retrieve", "show", "dry", "sort", "page",
}  # fmt: skip
# A reply need not show these for a search by them to make sense.
_FACETS = (
    ("status",),
    ("state",),
    ("type",),
    ("category",),
    ("kind",),
    ("level",),
    ("genre",),
    ("priority",),
)
_TRAITS = ("id", "city", "location", "date", "country", "category", "person", "email", "postcode")
_WRAPPING = {"body", "data", "update", "change", "input", "payload", "field", "attribute", "patch"}


def _same_shape(one: Schema, other: Schema) -> bool:
    if is_scalar(one) and is_scalar(other):
        return ("boolean" in (one.get("type"), other.get("type"))) <= (
            one.get("type") == other.get("type")
        )
    if one.get("type") == other.get("type") == "array":
        return _same_shape(one["items"], other["items"])
    return one.get("type") == other.get("type") or not other.get("type")


def settable(reading: Reading, draft: Draft, taken: set[str]) -> dict[str, Schema]:
    """The arguments that hold values for a record, with wrappers such as `updates` opened."""
    found: dict[str, Schema] = {}
    for name, schema in reading.arguments.items():
        if name in taken or "dry" in words(name):
            continue
        schema = schema["items"] if name == reading.each else schema
        wraps = _WRAPPING.issuperset(set(stems(name)) - {*stems(draft.name), "new", "info"})
        if properties(schema) and (name == reading.each or (wraps and not draft.find(name))):
            found |= {f"{name}.{inner}": each for inner, each in properties(schema).items()}
        else:
            found[name] = schema
    return found


def map_writes(reading: Reading, draft: Draft, taken: set[str]) -> dict[str, str]:
    sets: dict[str, str] = {}
    for path, schema in settable(reading, draft, taken).items():
        name = path if path in reading.arguments else path.partition(".")[2]
        if place := reading.tool.route and reading.tool.route.places.get(name):
            name = place.name
        if name == "destination" and reading.name.verb in ("move", "rename"):
            name = draft.id
        field = draft.find(name)
        if not field and name in _WRAPPING | {"updates"} and schema.get("type") in ("object", None):
            sets[path] = ANY_TEXT
            continue
        if field == draft.id and (reading.action == "create" or is_id(field)):
            if reading.action == "create" and not reading.id:
                reading.id = path
            continue
        if field in draft.links and name != path and path in reading.arguments:
            continue  # the path has said so already
        if field and not _same_shape(schema, draft.known[field]):
            name = f"{name}_given"
        essential = reading.action == "create" and path in reading.required
        roomy = not draft.shown and len(draft.filled) < MOST_FIELDS and is_scalar(schema)
        known = (
            stems(name)[-1:] in _FACETS if choices(schema) else meaning_of(name, schema) not in WEAK
        )
        usual = known and (
            reading.action == "create" or path in reading.required or "enum" in schema
        )
        secret = meaning_of(name, schema) == "password"
        filled = (essential and (is_scalar(schema) or not draft.shown)) or (roomy and usual)
        sets[path] = draft.field(name, schema, filled=filled and not secret)
    return sets


def map_selection(reading: Reading, draft: Draft, taken: set[str]) -> dict[str, Any]:
    """The `filters`, `searches`, `at_least`, `at_most` and `paging` of a behaviour."""
    found: dict[str, dict[str, str]] = {
        key: {} for key in ("filters", "searches", "at_least", "at_most", "paging")
    }
    for path, schema in settable(reading, draft, taken).items():
        name = path if path in reading.arguments else path.partition(".")[2]
        if role := _paging_role(name, schema, draft):
            found["paging"].setdefault(role, path)
        elif path == reading.each:
            found["filters"][path] = draft.id
        elif match := _selector(name, schema.get("items", schema), draft, path in reading.required):
            found["filters" if match[0] == "searches" and "items" in schema else match[0]][path] = (
                match[1]
            )
    return found


def _paging_role(name: str, schema: Schema, draft: Draft) -> str:
    role = next((role for role, names in _PAGING.items() if spelling(name) in names.split()), "")
    numeric = schema.get("type") in ("integer", "number")
    if role == "cursor":
        dated = "format" in schema or "date" in str(schema.get("description", "")).lower()
        return "" if numeric or dated else role
    if role in ("size", "page", "offset") and (not numeric or draft.find(name) in draft.shown):
        return role if name in ("limit", "page", "offset", "per_page") else ""
    return role


def _selector(name: str, schema: Schema, draft: Draft, required: bool) -> tuple[str, str] | None:
    said, meaning = stems(name), meaning_of(name, schema, draft.name)
    if not is_scalar(schema):
        return None
    text = schema.get("type", "string") == "string" and not choices(schema)
    field = draft.find(name)
    if len(said) == 1 and said[0] in _CONTROLS and field != name:
        return None
    if not field and said == ("pattern",) and draft.find("path"):
        field = "path"
    if (
        not field
        and _QUERIES & set(said)
        and set(said) <= {*_QUERIES, "string", *stems(draft.name)}
    ):
        return ("searches", ANY_TEXT) if text else None
    bound = "at_least" if _LOWER.intersection(said) else "at_most" if _UPPER & set(said) else ""
    measured = meaning in MOMENTS or schema.get("type") in ("integer", "number")
    if not field and bound and (measured or said in (("after",), ("before",))):
        rest = "_".join(word for word in words(name) if word not in _LOWER | _UPPER)
        field = draft.find(rest) or draft.find(f"{rest}_at") if rest else ""
        if not field and set(words(rest)) <= {"date", "time"} and (meaning in MOMENTS or text):
            dated = [f for f, each in draft.known.items() if meaning_of(f, each) in MOMENTS[:2]]
            field = next(iter(dated), "")
        if not field and (draft.shown or not rest):
            return None
        return bound, draft.field(field or rest, {} if field else schema)
    if not field and said and (last := draft.find(said[-1])) and said[0] in ("by", "filter"):
        field = last
    if not field and said == stems(draft.name) and text:
        field = draft.find("title") or draft.field("name", {"type": "string"})
    if not field and said == ("location",):
        field = draft.find("city") if "," not in str(schema.get("description")) else ""
    if not field:
        control = _CONTROLS.intersection(said) or schema.get("type") == "boolean"
        telling = said[-1:] in _FACETS if choices(schema) else required and meaning in _TRAITS
        if control or (draft.shown and not telling):
            return None
    field = draft.field(field or name, schema)
    prose = stems(field)[-1] in ("name", "title", "subject", "path", "description", "address")
    return ("searches" if text and prose else "filters"), field
