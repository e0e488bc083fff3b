"""The everyday kinds of task. Each plays out one scene around a tool, or raises `Unfit`."""

from itertools import combinations

from tool_simulation.stages.data_generation.plan import Beat, Move
from tool_simulation.stages.data_generation.planning import sequels
from tool_simulation.stages.data_generation.planning.abilities import Ability
from tool_simulation.stages.data_generation.planning.cast import Unfit
from tool_simulation.stages.data_generation.planning.goals import Goal
from tool_simulation.stages.data_generation.planning.scene import Scene
from tool_simulation.stages.environments.values import choices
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
    # Signing in or out changes what any other call would get.
    signs = any(read_name(goal.ability.tool).verb in ("login", "logout") for goal in goals)
    if not partners or signs or any(goal.destructive for goal in goals):
        raise Unfit
    if any(_interfere(*pair) or _interfere(*pair[::-1]) for pair in combinations(goals, 2)):
        raise Unfit
    scene.fulfil("request", *goals)


def follow_up(scene: Scene, tool: Ability, use: int) -> None:
    openers = [a for a in scene.menu.values() if sequels.can_lead(a, tool)]
    closers = [a for a in scene.menu.values() if sequels.can_lead(tool, a) and not a.destructive]
    if (openers or closers) and scene.rng.random() < 0.7:
        if openers and not (closers and scene.rng.random() < 0.5):
            first, second = scene.goal(scene.rng.choice(openers)), tool
        else:
            first, second = scene.goal(tool, use), scene.rng.choice(closers)
        (result,) = scene.fulfil("request", first)
        if first.effect == "create" and (made := scene.created(first, result)):
            first.records[first.ability.kind] = made
        scene.fulfil("request", sequels.referring(scene, second, use, first, "back"))
    else:
        goal = scene.goal(tool, use)
        scene.fulfil("request", goal)
        if scene.rng.random() < 0.4 and (sequel := sequels.carrying_over(scene, goal)):
            scene.fulfil("request", sequel)
            return
        if tool.reads and (tool.effect == "list" or not tool.pointers):
            sequels.vary(scene, goal, add=scene.rng.random() < 0.35)
        else:
            sequels.retarget(scene, goal)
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
            sequels.retarget(scene, goal)
    elif draw < 0.6 and (tool.reads or (tool.effect == "update" and tool.behaviour.sets)):
        scene.fulfil("request", goal)
        # Setting a field again overwrites the first value; adding to it again would not.
        if tool.behaviour.adds or tool.behaviour.subtracts:
            raise Unfit
        sequels.vary(scene, goal)
    else:
        withheld = _withhold(scene, goal)
        scene.talk("request", "missing", goal)
        if draw > 0.9:
            move = "withdraw"
        else:
            sequels.vary(scene, goal)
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
    users = [a for a in scene.menu.values() if sequels.can_lead(first.ability, a) and not a.reads]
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
    second = sequels.referring(scene, scene.rng.choice(users), None, first, "new")
    if second.destructive or second.lookups:
        raise Unfit
    then = scene.succeed(second)
    scene.report("request", (first, second), (made, then), [*steps, (made,), (then,)])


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
        if not choices(tool.schemas[name].get("items", {}))  # "the doors" are all of them
    ]
    lists_all = (a for a in scene.menu.values() if a.effect == "list" and not a.required)
    if not names or (tool.effect == "list" and any(a.kind == tool.kind for a in lists_all)):
        raise Unfit  # or the request would be whole, for the other tool
    withheld = scene.rng.sample(names, min(len(names), scene.rng.choice((1, 1, 1, 2))))
    for name in withheld:
        goal.change(name, source="withheld")
    return withheld


def _gist(goal: Goal) -> list[str]:
    """Its values, with "Dayton, OH" as "Dayton"."""
    return [
        value.partition(", ")[0] if isinstance(value, str) else repr(value)
        for value in goal.call.arguments.values()
    ]


def _interfere(one: Goal, other: Goal) -> bool:
    """Whether the two are the same call, or `other` could see or undo what `one` does."""
    kind = one.ability.kind
    theirs = [other.call, *(found.call for found in other.lookups)]
    if any(call in theirs for call in (one.call, *(found.call for found in one.lookups))):
        return True
    if one.ability is other.ability and _gist(one) == _gist(other):
        return True
    if one.effect == "list" and not one.ability.schemas and kind in other.records:
        return True  # the list looks whole, and would lack the other's record
    if (
        one.effect in ("read", "list")
        or kind not in (other.ability.kind, *other.records)
        or not kind
    ):
        return False
    if other.effect == "list":
        return True
    return one.effect != "create" and one.records.get(kind) == other.records.get(kind)
