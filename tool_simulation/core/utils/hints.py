"""Parts of messages: the name that was meant, and long things cut short."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

_MAX_LISTED = 30


def hint(wrong: str, names: Iterable[str]) -> str:
    names = list(names)
    if close := get_close_matches(str(wrong)[:200], names, n=1, cutoff=0.75):
        return f"Did you mean {close[0]}?"
    return f"Choose from: {listed(names)}." if names else "There are none."


def listed(words: Sequence[str]) -> str:
    more = f" and {len(words) - _MAX_LISTED} more" if len(words) > _MAX_LISTED else ""
    return ", ".join(words[:_MAX_LISTED]) + more


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."
