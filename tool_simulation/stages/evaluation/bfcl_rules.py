"""The Berkeley Function Calling Leaderboard's rules for one reply, so that figures compare."""

import sys
from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

from tool_simulation.core.episode import Problem
from tool_simulation.core.record import Call, Message, to_json
from tool_simulation.stages.evaluation.matching import Difference
from tool_simulation.stages.validation.checks import holds_a_call

NOTE = "bfcl"  # in a task's notes: its Key
OMITTED = ""  # among the allowed values: the argument may be left out
TYPES: dict[str, type] = {
    "any": str,
    "array": list,
    "boolean": bool,
    "dict": dict,
    "float": float,
    "integer": int,
    "string": str,
    "tuple": list,
}
_FOLDING = str.maketrans("'", '"', " ,./-_*^")


class Argument(Struct, frozen=True, omit_defaults=True):
    """What one argument of an expected call may be."""

    allowed: list[Any]
    type: str = ""  # a key of TYPES; empty if the tool does not declare the argument
    item_type: str = ""
    required: bool = False

    @property
    def may_be_left_out(self) -> bool:
        return not self.required and OMITTED in self.allowed

    def accepts(self, value: Any) -> bool:
        if not self.type:
            return False
        declared, listed = TYPES[self.type], _type_of(self.allowed)
        if declared is float and type(value) is int and abs(value) <= sys.float_info.max:
            value = float(value)
        if type(value) not in (declared, listed):
            return False
        if type(value) is list and self.item_type and not self._items_are_typed(value):
            return False
        if listed not in (None, declared):  # the answer names a variable, which is compared as is
            return value in self.allowed
        return any(self._is(value, option) for option in self.allowed)

    def _items_are_typed(self, items: list[Any]) -> bool:
        return any(
            not isinstance(option, list)
            or all(type(item) in (TYPES[self.item_type], _type_of(option)) for item in items)
            for option in self.allowed
        )

    def _is(self, value: Any, option: Any) -> bool:
        if isinstance(value, dict):
            return _fits(value, option)
        if not isinstance(value, list):
            return bool(_folded(value) == _folded(option))
        if not isinstance(option, list | str) or len(value) != len(option):
            return False
        if self.item_type == "dict":
            return all(map(_fits, value, option))
        return list(map(_folded, value)) == list(map(_folded, option))


class Answer(Struct, frozen=True):
    """One expected call."""

    name: str
    arguments: dict[str, Argument]

    def differences(self, call: Call) -> list[Difference]:
        found = [
            Difference(name, _example(argument.allowed), None)
            for name, argument in self.arguments.items()
            if name not in call.arguments and not argument.may_be_left_out
        ]
        for name, value in call.arguments.items():
            argument = self.arguments.get(name, Argument([]))
            if not argument.accepts(value):
                given = to_json(value) if value is None else value
                found.append(Difference(name, _example(argument.allowed), given))
        return found

    def call(self) -> Call:
        """A call that passes, if any can, and says as little as it may."""
        arguments = {}
        for name, argument in self.arguments.items():
            if not argument.may_be_left_out:
                options: list[Any] = [
                    *(_example([option]) for option in argument.allowed),
                    OMITTED,
                    [],
                ]
                arguments[name] = next(filter(argument.accepts, options), options[0])
        return Call(self.name, arguments)


class Key(Struct, frozen=True):
    """What a question expects: these calls in any order, no call, or any call."""

    expects: Literal["calls", "none", "any"]
    answers: list[Answer] = []

    def problem(self, said: Message, at: int) -> Problem | None:
        calls = said.calls
        broken = next((call.problem for call in calls if call.problem), "")
        if broken or (not calls and holds_a_call(said.text)):
            return Problem("malformed_call", broken or "The call cannot be read.", at)
        if self.expects == "none":
            reason = f"{calls[0].name} was called where no call fits." if calls else ""
            return Problem("needless_call", reason, at) if calls else None
        if not calls:
            return Problem("gave_up", "No tool was called.", at)
        missing, extra = self.pair_off(calls)
        if missing:
            return _why_missing(missing[0], extra, at)
        if extra and self.expects == "calls":
            return Problem("needless_call", f"{extra[0].name} is one call too many.", at)
        return None

    def pair_off(self, calls: Sequence[Call]) -> tuple[list[Answer], list[Call]]:
        """The answers and the calls that are left when each answer has taken its first match."""
        missing, extra = [], list(calls)
        for answer in self.answers:
            for number, call in enumerate(extra):
                if call.name == answer.name and not (call.problem or answer.differences(call)):
                    del extra[number]
                    break
            else:
                missing.append(answer)
        return missing, extra


def _why_missing(answer: Answer, extra: Sequence[Call], at: int) -> Problem:
    if near := [answer.differences(call) for call in extra if call.name == answer.name]:
        first = min(near, key=len)[0]
        return Problem(first.kind, f"{answer.name} {first}.", at)
    if extra:
        return Problem("wrong_tool", f"{extra[0].name} was called in place of {answer.name}.", at)
    return Problem("gave_up", f"A call of {answer.name} is missing.", at)


def _type_of(allowed: Sequence[Any]) -> type | None:
    return next((type(option) for option in allowed if option != OMITTED), None)


def _folded(value: Any) -> Any:
    return value.translate(_FOLDING).lower() if isinstance(value, str) else value


def _fits(value: Any, option: Any) -> bool:
    """Whether an object has allowed values only. `option` lists them for each key."""
    if not (isinstance(value, dict) and isinstance(option, dict)):
        return False
    lists = _choices(option)
    return all(OMITTED in lists[key] for key in lists.keys() - value.keys()) and all(
        _folded(part) in map(_folded, lists.get(key, ())) for key, part in value.items()
    )


def _choices(option: dict[str, Any]) -> dict[str, list[Any]]:
    return {key: each if isinstance(each, list) else [each] for key, each in option.items()}


def _example(allowed: Sequence[Any]) -> Any:
    """The first allowed value, with one choice made for each key of its objects."""

    def chosen(option: Any) -> Any:
        if not isinstance(option, dict):
            return option
        choices = _choices(option).items()
        return {key: each[0] for key, each in choices if each and OMITTED not in each}

    option = next((option for option in allowed if option != OMITTED), None)
    return list(map(chosen, option)) if isinstance(option, list) else chosen(option)
