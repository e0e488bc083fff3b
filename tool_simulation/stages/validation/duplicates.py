"""Finds episodes that say what an earlier one said."""

import re
from itertools import pairwise
from zlib import crc32

import msgspec
from rensa import RMinHash, RMinHashLSH

from tool_simulation.core.episode import Episode, Problem

NEAR = 0.8  # the share of words and word pairs that near duplicates have in common
_HASHES, _BANDS = 64, 8
_WORD = re.compile(r"\w+")


def user_words(episode: Episode) -> list[str]:
    """All that the user said, without case or punctuation."""
    own = episode.messages[len(episode.task.context) :]
    return _WORD.findall(" ".join(m.text for m in own if m.role == "user").casefold())


class Duplicates:
    """An exact duplicate has another's words; a near one, most of its words and all its calls."""

    def __init__(self) -> None:
        self._by_text: dict[str, str] = {}
        self._index = RMinHashLSH(NEAR, _HASHES, _BANDS)
        self._sketches: list[tuple[RMinHash, str]] = []

    def see(self, episode: Episode) -> Problem | None:
        """Remembers a new episode, or says which one it repeats."""
        words = user_words(episode)
        text = " ".join(words)
        if text in self._by_text:
            return Problem("duplicate", f"The user says the same in {self._by_text[text]}.")

        # Marking each word with the calls keeps "close 12" apart from "close 13".
        calls = [(call.name, call.arguments) for call in episode.calls]
        mark = crc32(msgspec.json.encode(calls, order="sorted"))
        sketch = RMinHash(_HASHES, 0)
        sketch.update([f"{mark} {part}" for part in (*words, *map(" ".join, pairwise(words)))])
        for number in sorted(self._index.query(sketch)):
            other, other_id = self._sketches[number]
            if sketch.jaccard(other) >= NEAR:
                return Problem("near_duplicate", f"The user says nearly the same in {other_id}.")

        self._by_text[text] = episode.id
        self._index.insert(len(self._sketches), sketch)
        self._sketches.append((sketch, episode.id))
        return None
