"""A call's result as a flat list of facts."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, TypeGuard

from tool_simulation.stages.data_generation.wording.actions import head
from tool_simulation.stages.data_generation.wording.lexicon import singular, table
from tool_simulation.stages.data_generation.wording.slots import field_slot


class Fact(NamedTuple):
    name: str
    value: Any
    within: str = ""  # the field that holds it, if that is not the result itself

    @property
    def label(self) -> str:
        label = field_slot(self.name or "result").label
        within = field_slot(self.within).label if self.within else ""
        return label if within in label else f"{within} {label}"

    @property
    def is_unspeakable(self) -> bool:
        """Whether it is a secret, or encoded data."""
        slot = field_slot(self.name)
        coded = re.fullmatch(r"[A-Za-z0-9+/=]{16,}", str(self.value))
        return slot.role == "secret" or bool(coded and head(slot.label) in ("key", "data", "blob"))


def facts_of(value: Any, name: str = "", within: str = "") -> Iterator[Fact]:
    """The fields that hold something, outermost first."""
    if isinstance(value, dict):
        inner = "" if _is_wrapper(name) else name or within
        for key, part in sorted(value.items(), key=lambda field: is_record(field[1])):
            if not key.startswith("_") and key != "links":
                yield from facts_of(part, "" if is_record(part) and len(value) == 1 else key, inner)
    elif isinstance(value, str) and (held := _record_in(value)):
        yield from facts_of(held, name, within)
    elif isinstance(value, list) and any(map(is_record, value)):
        yield from facts_of(value[0], singular(name), within) if len(value) == 1 else ()
    elif value not in (None, []) and str(value).strip():
        yield Fact(name, value, within)


def is_record(value: Any) -> TypeGuard[dict[str, Any]]:
    return isinstance(value, dict)


def _record_in(text: str) -> Any:
    """The JSON object that a text holds, if it is one."""
    with suppress(ValueError):
        return json.loads(text) if text.startswith('{"') else None
    return None


def _is_wrapper(name: str) -> bool:
    return head(field_slot(name).label) in table("nouns")["wrappers"]
