"""Goals that build on an earlier one: the same records, or the same wish with one change."""

from msgspec.structs import replace

from tool_simulation.stages.data_generation.plan import Value
from tool_simulation.stages.data_generation.planning.abilities import Ability
from tool_simulation.stages.data_generation.planning.cast import Records, Unfit
from tool_simulation.stages.data_generation.planning.goals import Goal
from tool_simulation.stages.data_generation.planning.scene import Scene
from tool_simulation.stages.environments.values import meaning_of
from tool_simulation.stages.environments.values.conventions import shape


def _in_play(tool: Ability) -> list[str]:
    """The kinds of record that a call of `tool` brings up."""
    return [*tool.pointed_kinds, tool.kind] if tool.effect == "create" else tool.pointed_kinds


def can_lead(first: Ability, second: Ability) -> bool:
    if first is second or first.destructive or (first.effect == second.effect == "read"):
        return False
    return prepares(first, second) or any(kind in second.pointed_kinds for kind in _in_play(first))


def prepares(first: Ability, second: Ability) -> bool:
    """Whether `first` sets, in a one-off record, a field that `second` requires."""
    if not first.kind or first.kind != second.kind or first.shape.id:
        return False
    does, then = first.behaviour, second.behaviour
    needs = {condition.field for condition in then.requires}
    return not needs.isdisjoint([*does.assigns, *does.sets.values()])


def referring(scene: Scene, tool: Ability, use: int | None, first: Goal, how: str) -> Goal:
    """A goal about the records of `first`, which the user does not spell out again."""
    known: Records = {}
    for kind in _in_play(first.ability):
        record = first.records.get(kind)
        made = first.effect == "create" and kind == first.ability.kind
        if record and (made or record in first.named.values()):
            known[kind] = scene.cast.current(kind, record) or {}
    goal = scene.goals.draw(tool, scene.rng.randrange(9999) if use is None else use, known)
    said = [value.value for value in first.values.values()]
    shown = " ".join(result.text for result in scene.results)
    shared = [name for name, record in goal.named.items() if record in known.values()]
    pointed = [name for name in shared if goal.values[name].ref]
    # People point back at the nearest thing, and leave what holds it unsaid.
    nearest = max(pointed, key=lambda n: scene.lookups.depth(goal, n), default=None)
    for name in shared:
        if name == nearest and (ref := goal.values[name].ref):
            if goal.values[name].value not in said and str(goal.values[name].value) not in shown:
                raise Unfit  # the agent has never seen this record's id
            is_new = how == "new" and goal.named[name] == known.get(first.ability.kind)
            goal.change(name, ref=replace(ref, how="new" if is_new else "back"))
        elif goal.values[name].value in said or str(goal.values[name].value) in shown:
            goal.change(name, source="earlier")
    if not (shared or prepares(first.ability, tool)):
        raise Unfit
    if how == "new" and not any(_is_new(v) for v in goal.values.values()):
        raise Unfit
    scene.lookups.refer(goal, 0)
    return goal


def carrying_over(scene: Scene, first: Goal) -> Goal | None:
    """Another tool's goal for the same place or day, which the user does not say again."""
    fits = [
        (other, name)
        for other in scene.menu.values()
        for name in other.required
        if name in first.values and other is not first.ability and not other.pointers
        if meaning_of(name, other.schemas[name], other.name) in ("city", "location", "date")
    ]
    if not fits:
        return None
    other, name = scene.rng.choice(fits)
    goal, value = scene.goal(other), first.values[name].value
    if shape(str(goal.values[name].value)) != shape(str(value)):
        return None
    goal.change(name, value=value, source="earlier")
    return goal


def _is_new(value: Value) -> bool:
    return value.ref is not None and value.ref.how == "new"


def vary(scene: Scene, goal: Goal, add: bool = False) -> None:
    """The user gives another value for one argument, or adds an optional one."""
    tool = goal.ability
    given = [name for name, value in goal.values.items() if value.source == "earlier"]
    unused = [name for name in tool.optional if name not in (*goal.values, *tool.modes[1])]
    names = unused if add else given
    names = [name for name in names if name not in tool.pointers and name != tool.modes[0]]
    if not names:
        raise Unfit
    name = scene.rng.choice(names)
    old = None if add else goal.values[name].value
    if isinstance(old, dict | list):
        raise Unfit  # it would be unclear which parts still stand
    new = scene.goals.another(goal, name, old)
    goal.values[name] = Value(name, new, tool.schemas[name], replaces=old)


def retarget(scene: Scene, goal: Goal) -> None:
    """The user wants the same for another record."""
    if len(goal.named) != 1 or goal.effect == "create":
        raise Unfit
    if goal.effect == "update" and any(
        type(value.value) is str and value.name not in (*goal.named, *goal.ability.choices)
        for value in goal.values.values()
    ):
        raise Unfit  # two records seldom get the same name or address
    (name,) = goal.named
    old, other = goal.values[name], scene.goal(goal.ability)
    if name not in other.named or not old.ref or other.values[name].value == old.value:
        raise Unfit
    if len(other.named) != 1:
        raise Unfit
    known_as = old.ref.label if old.ref.how == "name" else old.value
    goal.values[name] = replace(other.values[name], replaces=known_as)
    goal.records, goal.named, goal.lookups = other.records, other.named, other.lookups
