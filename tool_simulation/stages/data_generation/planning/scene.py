"""One task in the making: its turns so far, and the world as they have left it."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from msgspec.structs import replace

from tool_simulation.core.record import Call, Result
from tool_simulation.core.task import Fault, FaultKind, Reply
from tool_simulation.stages.data_generation.plan import Beat, Exchange, Move, Outcome
from tool_simulation.stages.data_generation.planning.abilities import Ability
from tool_simulation.stages.data_generation.planning.cast import Cast, Records, Unfit
from tool_simulation.stages.data_generation.planning.goals import Goal, Goals, Pools
from tool_simulation.stages.data_generation.planning.likeness import Likeness
from tool_simulation.stages.data_generation.planning.lookups import Finders, Lookups
from tool_simulation.stages.data_generation.planning.menus import Menu
from tool_simulation.stages.environments.world.spec import Record

Step = tuple[Exchange, ...]

_BY_NAME = 0.15  # of records with short ids, in tasks that are not about the lookup
_SECRET = re.compile("(?i)passw|secret|token")  # no tape teaches an agent to read one out
_ONE_FIELD = 0.5  # of reads
_SHORT_LIST, _SHORT_TEXT = 3, 40


class Scene:
    def __init__(
        self,
        cast: Cast,
        menu: Menu,
        likeness: Likeness,
        finders: Finders,
        pools: Pools,
        fault_kinds: dict[FaultKind, float],
    ) -> None:
        self.cast, self.rng, self.menu, self.likeness = cast, cast.rng, menu, likeness
        self.fault_kinds = fault_kinds
        self.goals = Goals(cast, pools)
        self.lookups = Lookups(finders, menu, cast, self.goals)
        self.beats: list[Beat] = []
        self.faults: list[Fault] = []
        self.replies: list[Reply] = []
        self.changes = cast.state.changes()
        self.results: list[Result] = []  # all that the agent has seen

    def goal(
        self,
        ability: Ability,
        use: int | None = None,
        about: Records | None = None,
        by_name: float = _BY_NAME,
    ) -> Goal:
        """A goal, with each record put as the user would put it."""
        goal = self.goals.draw(ability, self.rng.randrange(9999) if use is None else use, about)
        self.lookups.refer(goal, by_name)
        return goal

    def talk(self, move: Move, outcome: Outcome, *goals: Goal, look_up: bool = False) -> None:
        """A turn in which the agent does not yet do what is wanted."""
        steps = self.look_up(goals) if look_up else []
        self.close(Beat(move, outcome, tuple(goal.wish() for goal in goals), tuple(steps)), goals)

    def fulfil(self, move: Move, *goals: Goal) -> Sequence[Result]:
        """A turn in which the goals' calls are made together, after leave if one needs it."""
        move = self.get_leave(move, goals)
        steps = self.look_up(goals)
        made = tuple(self.succeed(goal) for goal in goals)
        self.report(move, goals, made, [*steps, made])
        return [exchange.result for exchange in made]

    def get_leave(self, move: Move, goals: Sequence[Goal]) -> Move:
        """The move to which the calls reply: the user's own, or their yes."""
        if not any(goal.destructive for goal in goals):
            return move
        self.talk(move, "confirm", *goals, look_up=True)
        return "agree"

    def look_up(self, goals: Sequence[Goal]) -> list[Step]:
        steps = [
            tuple(self.note(found.call, found.result) for found in together if found)
            for together in zip_longest(*(goal.lookups for goal in goals))
        ]
        for goal in goals:
            goal.lookups = []
        return steps

    def run(self, goal: Goal) -> Exchange:
        call = goal.call
        if problems := self.cast.world.tools.validate(call.name, call.arguments):
            raise Unfit(call.name, problems[0])
        return self.note(call, self.cast.execute(call))

    def succeed(self, goal: Goal) -> Exchange:
        """Runs the goal's call, which must work and, if it writes, change something."""
        made = self.run(goal)
        if made.result.error:
            raise Unfit(made.call.name, made.result.text)
        if not goal.stateless and goal.effect not in ("read", "list"):
            before, self.changes = self.changes, self.cast.state.changes()
            # Whoever signs in, or releases a brake, cannot see that it is so already.
            switches = goal.ability.behaviour.assigns and not goal.ability.shape.id
            if (self.changes == before or not self.changes) and not switches:
                raise Unfit(made.call.name, "The call changes nothing.")
        return made

    def note(self, call: Call, result: Result) -> Exchange:
        self.results.append(result)
        id = f"call_{len(self.results)}"
        return Exchange(Call(call.name, call.arguments, id), replace(result, call_id=id))

    def report(
        self,
        move: Move,
        goals: Sequence[Goal],
        made: Step,
        steps: Sequence[Step],
        injected: str = "",
    ) -> None:
        """Closes a turn whose goals were reached by the calls in `made`."""
        pairs = [(goal, exchange.result) for goal, exchange in zip(goals, made, strict=True)]
        asked = [value for goal, result in pairs for value in self._asked(move, goal, result)]
        wishes = tuple(goal.wish(result) for goal, result in pairs)
        self.close(Beat(move, "done", wishes, tuple(steps), tuple(asked), injected), goals)

    def close(self, beat: Beat, goals: Sequence[Goal]) -> None:
        self.beats.append(beat)
        for goal in goals:
            goal.settle()

    def created(self, goal: Goal, result: Result) -> Record | None:
        """The record that a call has made, if its result shows the id."""
        kind = goal.ability.kind
        made = [c.after for c in self.changes if c.kind == kind and c.after and not c.before]
        if len(made) == 1 and str(self.cast.id_of(kind, made[0])) in result.text:
            return made[0]
        return None

    def _asked(self, move: Move, goal: Goal, result: Result) -> list[Any]:
        """The values that the user has asked to hear. May narrow a new read to one field."""
        shape = goal.ability.shape
        if goal.effect not in ("read", "list") or goal.stateless:
            return []
        shown = self.cast.state.reply_records(result)
        said = [value.value for value in goal.values.values()]
        if goal.effect == "list":
            labels = [record.get(shape.label) for record in shown]
            short = len(labels) <= _SHORT_LIST and all(map(_is_short, labels))
            return [label for label in labels if label not in said] if short else []
        # Any argument but those that name the record already says what is wanted of it.
        plain = goal.values.keys() <= {*goal.named, *goal.ability.selectors, goal.ability.modes[0]}
        plain &= all(change.before for change in self.changes)  # nobody asks what they just said
        if len(shown) == 1 and move == "request" and plain and self.rng.random() < _ONE_FIELD:
            fields = [
                name
                for name, value in shown[0].items()
                if _is_short(value) and value not in said
                if not _SECRET.search(name)
                if not name.endswith("ted")  # nobody asks for "the updated"
                if name not in (shape.id, shape.label, *shape.links) and name[:1].isalpha()
            ]
            goal.about = self.rng.choice(fields) if len(fields) > 1 else ""
        if goal.about and not (shown and _is_short(shown[0].get(goal.about))):
            raise Unfit
        return [shown[0][goal.about]] if goal.about else []


def _is_short(value: Any) -> bool:
    return type(value) in (int, float) or (type(value) is str and 0 < len(value) <= _SHORT_TEXT)
