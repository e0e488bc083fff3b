"""Writing to a terminal. What users and models wrote stays text: no escape code gets through."""

import sys
from collections.abc import Iterable, Sequence

_CONTROLS = [*range(0x09), *range(0x0B, 0x20), *range(0x7F, 0xA0)]
_BIDI_OVERRIDES = [*range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_SPELLED_OUT = {code: ascii(chr(code))[1:-1] for code in _CONTROLS + _BIDI_OVERRIDES}


def inert(text: str) -> str:
    return text.translate(_SPELLED_OUT)


def say(text: str = "") -> None:
    """Prints a result."""
    print(inert(text))


def warn(text: str) -> None:
    """Prints a warning, an error or a word on progress."""
    print(inert(text), file=sys.stderr)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(Text(inert(title)), overflow="fold") for title in header)
    grid = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        grid.add_row(*(Text(inert(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 120)
    with console.capture() as drawn:
        console.print(grid)
    print("\n".join(line.rstrip() for line in drawn.get().splitlines()))
