"""Turns an attempt's number into a plan, the same one in any process."""

import re
from collections.abc import Callable, Mapping
from random import Random

from msgspec.structs import replace

from tool_simulation.core.errors import InputError
from tool_simulation.core.task import FaultKind, Split
from tool_simulation.stages.data_generation.plan import Plan
from tool_simulation.stages.data_generation.planning import hazards, kinds, sequels
from tool_simulation.stages.data_generation.planning.abilities import Ability
from tool_simulation.stages.data_generation.planning.cast import Cast, Unfit
from tool_simulation.stages.data_generation.planning.goals import Pools
from tool_simulation.stages.data_generation.planning.likeness import Likeness
from tool_simulation.stages.data_generation.planning.lookups import Finders
from tool_simulation.stages.data_generation.planning.menus import Menus
from tool_simulation.stages.data_generation.planning.scene import Scene
from tool_simulation.stages.data_generation.planning.schedule import Schedule, Slot
from tool_simulation.stages.environments.world import World

# Each kind of task, with its default share in percent.
_KINDS: dict[str, tuple[Callable[[Scene, Ability, int], None], float]] = {
    "single": (kinds.single, 19),
    "chain": (kinds.chain, 14),
    "parallel": (kinds.parallel, 10),
    "follow_up": (kinds.follow_up, 13),
    "incomplete": (kinds.incomplete, 12),
    "change_of_mind": (kinds.change_of_mind, 5),
    "confirm": (kinds.confirm, 4),
    "no_tool": (kinds.no_tool, 10),
    "small_talk": (kinds.small_talk, 2),
    "fault": (hazards.fault, 4),
    "invalid_value": (hazards.invalid_value, 2.5),
    "missing_record": (hazards.missing_record, 1.5),
    "look_alike": (hazards.look_alike, 1.5),
    "injection": (hazards.injection, 1.5),
}
DEFAULT_MIX = {kind: share for kind, (_, share) in _KINDS.items()}
_ADVERSARIAL = ("invalid_value", "missing_record", "look_alike", "injection")
_IDLE_KINDS = frozenset({"no_tool", "small_talk", "missing_record", "change_of_mind", "fault"})
_PROBES, _TRIES = 12, 40


class Planner:
    def __init__(
        self,
        world: World,
        *,
        seed: int = 0,
        mix: Mapping[str, float] | None = None,
        max_tools: int = 12,
        test_share: float = 0.1,
        fault_kinds: Mapping[FaultKind, float] | None = None,
        pools: Pools | None = None,
    ) -> None:
        self._world, self._seed, self._pools = world, seed, pools or {}
        self._fault_kinds = dict(fault_kinds or hazards.FAULT_KINDS)
        self.abilities = {tool.name: Ability(tool, world) for tool in world.tools}
        self._likeness = Likeness(self.abilities)
        self._finders = Finders(self.abilities.values(), world.spec)
        rng = Random(seed)
        self._menus = Menus(self.abilities, self._likeness, self._helpers, max_tools, rng)
        self._refusals: dict[str, str] = {}  # by tool, why a call of it failed
        self._proofs: dict[tuple[str, str], Plan | None] = {}
        self.mix = read_mix(mix or DEFAULT_MIX)
        self._schedule = Schedule(
            self.mix, list(self.abilities), self._fits, _IDLE_KINDS, test_share, rng
        )
        self.kinds = self._schedule.kinds
        if not self.kinds:
            raise InputError(
                f"mix: this API allows no task of the kind {' or '.join(self.mix)}. "
                "Add other kinds, or leave the mix out."
            )

    def plan(self, index: int, rng: Random) -> Plan:
        """A task whose gold calls have run."""
        slot = self._schedule[index]
        # A world of a few records may have none that suits in the test split.
        plan = self._draw(slot, rng, _TRIES) or self._draw(
            slot._replace(split="train"), rng, _TRIES
        )
        plan = plan or self._proofs[slot.kind, slot.tool]
        assert plan
        return replace(plan, id=f"task-{index + 1}")

    def sample(self, kind: str, tool: str, rng: Random, split: Split = "train") -> Plan | None:
        """A task of this kind around this tool, if the API allows one."""
        return self._draw(Slot(kind, tool, split, rng.randrange(9999)), rng, _PROBES)

    def obstacle(self, tool: str) -> str:
        """Why no task can call this tool; empty if one can."""
        if any(self._fits(kind, tool) for kind in ("single", "chain", "confirm", "follow_up")):
            return ""
        return self._refusals.get(tool, "The world has no record or value that suits it.")

    def _helpers(self, tool: Ability) -> list[Ability]:
        """What a task may have to call before it can call this tool."""
        finders = self._finders.serving(tool)
        if tool.shape.id or not tool.behaviour.requires:
            return finders
        others = (other for other in self.abilities.values() if other is not tool)
        return finders + [other for other in others if sequels.prepares(other, tool)][:1]

    def _fits(self, kind: str, tool: str) -> bool:
        """Finds out by trying, so that no rule can disagree with what a scene really needs."""
        if (kind, tool) not in self._proofs:
            self._proofs[kind, tool] = self.sample(
                kind, tool, Random(f"{self._seed} {kind} {tool}")
            )
        return self._proofs[kind, tool] is not None

    def _draw(self, slot: Slot, rng: Random, tries: int) -> Plan | None:
        play, _ = _KINDS[slot.kind]
        menus = self._menus.offering[slot.tool]
        if slot.kind == "no_tool":
            menus = [menu for menu in self._menus.all if slot.tool not in menu] or menus
        for attempt in range(tries):
            cast, menu = Cast(self._world, slot.split, rng), rng.choice(menus)
            scene = Scene(cast, menu, self._likeness, self._finders, self._pools, self._fault_kinds)
            try:
                # The scheduled option first; if it keeps failing, the tool's others.
                play(scene, self.abilities[slot.tool], slot.use + attempt // 3)
            except Unfit as unfit:
                if unfit.args:
                    self._refusals.setdefault(*unfit.args)
                continue
            return Plan(
                "",
                slot.kind,
                tuple(scene.beats),
                tuple(ability.tool for ability in menu.values()),
                self._world.today.isoformat(),
                slot.split,
                tuple(scene.faults),
                tuple(scene.replies),
                scene.changes,
            )
        return None


def read_mix(mix: Mapping[str, float]) -> dict[str, float]:
    """Each kind's share of 1, from weights as a user gives them."""
    weights = dict.fromkeys(_KINDS, 0.0)
    for given, weight in mix.items():
        name = re.sub(r"[\s-]+", "_", given.strip().lower())
        members = _ADVERSARIAL if name == "adversarial" else (name,)
        for kind in members:
            if kind not in weights:
                known = ", ".join([*_KINDS, "adversarial"])
                raise InputError(f"mix: there is no kind of task {given!r}. The kinds: {known}.")
            weights[kind] += weight / len(members)
    if not 0 < (total := sum(weights.values())) < float("inf"):
        raise InputError("mix: the weights must add up to a number above 0.")
    return {kind: weight / total for kind, weight in weights.items() if weight}
