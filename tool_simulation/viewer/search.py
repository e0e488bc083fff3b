"""Finds words in episodes as they are stored. Decoding them would take several times as long."""

import re
from collections.abc import Callable
from typing import BinaryIO

import msgspec

from tool_simulation.core.episode import Episode

# Within a stored line: the start and end of its problems, and of its conversation.
Spans = tuple[int, int, int, int]

_KEYS = (
    *("text", "calls", "name", "arguments", "id", "result", "call_id", "value", "error"),
    *("kind", "reason", "at", "owner", "usage", "input_tokens", "output_tokens", "seconds"),
)
_FRAME = re.compile(rf'"role":"\w+"|"(?:{"|".join(_KEYS)})":')
_FRAME_WORDS = " ".join((*_KEYS, "role", "user", "assistant", "tool"))


def searchable_spans(episode: Episode, line: bytes) -> Spans:
    """They leave out the system prompt and the task, which name every tool in every episode."""
    problems = reasons_end = 0
    if episode.problems:
        problems, reasons_end = line.find(b'"problems":') + 11, max(0, line.find(b',"score":'))
    start = max(0, line.find(b'{"role":"user"'))
    end = line.rfind(b'}],"changes":', start, line.rfind(b',"task":{"id":'))
    return problems, reasons_end, start, end if end > 0 else len(line)


def searcher(file: BinaryIO, query: str) -> Callable[[str, int, Spans], bool]:
    """Tells whether the episode with this id, offset and spans has every word, in any case."""
    phrases = [quoted or bare for quoted, bare in re.findall(r'"([^"]+)"|(\S+)', query.lower())]
    words = [msgspec.json.encode(phrase).decode()[1:-1] for phrase in phrases]
    unframe = any(word in _FRAME_WORDS for word in words)

    def holds(episode_id: str, offset: int, spans: Spans) -> bool:
        problems, reasons_end, start, end = spans
        file.seek(offset)
        line = file.read(end)
        text = f"{episode_id} {(line[problems:reasons_end] + line[start:]).decode()}".lower()
        if unframe:
            text = _FRAME.sub(" ", text)
        return all(map(text.__contains__, words))

    return holds
