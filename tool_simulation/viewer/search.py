"""Finds words in episodes as they are stored. Decoding them would take several times as long."""

import re
from collections.abc import Callable
from typing import BinaryIO

import msgspec

from tool_simulation.core.episode import Episode

# Within a stored line: the start and end of its problems, and of its conversation.
Spans = tuple[int, int, int, int]

# How the record spells words of its own, which a search for such a word must not find.
_KEYS = "role text calls name arguments id result value error kind reason at owner usage seconds"
_FRAME = {key: f'"{key}":' for key in _KEYS.split()}
_FRAME |= {role: f'"role":"{role}"' for role in ("user", "assistant", "tool")}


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
    frames = [_FRAME[word] for word in words if word in _FRAME]

    def holds(episode_id: str, offset: int, spans: Spans) -> bool:
        problems, reasons_end, start, end = spans
        file.seek(offset)
        line = file.read(end)
        text = f"{episode_id} {(line[problems:reasons_end] + line[start:]).decode()}".lower()
        for frame in frames:
            text = text.replace(frame, " ")
        return all(map(text.__contains__, words))

    return holds
