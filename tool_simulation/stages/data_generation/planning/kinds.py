"""The everyday kinds of task. Each plays out one scene around a tool, or raises `Unfit`."""

from itertools import combinations

from msgspec.structs import replace

from tool_simulation.stages.data_generation.plan import Beat, Move, Value
from tool_simulation.stages.data_generation.planning.abilities import Ability
from tool_simulation.stages.data_generation.planning.cast import Records, Unfit
from tool_simulation.stages.data_generation.planning.goals import Goal
from tool_simulation.stages.data_generation.planning.scene import Scene
from tool_simulation.stages.environments.values import meaning_of
from tool_simulation.stages.environments.values.conventions import shape
from tool_simulation.stages.environments.world.verbs import read_name

_THANKS = 0.3  # of small talk, which otherwise opens the conversation


def single(scene: Scene, tool: Ability, use: int) -> None:
    goal = scene.goal(tool, use, by_name=0)
    if goal.destructive or goal.lookups:
        raise Unfit
    scene.fulfil("request", goal)


def chain(scene: Scene, tool: Ability, use: int) -> None:
    if tool.effect == "create" and scene.rng.random() < (0.4 if tool.pointers else 1):
        _create_and_use(scene, scene.goal(tool, use))
        return
    if not tool.pointers:
        raise Unfit
    kind = tool.kind if tool.kind in tool.pointed_kinds else tool.pointed_kinds[0]
    listed = scene.lookups.listed(kind)
    goal = scene.goal(tool, use, listed and scene.cast.lineage(kind, listed), by_name=1)
    if not goal.lookups:
        raise Unfit
    scene.fulfil("request", goal)


def parallel(scene: Scene, tool: Ability, use: int) -> None:
    others = [a for a in scene.menu.values() if a is not tool and not a.destructive]
    # Two bookings or settings that differ may undo each other, and no world would tell.
    acts = tool.effect == "other" or read_name(tool.tool).sense == "act"
    takes_many = any(tool.schemas.get(name, {}).get("type") == "array" for name in tool.pointers)
    repeatable = tool.schemas and not (acts or takes_many)
    if repeatable and (not others or scene.rng.random() < 0.55):
        partners = [tool] * scene.rng.choice((1, 1, 1, 2))
    else:
        partners = scene.rng.sample(others, min(1, len(others)))
    goals = [scene.goal(tool, use), *map(scene.goal, partners)]
    if not partners or any(goal.destructive for goal in goals):
        raise Unfit
    if any(_interfere(*pair) or _interfere(*pair[::-1]) for pair in combinations(goals, 2)):
        raise Unfit
    scene.fulfil("request", *goals)


def follow_up(scene: Scene, tool: Ability, use: int) -> None:
    openers = [a for a in scene.menu.values() if _can_lead(a, tool)]
    sequels = [a for a in scene.menu.values() if _can_lead(tool, a) and not a.destructive]
    if (openers or sequels) and scene.rng.random() < 0.7:
        if openers and not (sequels and scene.rng.random() < 0.5):
            first, second = scene.goal(scene.rng.choice(openers)), tool
        else:
            first, second = scene.goal(tool, use), scene.rng.choice(sequels)
        (result,) = scene.fulfil("request", first)
        if first.effect == "create" and (made := scene.created(first, result)):
            first.records[first.ability.kind] = made
        scene.fulfil("request", _referring(scene, second, use, first, "back"))
    else:
        goal = scene.goal(tool, use)
        scene.fulfil("request", goal)
        if scene.rng.random() < 0.4 and (sequel := _carrying_over(scene, goal)):
            scene.fulfil("request", sequel)
            return
        if tool.reads and (tool.effect == "list" or not tool.pointers):
            _vary(scene, goal, add=scene.rng.random() < 0.35)
        else:
            _retarget(scene, goal)
        scene.fulfil("again", goal)


def incomplete(scene: Scene, tool: Ability, use: int) -> None:
    goal = scene.goal(tool, use)
    withheld = _withhold(scene, goal)
    scene.talk("request", "missing", goal)
    for name in withheld:
        goal.change(name, source="said")
    scene.fulfil("supply", goal)


def change_of_mind(scene: Scene, tool: Ability, use: int) -> None:
    goal, draw = scene.goal(tool, use), scene.rng.random()
    move: Move = "correct"
    if goal.destructive:
        scene.get_leave("request", [goal])
        if draw < 0.6:
            move = "withdraw"
        else:
            _retarget(scene, goal)
    elif draw < 0.6 and (tool.reads or (tool.effect == "update" and tool.behaviour.sets)):
        scene.fulfil("request", goal)
        # Setting a field again overwrites the first value; adding to it again would not.
        if tool.behaviour.adds or tool.behaviour.subtracts:
            raise Unfit
        _vary(scene, goal)
    else:
        withheld = _withhold(scene, goal)
        scene.talk("request", "missing", goal)
        if draw > 0.9:
            move = "withdraw"
        else:
            _vary(scene, goal)
            for name in withheld:
                goal.change(name, source="said")
    if move == "withdraw":
        scene.talk(move, "dropped", goal)
    else:
        scene.fulfil(move, goal)


def confirm(scene: Scene, tool: Ability, use: int) -> None:
    goal = scene.goal(tool, use, by_name=0.3)
    if not goal.destructive:
        raise Unfit
    scene.fulfil("request", goal)


def no_tool(scene: Scene, tool: Ability, use: int) -> None:
    if tool.name in scene.menu or scene.rng.random() < 0.25:
        scene.close(Beat("stray", "no_tool"), ())
    elif any(scene.likeness.could_serve(offered, tool) for offered in scene.menu.values()):
        raise Unfit
    else:
        scene.talk("request", "no_tool", scene.goal(tool, use))


def small_talk(scene: Scene, tool: Ability, use: int) -> None:
    draw = scene.rng.random()
    if draw < _THANKS:
        scene.fulfil("request", scene.goal(tool, use))
    scene.close(Beat("chat", "chat"), ())
    if draw > 1 - _THANKS:
        scene.fulfil("request", scene.goal(tool, use))


def _create_and_use(scene: Scene, first: Goal) -> None:
    kind = first.ability.kind
    users = [a for a in scene.menu.values() if _can_lead(first.ability, a) and not a.reads]
    # Changing what one has only just described is not something that people ask for.
    users = [
        a for a in users if kind in a.pointed_kinds and not (a.kind == kind and a.behaviour.sets)
    ]
    if not users or first.destructive:
        raise Unfit
    steps = scene.look_up([first])
    made = scene.succeed(first)
    if (record := scene.created(first, made.result)) is None:
        raise Unfit
    first.records[kind] = record
    second = _referring(scene, scene.rng.choice(users), None, first, "new")
    if second.destructive or second.lookups:
        raise Unfit
    then = scene.succeed(second)
    scene.report("request", (first, second), (made, then), [*steps, (made,), (then,)])


def _in_play(tool: Ability) -> list[str]:
    """The kinds of record that a call of `tool` brings up."""
    return [*tool.pointed_kinds, tool.kind] if tool.effect == "create" else tool.pointed_kinds


def _can_lead(first: Ability, second: Ability) -> bool:
    if first is second or first.destructive or (first.effect == second.effect == "read"):
        return False
    return any(kind in second.pointed_kinds for kind in _in_play(first))


def _referring(scene: Scene, tool: Ability, use: int | None, first: Goal, how: str) -> Goal:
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
        elif goal.values[name].value in said:
            goal.change(name, source="earlier")
    if not shared or (how == "new" and not any(_is_new(v) for v in goal.values.values())):
        raise Unfit
    scene.lookups.refer(goal, 0)
    return goal


def _carrying_over(scene: Scene, first: Goal) -> Goal | None:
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


def _withhold(scene: Scene, goal: Goal) -> list[str]:
    """Holds back one or two values that the call cannot do without and that nothing can tell."""
    tool = goal.ability
    innermost = max(goal.named, key=lambda name: scene.lookups.depth(goal, name), default="")
    if tool.behaviour.id in goal.named:
        innermost = tool.behaviour.id
    names = [
        name
        for name in tool.required
        if tool.default(name) is None and name != tool.modes[0]
        if (name == innermost and goal.values[name].ref) or name not in tool.pointers
        if len(tool.choices.get(name, "..")) > 1
        and type(goal.values[name].value) not in (bool, dict)
    ]
    if not names:
        raise Unfit
    withheld = scene.rng.sample(names, min(len(names), scene.rng.choice((1, 1, 1, 2))))
    for name in withheld:
        goal.change(name, source="withheld")
    return withheld


def _vary(scene: Scene, goal: Goal, add: bool = False) -> None:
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


def _retarget(scene: Scene, goal: Goal) -> None:
    """The user wants the same for another record."""
    if len(goal.named) != 1 or goal.effect == "create":
        raise Unfit
    (name,) = goal.named
    old, other = goal.values[name], scene.goal(goal.ability)
    if name not in other.named or not old.ref or other.values[name].value == old.value:
        raise Unfit
    if len(other.named) != 1:
        raise Unfit
    known_as = old.ref.label if old.ref.how == "name" else old.value
    goal.values[name] = replace(other.values[name], replaces=known_as)
    goal.records, goal.named, goal.lookups = other.records, other.named, other.lookups


def _interfere(one: Goal, other: Goal) -> bool:
    """Whether the two are the same call, or `other` could see or undo what `one` does."""
    kind = one.ability.kind
    theirs = [other.call, *(found.call for found in other.lookups)]
    if any(call in theirs for call in (one.call, *(found.call for found in one.lookups))):
        return True
    if (
        one.effect in ("read", "list")
        or kind not in (other.ability.kind, *other.records)
        or not kind
    ):
        return False
    if other.effect == "list":
        return True
    return one.effect != "create" and one.records.get(kind) == other.records.get(kind)
