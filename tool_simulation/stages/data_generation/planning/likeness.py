"""Which tools look alike, and which could stand in for each other."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache
from math import hypot, log

from tool_simulation.core.names import singular, words
from tool_simulation.stages.data_generation.planning.abilities import Ability
from tool_simulation.stages.environments.world.verbs import read_name

ALIKE = 0.2  # the cosine at which tools are easily confused
_CLOSE, _SAME = 0.5, 0.9
_FILLERS = {"a", "an", "and", "by", "for", "in", "of", "on", "or", "the", "this", "to", "v", "with"}
_DESCRIPTION_WORDS = 60


class Likeness:
    """Compares names and descriptions by their words, rare words counting most."""

    def __init__(self, abilities: Mapping[str, Ability]) -> None:
        self._abilities = abilities
        self._names = {name: _terms(name) for name in abilities}
        texts = {
            name: Counter(self._names[name] + _terms(ability.tool.description))
            for name, ability in abilities.items()
        }
        spread = Counter(term for text in texts.values() for term in text)
        self._vectors: dict[str, dict[str, float]] = {}
        self._users: dict[str, list[str]] = defaultdict(list)
        for name, text in texts.items():
            weights = {t: n * log((len(texts) + 1) / spread[t]) for t, n in text.items()}
            length = hypot(*weights.values())
            self._vectors[name] = {term: weight / length for term, weight in weights.items()}
            for term in text:
                self._users[term].append(name)
        self.nearest = cache(self._nearest)

    def twins(self, one: Ability, other: Ability) -> bool:
        """Whether a request for one could as well mean the other."""
        if one is other or one.effect != other.effect:
            return False
        cosine = self.nearest(one.name).get(other.name, 0.0)
        ours, theirs = set(self._names[one.name]), set(self._names[other.name])
        same_needs = one.required == other.required
        same_deed = bool(one.kind) and one.behaviour == other.behaviour
        same_words = bool(one.tool.description) and one.tool.description == other.tool.description
        # "fetch_order" and "get_order", but not "lock_door" and "unlock_door".
        synonyms = one.reads and read_name(one.tool)[2:] == read_name(other.tool)[2:]
        return (
            (same_needs and (cosine >= _SAME or same_words or (synonyms and cosine >= _CLOSE)))
            or (cosine >= _CLOSE and self._names[one.name] == self._names[other.name])
            or (same_needs and same_deed and (ours <= theirs or theirs <= ours))
        )

    def could_serve(self, offered: Ability, wanted: Ability) -> bool:
        """Whether an agent might fairly try `offered` for a request that is meant for `wanted`."""
        if offered.reads != wanted.reads and not offered.behaviour.switch:
            return False
        if offered.kind and offered.kind == wanted.kind:
            choices = _terms(" ".join(str(v) for vs in offered.choices.values() for v in vs))
            # An update can often do what a named action does: close, cancel, archive.
            stems = tuple(word[:5] for word in self._names[wanted.name])
            by_choice = any(choice.startswith(stems) for choice in choices)
            either = any(a.behaviour.overwrites or a.behaviour.switch for a in (offered, wanted))
            return offered.reads or offered.effect == wanted.effect or by_choice or either
        related = offered.reads and wanted.kind in offered.pointed_kinds
        return related or self.nearest(wanted.name).get(offered.name, 0.0) >= ALIKE

    def _nearest(self, name: str) -> dict[str, float]:
        """The cosine of each tool that shares a word with this one, greatest first."""
        cosines: dict[str, float] = defaultdict(float)
        for term, weight in self._vectors[name].items():
            for other in self._users[term]:
                cosines[other] += weight * self._vectors[other][term]
        cosines.pop(name, None)
        return dict(sorted(cosines.items(), key=lambda item: -round(item[1], 9)))


def _terms(text: str) -> list[str]:
    found = words(text)[:_DESCRIPTION_WORDS]
    return [singular(word) for word in found if word not in _FILLERS and not word.isdigit()]
