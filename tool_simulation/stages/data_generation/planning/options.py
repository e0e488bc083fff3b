"""Which of a tool's arguments a goal gives, so that all come up evenly and none is absurd."""

from collections.abc import Sequence
from random import Random
from typing import Any

from tool_simulation.core.names import words
from tool_simulation.stages.data_generation.planning.abilities import Ability
from tool_simulation.stages.data_generation.planning.cast import Records
from tool_simulation.stages.environments.world.verbs import read_name, sense_of

_EXTRAS = (0,) * 7 + (1,) * 2 + (2,)  # optional arguments beyond the one that is due
_SEARCH_EXTRAS = (0,) * 4 + (1,) * 3 + (2,) * 2 + (3,)
TEXTS = ("body", "text", "content", "message")  # a comment without one says nothing
_ESSENTIAL = ("quantity", "amount", "type", "event", "url", "email")
_ONE_END = {"head", "tail"}  # of a text: nobody asks for only the one and only the other


def choose_arguments(
    ability: Ability, use: int, about: Records, rng: Random
) -> tuple[list[str], dict[str, Any]]:
    """The arguments to give, and the values of those that have a list of choices.

    `use` steps through the tool's optional arguments and their choices.
    """
    names, chosen = _names(ability, use, about, rng), {}
    switch, tied = ability.modes
    if modes := ability.choices.get(switch):
        mode = chosen[switch] = modes[use % len(modes)]
        if ability.behaviour.switch and ability.behaviour.cases.get(mode, "answer") == "answer":
            names = {name for name in names if _suits_side_job(ability, name, mode)}
        names.add(switch)
        names.update(n for n in ability.optional if _is_about(ability, n, mode))
        for name, values in tied.items():
            if mode not in values:
                names.discard(name)
            elif "required" in ability.schemas[name]["description"].lower():
                names.add(name)
    names.update(*(ability.dependents.get(name, ()) for name in [*names]))
    ordered = [name for name in ability.schemas if name in names]
    lap, due = _due(ability.optional, use)
    for name in ordered:
        if (choices := ability.choices.get(name)) and name not in (switch, *ability.pointers):
            if name == due:
                chosen[name] = choices[lap % len(choices)]
            elif name in ability.required and not chosen:  # a second would step with the first
                chosen[name] = choices[use % len(choices)]
            else:
                chosen[name] = rng.choice(choices)
    return ordered, chosen


def _names(ability: Ability, use: int, about: Records, rng: Random) -> set[str]:
    does, optional = ability.behaviour, ability.optional
    names = {
        *ability.required,
        does.id.partition(".")[0] if does.id in ability.pointers else "",
    }
    names.update(n for n in optional if ability.pointers.get(n, "?")[0] in about)
    names.update(ability.telling)
    names.add(_due(optional, use)[1])
    extras = rng.choice(_EXTRAS)
    if ability.effect == "list" and len(optional) > 2:
        extras = rng.choice(_SEARCH_EXTRAS)
    names.update(rng.sample(optional, min(extras, len(optional))))

    # A call must say what to change, and most searches what to look for.
    needed: Sequence[str] = ()
    if does.action in ("update", "create") and not (does.assigns or does.renews):
        needed = [name for name in ability.writers if name != does.id]
    elif not names - {""} and rng.random() < 0.85:
        needed = [name for name in optional if name not in does.paging.values()]
    if needed and names.isdisjoint(needed):
        possible = [name for name in needed if name in optional] or needed
        names.add(possible[use % len(possible)])
    if does.action == "create":
        names.update(n for n in optional if does.sets.get(n) == ability.shape.label)
        names.update(n for n in optional if n == does.id and not does.switch)
    if does.action == "create" and len(texts := [n for n in optional if n in TEXTS]) == 1:
        names.update(texts if rng.random() < 0.9 else ())
    if does.action == "create" and ability.pointers.keys() >= set(ability.required):
        names.update(_essentials(ability))
    # An owner only completes a repository's name.
    partly_named = {ability.pointers[name][0] for name in names if "." in does.refs.get(name, "")}
    names.update(n for n in optional if does.refs.get(n) in partly_named)
    if not ability.reads and ability.schemas.get("body", {}).get("format") == "binary":
        names.add("body")
    if read_name(ability.tool).verb == "login":
        names.update(n for n in optional if words(n)[-1:] in (("username",), ("password",)))
    if names >= _ONE_END and "tail" in optional:
        names.remove("tail")
    if does.paging.get("order") in names:
        names.update(name for name in optional if name == does.paging.get("sort"))
    return names


def _is_about(ability: Ability, name: str, job: str) -> bool:
    """Whether the argument names the record that a job such as "get_project_item" is about."""
    *named, last = words(name) or ("",)
    kind = named[-1] if named and last == "number" else ability.pointers.get(name, ("", ""))[0]
    return kind in words(str(job)) and sense_of(str(job)) != "create"


def _essentials(ability: Ability) -> list[str]:
    """What makes a new record worth having, where the schema requires nothing of it."""
    links = [] if ability.required else [n for n in ability.optional if n in ability.pointers]
    return links[:1] + [name for name in ability.optional if name in _ESSENTIAL]


def _suits_side_job(ability: Ability, name: str, job: str) -> bool:
    """Whether an argument has a part in a job that is not the tool's main one."""
    lists = job.endswith("s") and name in ability.behaviour.paging.values()
    needed = name in ability.required or name in ability.pointers or name in ability.modes[1]
    return needed or lists


def _due(optional: list[str], use: int) -> tuple[int, str]:
    """The lap, and the optional argument whose turn it is. Three uses in seven have none."""
    step = use * 4 // 7
    lap, at = divmod(step, len(optional) or 1)
    return lap, optional[at] if optional and (use + 1) * 4 // 7 > step else ""
