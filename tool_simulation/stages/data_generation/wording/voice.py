"""Draws phrases from the data files, whose notation data/user.toml explains."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from random import Random
from typing import Any, TypeVar

from tool_simulation.stages.data_generation.wording.lexicon import table

_T = TypeVar("_T")
_ALTERNATIVES = re.compile(r"\(([^()]*\|[^()]*)\)")
_TEST_ONLY = "~"


@dataclass(slots=True)
class Voice:
    """One speaker in one conversation."""

    rng: Random
    today: date
    held_out: bool = False  # speaks the test split's phrasings
    register: str = "plain"
    last_subject: str = ""  # the kind of record that "it" would be taken for
    quote: str = '"'
    exact: bool = False  # the agent: it restates a request in the plainest words

    def chance(self, share: float) -> bool:
        """Whether to take a liberty."""
        return not self.exact and self.rng.random() < share

    def any_of(self, options: Sequence[_T]) -> _T:
        return options[int(self.rng.random() * len(options))]

    def word_from(self, options: Sequence[_T]) -> _T:
        """One of several words for a thing, of which the first is the plainest."""
        return self.any_of(options) if self.chance(0.7) else options[0]

    def template(self, key: str) -> str:
        """A phrase of the list at `key`, such as "user.agree", with its blanks still open."""
        return self.any_of(self.any_of(phrases(key, self.held_out)))

    def plainly(self, key: str) -> str:
        """As `template`, but an exact speaker always takes the first."""
        return phrases(key, False)[0][0] if self.exact else self.template(key)

    def say(self, key: str, **blanks: Any) -> str:
        return self.template(key).format_map(blanks)


@cache
def phrases(key: str, held_out: bool) -> list[list[str]]:
    """The spellings of each phrase that a split may use. Empty if there is no such list."""
    file, *path = key.split(".")
    entries: Any = table(file)
    for step in path:
        entries = entries.get(step, {})
    own = [entry for entry in entries if entry.startswith(_TEST_ONLY) == held_out]
    return [_spellings(entry.removeprefix(_TEST_ONLY)) for entry in own or entries]


def _spellings(entry: str) -> list[str]:
    match = _ALTERNATIVES.search(entry)
    if not match:
        return [entry]
    before, after = entry[: match.start()], entry[match.end() :]
    return [text for part in match[1].split("|") for text in _spellings(before + part + after)]
