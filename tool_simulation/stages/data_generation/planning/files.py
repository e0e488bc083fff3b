"""Paths that suit the tool that they are given to."""

import re
from pathlib import PurePosixPath
from typing import Any

from tool_simulation.core.names import stems
from tool_simulation.core.record import leaves

_MEDIA_WORDS = {"audio", "image", "media", "photo", "picture", "video"}
_FILE_PATH = re.compile(r"(?:[\w-]+/)+[\w-]+\.(\w+)")
_MEDIA_TYPES = ("png", "jpg", "jpeg", "gif", "mp3", "mp4", "wav")


def is_other_medium(tool: str, value: Any) -> bool:
    """Whether it holds a picture's path for a tool that deals in text, or the reverse."""
    paths = (_FILE_PATH.fullmatch(leaf) for _, leaf in leaves(value) if isinstance(leaf, str))
    for_text = _MEDIA_WORDS.isdisjoint(stems(tool))
    return any((path[1] in _MEDIA_TYPES) == for_text for path in paths if path)


def around_file(argument: str, path: str) -> str:
    """What finds a file without naming it: a pattern for its type, or else its folder."""
    file = PurePosixPath(path)
    if "pattern" in argument.lower():
        return f"*{file.suffix}" if file.suffix else file.name
    return str(file.parent) if len(file.parts) > 1 else path
