"""Whether what an agent did and said rests on what it looked up, by whichever route."""

from collections.abc import Iterable, Sequence
from typing import Any

from tool_simulation.core.episode import Episode
from tool_simulation.core.names import singular
from tool_simulation.core.record import Call, leaves
from tool_simulation.core.task import Task
from tool_simulation.core.toolset import Toolset
from tool_simulation.stages.environments.world.verbs import read_name
from tool_simulation.stages.evaluation.matching import differences
from tool_simulation.stages.evaluation.transcript import Exchange, Played, unstated

_SMALL = 20  # a count up to this may be in any result by chance


def stands_in(lookup: Exchange, expected: Call, now: Played, task: Task, tools: Toolset) -> bool:
    """Whether another lookup shows what `expected` would, and the answer was drawn from that."""
    call, shown, facts = lookup.call, lookup.result.value, now.turn.must_state
    if contradicts(call, expected, tools):
        return False
    found = [fact for fact in facts if not absent([fact], shown)]
    proven = any(type(fact) is not int or fact > _SMALL for fact in found)
    required = tools[expected.name].parameters.get("required", ())
    keys = [value for name, value in expected.arguments.items() if name in required or not proven]
    if absent(keys, [call.arguments, shown]):
        return False
    if call.name != expected.name and not (proven or _same_record(call, expected, tools)):
        return False
    if expected.arguments.keys() - required <= call.arguments.keys():
        return True
    # A filter was left out, so the answer has to show that the agent did the filtering itself.
    fields = {name for name, leaf in leaves(shown) if leaf in found}
    others = [leaf for name, leaf in leaves(shown) if name in fields and leaf not in found]
    return bool(facts) and (not proven or unstated(others, now.said, task) == others)


def _same_record(given: Call, expected: Call, tools: Toolset) -> bool:
    """Whether `expected` reads one record, of the kind that `given` is about."""
    other, wanted = (read_name(tools[call.name]) for call in (given, expected))
    about = tuple(map(singular, other.things[-1:]))
    return wanted.sense == "read" and bool(about) and wanted.things[-1:] == about


def contradicts(given: Call, expected: Call, tools: Toolset) -> bool:
    """Whether `given` asks the same tool for something else. A wider search does not."""
    if given.name != expected.name:
        return False
    for _, wanted, got in differences(expected, given, tools):
        if isinstance(wanted, str) and isinstance(got, str):
            shorter, longer = sorted(
                (set(wanted.lower().split()), set(got.lower().split())), key=len
            )
            if not shorter <= longer:
                return True
        elif wanted is not None and got is not None:
            return True
    return False


def absent(values: Iterable[Any], data: Any) -> list[Any]:
    """The plain values among `values` that are nowhere in `data`, not even inside a text."""
    held = {str(leaf).casefold().removesuffix(".0") for _, leaf in leaves(data)}
    return [
        leaf
        for _, leaf in leaves(list(values))
        if (text := str(leaf).casefold().removesuffix(".0")) not in held
        and not (
            isinstance(leaf, str) and not text.isdigit() and any(text in each for each in held)
        )
    ]


def unfounded(values: Iterable[Any], episode: Episode, before: int) -> list[Any]:
    """The values that neither a result nor the user had given before the message at `before`."""
    earlier = episode.messages[:before]
    results = [each.result.value for each in earlier if each.result and not each.result.error]
    told = (each.text for each in earlier if each.role in ("system", "user"))
    unseen = [value for value in absent(values, results) if not isinstance(value, bool)]
    return unstated(unseen, told, episode.task)


def could_be_counted(value: Any, lookups: Sequence[Exchange]) -> bool:
    return type(value) is int and any(_longest_list(each.result.value) >= value for each in lookups)


def _longest_list(value: Any) -> int:
    if isinstance(value, list):
        return len(value)
    return max(map(_longest_list, value.values()), default=-1) if isinstance(value, dict) else -1
