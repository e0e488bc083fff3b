"""Text that matches a regular expression."""

import re
import string
from collections.abc import Callable
from importlib import import_module
from random import Random
from typing import Any

Text = Callable[[Random], str]
_READABLE = string.ascii_letters + string.digits
_CATEGORIES = {"DIGIT": string.digits, "WORD": _READABLE + "_", "SPACE": " "}


def matching(pattern: str, at_least: int = 0) -> Text:
    """Open-ended repeats grow towards `at_least` characters. Look-arounds are not honoured."""
    return _sequence(import_module("re._parser").parse(pattern), max(at_least, 4))


def compiled(pattern: str) -> re.Pattern[str] | None:
    """JSON Schema's pattern in Python's dialect, or None if it has no meaning there."""
    for name, members in (("Lu", "A-Z"), ("Ll", "a-z"), ("L", "A-Za-z"), ("N", "0-9")):
        pattern = re.sub(rf"(\[[^\]]*)\\p\{{{name}\}}", rf"\g<1>{members}", pattern)
        pattern = pattern.replace(rf"\p{{{name}}}", f"[{members}]")
    try:
        return re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", pattern), re.ASCII)
    except (re.error, OverflowError):
        return None


def _sequence(nodes: Any, length: int) -> Text:
    parts = [_node(str(operator), operand, length) for operator, operand in nodes]
    return lambda rng: "".join([part(rng) for part in parts])


def _node(operator: str, operand: Any, length: int) -> Text:
    if operator == "SUBPATTERN":
        return _sequence(operand[-1], length)
    if operator == "BRANCH":
        branches = [_sequence(branch, length) for branch in operand[1]]
        return lambda rng: rng.choice(branches)(rng)
    if operator.endswith("_REPEAT"):
        fewest, most, nodes = operand
        one_character = len(nodes) == 1 and str(nodes[0][0]) in ("IN", "ANY", "NOT_LITERAL")
        usual = length if one_character else 0
        inner, fewest = _sequence(nodes, length), min(max(fewest, min(usual, most)), 1_000)
        most = min(most, fewest + (4 if one_character else 1))
        return lambda rng: "".join([inner(rng) for _ in range(rng.randint(fewest, most))])
    characters = _characters(operator, operand)
    # Of a wide class, people mostly type letters and digits.
    choices = [each for each in characters if each in _READABLE] or list(characters) or [""]
    return lambda rng: rng.choice(choices)


def _characters(operator: str, operand: Any) -> str:
    if operator == "LITERAL":
        return chr(operand)
    if operator == "RANGE":
        return "".join(map(chr, range(operand[0], min(operand[1], operand[0] + 94) + 1)))
    if operator == "CATEGORY":
        members = _CATEGORIES.get(str(operand).rpartition("_")[2], "")
        return _without(members) if "NOT" in str(operand) else members
    if operator == "IN":
        members = "".join(_characters(str(inner), value) for inner, value in operand)
        return _without(members) if str(operand[0][0]) == "NEGATE" else members
    if operator == "NOT_LITERAL":
        return _without(chr(operand))
    return string.ascii_lowercase if operator == "ANY" else ""


def _without(members: str) -> str:
    return "".join(each for each in _READABLE + "-_. " if each not in members)
