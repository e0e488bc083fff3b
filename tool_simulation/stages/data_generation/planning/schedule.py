"""Which kind of task, tool and split each attempt gets, so that all come up evenly."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from heapq import heapify, heappop, heapreplace
from random import Random
from typing import NamedTuple

from tool_simulation.core.task import Split


class Slot(NamedTuple):
    kind: str
    tool: str
    split: Split
    use: int  # how many slots this tool has had before


class Schedule:
    """An endless sequence of slots. It depends on nothing but its arguments.

    The next kind is the one furthest behind its share. Its tool is the least used that `fits` it.
    In `idle_kinds` the tool may never succeed, so those slots are counted apart.
    """

    def __init__(
        self,
        mix: Mapping[str, float],
        tools: Sequence[str],
        fits: Callable[[str, str], bool],
        idle_kinds: frozenset[str],
        test_share: float,
        rng: Random,
    ) -> None:
        self._mix, self._fits, self._idle_kinds = mix, fits, idle_kinds
        self._test_share, self._rng = test_share, rng
        self._queues = {kind: [(0, rng.random(), tool) for tool in tools] for kind in mix}
        for queue in self._queues.values():
            heapify(queue)
        self._due = [(rng.random() / mix[kind], kind) for kind in mix if self._least_used(kind, {})]
        heapify(self._due)
        self.kinds = [kind for kind in mix if self._queues[kind]]  # those that some tool fits
        self._uses: Counter[str] = Counter()
        self._idle_uses: Counter[str] = Counter()
        self._slots: list[Slot] = []
        self._owed = dict.fromkeys(mix, 0.0)  # by kind, the test tasks that are due

    def __getitem__(self, index: int) -> Slot:
        while len(self._slots) <= index:
            self._slots.append(self._next())
        return self._slots[index]

    def _next(self) -> Slot:
        due, kind = self._due[0]
        heapreplace(self._due, (due + 1 / self._mix[kind], kind))
        uses = self._idle_uses if kind in self._idle_kinds else self._uses
        tool = self._least_used(kind, uses)
        uses[tool] += 1
        # Kinds come round in a cycle, so every tenth slot alone would miss some of them.
        self._owed[kind] += self._test_share
        owed = round(sum(self._owed.values()), 6)
        tested = self._owed[kind] + owed > self._rng.random() and owed > 0
        self._owed[kind] -= tested
        return Slot(kind, tool, "test" if tested else "train", uses[tool] - 1)

    def _least_used(self, kind: str, uses: Mapping[str, int]) -> str:
        queue = self._queues[kind]
        while queue:
            count, _, tool = queue[0]
            if count < uses.get(tool, 0):
                heapreplace(queue, (uses[tool], self._rng.random(), tool))
            elif self._fits(kind, tool):
                return tool
            else:
                heappop(queue)
        return ""
