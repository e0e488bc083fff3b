"""When two values, or two calls, mean the same."""

import re
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from tool_simulation.core.record import Call, to_json
from tool_simulation.core.toolset import Toolset

_ORDERED = re.compile(
    r"sort|rank|priorit|sequence|steps|stops|route|waypoints|path|args|argv|command|order_?by", re.I
)
_EXACT = re.compile(r"(?:paths?|file_?names?|password|passphrase|secret|token)$", re.I)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")


class Difference(NamedTuple):
    """One argument on which a call departs from the expected one. None stands for its absence."""

    name: str
    expected: Any
    given: Any

    @property
    def kind(self) -> str:
        if self.given is None:
            return "missing_argument"
        return "invented_argument" if self.expected is None else "wrong_argument"

    def __str__(self) -> str:
        if self.given is None:
            return f"lacks {self.name}={to_json(self.expected)}"
        if self.expected is None:
            return f"has {self.name}={to_json(self.given)}, which was not asked for"
        return f"has {self.name}={to_json(self.given)} in place of {to_json(self.expected)}"


def canonical(value: Any, name: str = "") -> Hashable:
    """A form that is equal for values that mean the same. `name` tells if order or case count."""
    match value:
        case bool():
            return (value,)  # Python holds True equal to 1
        case str():
            return value if _EXACT.search(name) else _canonical_text(value)
        case dict():
            return frozenset(
                (key, canonical(part, key)) for key, part in value.items() if part is not None
            )
        case list() | tuple():
            items = tuple(canonical(item, name) for item in value)
            figures = all(isinstance(item, int | float) for item in items)
            if _ORDERED.search(name) or (figures and not name.lower().endswith("ids")):
                return ("list", items)
            return ("bag", frozenset(Counter(items).items()))
    plain: Hashable = value
    return plain


def _canonical_text(text: str) -> Hashable:
    if _MOMENT.match(text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    # Prose is the same in any letter case. Ids, paths and addresses are exact.
    if " " in text or text.isalpha():
        return " ".join(text.casefold().split()).rstrip(".")
    return text


def differences(expected: Call, given: Call, tools: Toolset) -> list[Difference]:
    """How the arguments of two calls of one tool differ. A default is as good as nothing."""
    if expected.arguments == given.arguments:
        return []
    schema = tools[expected.name].parameters if expected.name in tools else {}
    wanted = _without_defaults(expected.arguments, schema)
    got = _without_defaults(given.arguments, schema)
    return [
        Difference(name, expected.arguments.get(name), given.arguments.get(name))
        for name in wanted | got
        if canonical(wanted.get(name), name) != canonical(got.get(name), name)
    ]


def same_call(expected: Call, given: Call, tools: Toolset) -> bool:
    if expected.name != given.name or given.problem:
        return False
    return expected.arguments == given.arguments or not differences(expected, given, tools)


def is_valid(call: Call, tools: Toolset) -> bool:
    return not (call.problem or tools.validate(call.name, call.arguments))


def _without_defaults(value: Any, schema: Any) -> Any:
    if not isinstance(schema, dict):
        return value
    if isinstance(value, list):
        return [_without_defaults(item, schema.get("items")) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for name, part in value.items():
        inner = schema.get("properties", {}).get(name)
        default = inner.get("default") if isinstance(inner, dict) else None
        if canonical(part, name) != canonical(default, name):
            kept[name] = _without_defaults(part, inner)
    return kept
