"""YAML 1.2 values, built from libyaml's events.

PyYAML's own loaders follow YAML 1.1, where `no` is false and `12:30` is 750, and they expand
aliases without limit. Loaders written in Python take many times as long.
"""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from typing import Any

import yaml

from tool_simulation.core.documents.text import MAX_NESTING, TOO_DEEP, syntax_error
from tool_simulation.core.errors import InputError

MAX_ALIASED_VALUES = 1_000_000
MAX_ALIASED_CHARACTERS = 64 * 2**20

_WORDS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?:(?P<whole>[-+]?[0-9]{1,400})|(?P<based>0x[0-9a-fA-F]{1,300}|0o[0-7]{1,300})"
    r"|[-+]?(?:\.[0-9]+|[0-9]{1,200}(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]{1,3})?)\Z"
)
_ENDS = (yaml.MappingEndEvent, yaml.SequenceEndEvent)


def load_yaml(text: str, name: str) -> Any:
    """The data of one document, or a list of the data of several."""
    try:
        documents = list(_Builder(text).documents())
    except yaml.MarkedYAMLError as error:
        at = error.problem_mark.index if error.problem_mark else 0
        problem = error.problem
        if re.match(r" *\t", text[text.rfind("\n", 0, at) + 1 :]):
            problem = "indent with spaces, not tabs"
        elif ":\N{NO-BREAK SPACE}" in text[:at]:
            at, problem = text.index(":\N{NO-BREAK SPACE}"), "a colon needs a plain space after it"
        raise syntax_error(name, text, at, f"cannot read this YAML: {problem}") from error
    except yaml.reader.ReaderError as error:
        at = len(text.encode()[: error.position].decode(errors="ignore"))
        raise syntax_error(name, text, at, f"cannot read this YAML: {error.reason}") from error
    except RecursionError:  # through aliases
        raise InputError(f"{name}: {TOO_DEEP}.") from None
    return documents if len(documents) > 1 else next(iter(documents), None)


class _Builder:
    def __init__(self, text: str) -> None:
        self._next: Callable[[], Any] = yaml.CBaseLoader(text).get_event
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._values = self._characters = 0  # so far, with aliases written out
        self._max_values = len(text) + MAX_ALIASED_VALUES
        self._max_characters = len(text) + MAX_ALIASED_CHARACTERS

    def documents(self) -> Iterator[Any]:
        while event := self._next():
            if isinstance(event, yaml.DocumentStartEvent):
                data = self._value(self._next(), 1)
                if data is not None:
                    yield data

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        values, characters = self._values, self._characters
        self._values += 1
        if isinstance(event, yaml.ScalarEvent):
            self._characters += len(event.value)
            value = _scalar(event)
        elif depth > MAX_NESTING:
            raise _fault(event, TOO_DEEP)
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(depth + 1)
        else:
            value = []
            while not isinstance(item := self._next(), _ENDS):
                value.append(self._value(item, depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = (
                value,
                self._values - values,
                self._characters - characters,
            )
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(event := self._next(), _ENDS):
            key = self._value(event, depth)
            key = getattr(event, "value", key)  # as typed: `200` and `no` are names
            value = self._value(self._next(), depth)
            if not isinstance(key, str):
                raise _fault(event, "a key must be text; quote a value that starts with { or [")
            if key == "<<" and not getattr(event, "style", ""):
                for base in value if isinstance(value, list) else [value]:
                    if not isinstance(base, dict):
                        raise _fault(event, "only mappings can be merged with <<")
                    merged |= {name: held for name, held in base.items() if name not in merged}
            elif own.setdefault(key, value) != value:
                raise _fault(event, f"the key {key!r} is given twice")
        return merged | own if merged else own

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise _fault(event, f"*{event.anchor} has no finished anchor before it")
        value, values, characters = self._anchors[event.anchor]
        self._values += values
        self._characters += characters
        if self._values > self._max_values or self._characters > self._max_characters:
            limit = f"{MAX_ALIASED_VALUES:,} values or {MAX_ALIASED_CHARACTERS >> 20} MB"
            raise _fault(event, f"aliases expand beyond the limit of {limit}")
        return value


def _fault(event: Any, problem: str) -> Exception:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


def _scalar(event: Any) -> Any:
    text: str = event.value
    if not (event.tag.endswith(("int", "float", "bool", "null")) if event.tag else not event.style):
        return text
    if text in _WORDS:
        return _WORDS[text]
    if not (number := _NUMBER.match(text)):
        return text
    if number.lastgroup:
        return int(text, 10 if number.lastgroup == "whole" else 0)
    return text if abs(float(text)) == float("inf") else float(text)


def find_line(text: str, keys: Sequence[str | int]) -> int | None:
    """The line of the value at `keys` in YAML or JSON, or of its nearest parent."""
    line, events = None, islice(yaml.parse(text, yaml.CBaseLoader), 2, None)
    with suppress(yaml.YAMLError, StopIteration):
        node = next(events)
        for key in keys:
            children = _children(node, events)
            start, node = next(found for name, *found in children if str(name) == str(key))
            line = start.start_mark.line + 1
    return line


def _children(parent: Any, events: Iterator[Any]) -> Iterator[tuple[Any, Any, Any]]:
    """Each one's key, the event that starts it and that of its value. No tree is built."""
    is_mapping = isinstance(parent, yaml.MappingStartEvent)
    for index in count() if isinstance(parent, yaml.CollectionStartEvent) else ():
        if isinstance(start := next(events), _ENDS):
            return
        value = next(events) if is_mapping else start
        yield getattr(start, "value", None) if is_mapping else index, start, value
        deque(_children(value, events), 0)


class _Dumper(yaml.CSafeDumper):
    """Also quotes text that only YAML 1.2 would take for a number."""


_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", _NUMBER, list("+-.0123456789"))


def write_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
