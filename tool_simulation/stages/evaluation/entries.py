"""The entries of a user's file, each able to say where it stands."""

from typing import Any, NamedTuple, TypeVar

from tool_simulation.core.documents import Document, Keys
from tool_simulation.core.errors import InputError

T = TypeVar("T")


class Entry(NamedTuple):
    document: Document
    keys: Keys
    data: Any

    def error(self, cause: str, *keys: str | int) -> InputError:
        return self.document.error((*self.keys, *keys), cause)

    def read(self, shape: type[T]) -> T:
        return self.document.convert(shape, *self.keys)


def entries(document: Document, *keys: str) -> list[Entry]:
    """The items of the list at `keys`. A lone mapping is a list of one."""
    data = document.data
    for key in keys:
        data = data[key]
    if isinstance(data, list):
        return [Entry(document, (*keys, number), item) for number, item in enumerate(data)]
    return [Entry(document, keys, data)]
