"""Walking and combining JSON Schemas. No function here changes the schemas that it is given."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tool_simulation.core.documents import Keys

Schema = dict[str, Any]

DEFS = "#/$defs/"
ANNOTATIONS = frozenset(
    {"title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"}
    | {"format", "contentEncoding", "contentMediaType"}
)
HOLD_ONE = frozenset(
    {"items", "contains", "unevaluatedItems", "not", "if", "then", "else"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames"}
)
HOLD_LIST = frozenset({"allOf", "anyOf", "oneOf", "prefixItems"})
HOLD_MAP = frozenset({"properties", "patternProperties", "dependentSchemas", "$defs"})
# Their subschemas describe the value itself, not one of its parts.
SAME_VALUE = frozenset({"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"})
_MERGED_IN_ONE_GO = 32
# These mean something only together, so two schemas' cannot be mixed.
_GROUPS = {
    "if": ("if", "then", "else"),
    "contains": ("contains", "minContains", "maxContains"),
    "prefixItems": ("prefixItems", "items"),
}


def map_subschemas(schema: Schema, change: Callable[[Schema, Keys], Any]) -> Schema:
    """A copy in which each direct subschema is `change(subschema, its keys)`."""

    def changed(child: Any, *keys: str | int) -> Any:
        return change(child, keys) if isinstance(child, dict) else child

    copy = dict(schema)
    for key, value in schema.items():
        if key in HOLD_ONE:
            copy[key] = changed(value, key)
        elif key in HOLD_LIST:
            copy[key] = [changed(child, key, index) for index, child in enumerate(value)]
        elif key in HOLD_MAP:
            copy[key] = {name: changed(child, key, name) for name, child in value.items()}
    return copy


def types_of(schema: Schema) -> list[str]:
    """The types that a schema names: none, one or several."""
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else list(types)


def alongside(schema: Schema, defs: dict[str, Schema]) -> list[Schema]:
    """The direct subschemas that may apply to the very same value."""
    parts = [part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, ())]
    parts += [schema[key] for key in ("then", "else") if key in schema]
    parts += schema.get("dependentSchemas", {}).values()
    if "$ref" in schema:
        parts.append(defs.get(schema["$ref"].removeprefix(DEFS)))
    return [part for part in parts if isinstance(part, dict)]


def facets(root: Schema) -> Iterator[Schema]:
    """`root`, and every schema in it that may apply to the very same value."""
    waiting, seen = [root], set()
    for schema in waiting:
        if isinstance(schema, dict) and id(schema) not in seen:
            seen.add(id(schema))
            yield schema
            waiting += alongside(schema, root.get("$defs", {}))


def renamed(schema: Schema, names: dict[str, str]) -> Schema:
    """An object's schema with some of its own fields under other names."""
    copy = map_subschemas(
        schema, lambda child, keys: renamed(child, names) if keys[0] in SAME_VALUE else child
    )
    for key in copy.keys() & {"properties", "dependentSchemas", "dependentRequired"}:
        copy[key] = {names.get(name, name): held for name, held in copy[key].items()}
    for name, needed in copy.get("dependentRequired", {}).items():
        copy["dependentRequired"][name] = [names.get(other, other) for other in needed]
    if "required" in copy:
        copy["required"] = [names.get(name, name) for name in copy["required"]]
    return copy


def merge(parts: Iterable[Schema]) -> Schema:
    """One schema that asks what all parts ask. Where their notes differ, the first part's stay."""
    parts = list(parts)
    if len(parts) > _MERGED_IN_ONE_GO:  # each step copies what has been merged so far
        middle = len(parts) // 2
        parts = [merge(parts[:middle]), merge(parts[middle:])]
    whole: Schema = {}
    apart: list[Schema] = []
    for part in parts:
        part = dict(part)
        for lead, group in _GROUPS.items():
            if (lead in part or lead in whole) and not whole.keys().isdisjoint(group):
                apart.append({key: part.pop(key) for key in group if key in part})
        for key, value in part.items():
            if key == "allOf":
                apart += value
            elif key not in whole:
                whole[key] = value
            elif key not in ANNOTATIONS and whole[key] != value:
                both = _both(key, whole[key], value)
                if both is None:
                    apart.append({key: value})
                else:
                    whole[key] = both
    return {**whole, "allOf": list(filter(None, apart))} if any(apart) else whole


def _both(key: str, first: Any, second: Any) -> Any:
    """The value of a keyword that asks for both values, if there is one."""
    if key == "required":
        return list(dict.fromkeys(first + second))
    if key == "properties":
        shared = first.keys() & second.keys()
        return first | second | {name: merge([first[name], second[name]]) for name in shared}
    if key in ("items", "additionalProperties", "unevaluatedProperties"):
        schemas = [each for each in (first, second) if isinstance(each, dict)]
        return first is not False and second is not False and merge(schemas)
    if key == "enum":
        texts = {value for value in second if isinstance(value, str)}
        common = [v for v in first if v in (texts if isinstance(v, str) else second)]
        return common or None
    if key == "type":
        others = types_of({key: second})
        common = [name for name in types_of({key: first}) if name in others]
        return common[0] if len(common) == 1 else common or None
    if key.startswith(("min", "exclusiveMin")):
        return max(first, second)
    if key.startswith(("max", "exclusiveMax")):
        return min(first, second)
    return None
