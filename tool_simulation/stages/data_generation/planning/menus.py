"""The lists of tools that tasks are offered.

There are few of them, as training is much faster on tapes that share one. Each serves every kind
of task, so that no list gives away what the right reply is.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from random import Random

from tool_simulation.stages.data_generation.planning.abilities import Ability
from tool_simulation.stages.data_generation.planning.likeness import Likeness

Menu = dict[str, Ability]  # in the order offered

_LEAST_MENUS = 12
_LEAST_ROUNDS = 3  # each round offers every tool at least once


class Menus:
    def __init__(
        self,
        abilities: Mapping[str, Ability],
        likeness: Likeness,
        helpers: Callable[[Ability], list[Ability]],
        max_tools: int,
        rng: Random,
    ) -> None:
        self._abilities, self._likeness, self._rng = abilities, likeness, rng
        self._helpers = {name: helpers(ability) for name, ability in abilities.items()}
        self._by_kind: dict[str, list[Ability]] = defaultdict(list)
        for ability in abilities.values():
            for kind in dict.fromkeys(filter(None, [ability.kind, *ability.pointed_kinds])):
                self._by_kind[kind].append(ability)

        self.all: list[Menu] = []
        self.offering: dict[str, list[Menu]] = defaultdict(list)  # a tool, with its helpers
        rounds = 0
        while rounds < _LEAST_ROUNDS or len(self.all) < _LEAST_MENUS:
            size = min(max_tools, len(abilities))
            # Even a small API needs some lists that lack a tool, to teach "I cannot do that".
            if size == len(abilities) and rounds % 2:
                size = max(1, size - rng.randint(1, max(1, size // 3)))
            self._deal(size)
            rounds += 1

    def _deal(self, size: int) -> None:
        everything = self._shuffled(self._abilities.values())
        waiting = {ability.name: ability for ability in everything}
        while waiting:
            first = next(iter(waiting.values()))
            alike = islice(self._likeness.nearest(first.name), 4)
            kin = self._by_kind[first.kind or next(iter(first.pointed_kinds), "")]
            menu = self._menu(
                first,
                size,
                [
                    *self._shuffled(map(self._abilities.__getitem__, alike))[: max(1, size // 4)],
                    *self._shuffled(kin)[: size // 3],
                    *islice(waiting.values(), 2 * size),
                    *self._rng.sample(everything, min(len(everything), 2 * size)),
                ],
            )
            self.all.append(menu)
            for name, ability in menu.items():
                if ability is first or all(a.name in menu for a in self._helpers[name]):
                    self.offering[name].append(menu)
                    waiting.pop(name, None)

    def _menu(self, first: Ability, size: int, candidates: Iterable[Ability]) -> Menu:
        chosen = [first]
        for candidate in (first, *candidates):
            new = [a for a in (candidate, *self._helpers[candidate.name]) if a not in chosen]
            if candidate is not first and len(chosen) + len(new) > size:
                continue
            for ability in new[: size - len(chosen)]:
                if not any(self._likeness.twins(ability, other) for other in chosen):
                    chosen.append(ability)
        return {ability.name: ability for ability in self._shuffled(chosen)}

    def _shuffled(self, abilities: Iterable[Ability]) -> list[Ability]:
        listed = list(abilities)
        self._rng.shuffle(listed)
        return listed
