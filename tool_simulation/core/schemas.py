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
# These mean something only beside their neighbours, so they cannot move to another schema.
_ROOTED = frozenset({"if", "then", "else", "contains", "prefixItems"})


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


def facets(root: Schema) -> Iterator[Schema]:
    """`root`, and every schema in it that may apply to the very same value."""
    waiting, seen = [root], set()
    for schema in waiting:
        if isinstance(schema, dict) and id(schema) not in seen:
            seen.add(id(schema))
            yield schema
            for key in ("allOf", "anyOf", "oneOf"):
                waiting += schema.get(key, ())
            waiting += [schema[key] for key in ("then", "else") if key in schema]
            waiting += schema.get("dependentSchemas", {}).values()
            if "$ref" in schema:
                waiting.append(root.get("$defs", {}).get(schema["$ref"].removeprefix(DEFS)))


def merge(parts: Iterable[Schema]) -> Schema:
    """One schema that asks what all parts ask. Where their notes differ, the first part's stay."""
    whole: Schema = {}
    apart: list[Schema] = []
    for part in parts:
        clashes = not _ROOTED.isdisjoint(part) or ("items" in part and "prefixItems" in whole)
        if clashes and not whole.keys() <= ANNOTATIONS:
            apart.append(part)
            continue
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
    return {**whole, "allOf": apart} if apart else whole


def _both(key: str, first: Any, second: Any) -> Any:
    """The value of a keyword that asks for both values, if there is one."""
    if key == "required":
        return list(dict.fromkeys(first + second))
    if key == "properties":
        shared = first.keys() & second.keys()
        return first | second | {name: merge([first[name], second[name]]) for name in shared}
    if key == "items" and isinstance(first, dict) and isinstance(second, dict):
        return merge([first, second])
    if key == "enum":
        return [value for value in first if value in second] or None
    if key == "type":
        others = types_of({key: second})
        common = [name for name in types_of({key: first}) if name in others]
        return common[0] if len(common) == 1 else common or None
    if key.startswith(("min", "exclusiveMin")):
        return max(first, second)
    if key.startswith(("max", "exclusiveMax")):
        return min(first, second)
    return None
