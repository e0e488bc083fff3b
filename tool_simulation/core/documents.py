"""Users' JSON, JSON Lines and YAML files, as plain data that knows its lines."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import msgspec.inspect

from tool_simulation.core.errors import InputError
from tool_simulation.core.files import read_text
from tool_simulation.core.hints import hint

MAX_NESTING = 200
T = TypeVar("T")
Keys = tuple[str | int, ...]


@dataclass(eq=False)
class Document:
    """Data, and where it came from. JSON Lines give a list."""

    name: str
    data: Any
    path: Path | None = None
    text: str = ""
    entry_lines: tuple[int, ...] = ()  # of JSON Lines

    def line(self, *keys: str | int) -> int | None:
        """The line of the value at `keys`, or of its nearest parent. Slow: meant for errors."""
        if self.entry_lines:
            return self.entry_lines[int(keys[0])] if keys else None
        from tool_simulation.core.yaml_text import find_line

        return find_line(self.text, keys)

    def error(self, keys: Iterable[str | int], cause: str) -> InputError:
        """An error that reads `FILE:LINE: PATH: CAUSE`."""
        keys = tuple(keys)
        line = self.line(*keys) if keys else None
        parts = (f"{self.name}:{line}" if line else self.name, spell_path(keys), cause)
        return InputError(": ".join(part for part in parts if part))

    def convert(self, shape: type[T], *keys: str | int) -> T:
        """The data at `keys` as a msgspec type, or an error that names the line."""
        try:
            return msgspec.convert(reduce(getitem, keys, self.data), shape)
        except msgspec.ValidationError as error:
            cause, _, place = str(error).partition(" - at `$")
            steps = re.findall(r"\.([^.\[`]+)|\[(\d+)\]", place.partition("[...]")[0])
            inner = [name or int(index) for name, index in steps]
            if unknown := re.fullmatch("Object contains unknown field `(.*)`", cause):
                names = _field_names(msgspec.inspect.type_info(shape), inner)
                cause = f"no such field. {hint(unknown[1], names) if names else ''}"
                inner.append(unknown[1])
            else:
                cause = f"{cause[:1].lower()}{cause[1:]}."
            raise self.error((*keys, *inner), cause.strip()) from error


def _field_names(shape: Any, keys: list[str | int]) -> list[str]:
    """The fields of the struct that lies at `keys` in a type."""
    if isinstance(shape, msgspec.inspect.UnionType):
        return [name for each in shape.types for name in _field_names(each, keys)]
    fields = {field.encode_name: field.type for field in getattr(shape, "fields", ())}
    if not keys:
        return list(fields)
    return _field_names(getattr(shape, "item_type", None) or fields.get(keys[0]), keys[1:])


def spell_path(keys: Iterable[str | int]) -> str:
    """A place in data, as in `items[0].name`."""
    steps = (f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)
    return "".join(steps).removeprefix(".")


def read_document(path: Path) -> Document:
    """Reads a file. Keys are always strings, and an empty JSON or YAML file holds None."""
    text = read_text(path)
    document = Document(str(path), None, path, text)
    suffix = path.suffix.lower()
    first = text.lstrip()[:1]
    is_json = suffix in (".json", ".jsonl") or (suffix not in (".yaml", ".yml") and first in "[{")
    if not is_json or not (first or suffix == ".jsonl"):
        from tool_simulation.core.yaml_text import load_yaml

        document.data = load_yaml(text, document.name, MAX_NESTING)
    elif (suffix == ".jsonl" and first != "[") or _holds_json_lines(text):
        rows = {n: row for n, row in enumerate(text.split("\n"), 1) if row.strip()}
        document.data = [_load_json(row, document.name, n) for n, row in rows.items()]
        document.entry_lines = tuple(rows)
    else:
        document.data = _load_json(text, document.name, 1)
    check_nesting(document.data, document.name)
    return document


def dump_yaml(data: Any) -> str:
    """Block-style YAML that `read_document` reads back equal."""
    from tool_simulation.core.yaml_text import write_yaml

    return write_yaml(msgspec.json.decode(msgspec.json.encode(data)))


def check_nesting(data: Any, name: str) -> None:
    level = [data]
    for _ in range(MAX_NESTING + 1):
        # By identity, so that a part which is shared is looked at once a level.
        parents = {id(value): value for value in level if isinstance(value, (dict, list))}
        if not parents:
            return
        level = []
        for parent in parents.values():
            level.extend(parent.values() if isinstance(parent, dict) else parent)
    raise _too_deep(name)


def _too_deep(name: str) -> InputError:
    return InputError(f"{name}: nested deeper than the limit of {MAX_NESTING} levels.")


def _holds_json_lines(text: str) -> bool:
    return bool(re.match(r"\s*+[\[{][^\n]*[\]}][^\S\n]*\n\s*[\[{]", text))


def _load_json(text: str, name: str, first_line: int) -> Any:
    try:
        return msgspec.json.decode(text)
    except RecursionError:
        raise _too_deep(name) from None
    except msgspec.MsgspecError as error:
        cause, _, byte = str(error).removeprefix("JSON is malformed: ").partition(" (byte ")
        read = text.encode()[: int(byte[:-1])] if byte else text.rstrip().encode()
        line = first_line + read.count(b"\n")
        raise InputError(f"{name}:{line}: not valid JSON: {cause}.") from error
