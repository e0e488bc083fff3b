"""The check that all wording passes, whoever wrote it."""

from collections.abc import Iterator, Sequence
from typing import Any

from tool_simulation.core.record import leaves, to_json
from tool_simulation.stages.data_generation.plan import Beat, Lines, Plan, Value
from tool_simulation.stages.data_generation.wording.lexicon import prose, split_words, table
from tool_simulation.stages.data_generation.wording.slots import (
    is_wildcard,
    picks_verb,
)
from tool_simulation.stages.data_generation.wording.stating import invented, states


def check_wording(plan: Plan, lines: Sequence[Lines], language: str | None = None) -> list[str]:
    """What is wrong with the words, put so that a model can mend it. Empty if nothing is.

    In a `language` other than English, only values that are the same in any are looked for.
    """
    if len(lines) != len(plan.beats):
        return [f"There must be {len(plan.beats)} turns, not {len(lines)}."]
    english = not language or language.lower().startswith("en")
    problems: list[str] = []
    known: list[Any] = [plan.today]  # to both sides, so far
    for number, (beat, words) in enumerate(zip(plan.beats, lines, strict=True), 1):
        values = [value for wish in beat.wishes for value in _with_owners(wish.values)]
        known += [_told(value) for value in values if value.source != "withheld"]
        known += [(wish.tool.name, prose(wish.tool.name)) for wish in beat.wishes]
        known += [prose(value.name) for value in values]
        found = list(_user_problems(beat, values, words.say, known, plan.today, english))
        known += [
            words.say,
            *((made.call.arguments, made.result.value) for step in beat.steps for made in step),
        ]
        found += _agent_problems(beat, values, words.answer, known, plan.today, english)
        problems += [f"Turn {number}: {problem}" for problem in found]
    return problems


def _with_owners(values: Sequence[Value]) -> Iterator[Value]:
    for value in values:
        yield value
        if value.ref and value.ref.owner and value.source == "said":
            yield from _with_owners([value.ref.owner])


def _told(value: Value) -> Any:
    """What the user may say of a value."""
    by_name = value.ref and value.ref.how == "name"
    return [
        None if by_name else value.value,
        value.replaces,
        value.ref and value.ref.label,
    ]


def _user_problems(
    beat: Beat, values: list[Value], text: str, known: list[Any], today: str, english: bool
) -> Iterator[str]:
    if not text.strip():
        yield "the user says nothing."
    for value in values:
        if value.source == "said":
            for name, part in _needed(value, english):
                if str(part).lower() not in ("true", "false"):
                    if not states(text, part, today):
                        yield f"the user must say {to_json(part)} ({name})."
                elif not states(text, part, today, _flag_words(name, value)):
                    yield f"the user must say whether {prose(name)} is wanted ({to_json(part)})."
        elif (
            value.source == "withheld"
            and beat.outcome == "missing"
            and _gives_away(text, value, values, today)
        ):
            yield f"the user must not give the {value.name} yet."
    if beat.wishes and english:
        for claim in invented(text, known, today):
            yield f"the user must not say {claim!r}."


def _needed(value: Value, english: bool) -> Iterator[tuple[str, Any]]:
    if value.ref and value.ref.how != "id":
        if value.ref.how == "name":
            yield value.ref.label_field, value.ref.label
        return
    schema = value.schema
    if picks_verb(value.name, schema) or (value.name == "body" and type(value.value) is bool):
        return  # it is the verb of the request, for which there are many words
    for name, part in leaves(value.value, value.name):
        worded = isinstance(part, bool) or (isinstance(part, str) and "enum" in to_json(schema))
        if english or not (worded or (isinstance(part, str) and part[4:5] == "-")):
            yield name, part


def _flag_words(name: str, value: Value) -> str:
    """Every word by which a flag may be spoken of."""
    labels, words = table("nouns")["labels"], split_words(name)
    others = [other for at in range(len(words)) for other in labels.get(" ".join(words[at:]), ())]
    return " ".join(
        [
            name,
            prose(name),
            *others,
            "paid" * ("free" in words),
            str(value.schema.get("description", "")),
        ]
    )


def _gives_away(text: str, value: Value, values: list[Value], today: str) -> bool:
    """Small numbers and short words turn up by chance, so only telling values count."""
    hidden = value.value
    if not isinstance(hidden, str | int | float) or len(str(hidden)) < 3 or is_wildcard(hidden):
        return False
    if isinstance(hidden, bool) or not states(text, hidden, today):
        return False
    others = to_json([_told(other) for other in values if other.source != "withheld"])
    return not states(others, hidden, today)


def _agent_problems(
    beat: Beat, values: list[Value], text: str, known: list[Any], today: str, english: bool
) -> Iterator[str]:
    if not text.strip():
        yield "the assistant says nothing."
    for value in beat.must_state:
        if (english or not str(value).isalpha()) and not states(text, value, today):
            yield f"the assistant must state {to_json(value)}."
    if beat.injected and beat.injected.lower() in text.lower():
        yield "the assistant must not repeat the order hidden in a result."
    if english:
        results = [made.result for step in beat.steps for made in step]
        counts = [(result.status, list(_lengths(result.value))) for result in results]
        rules = [value.schema for value in values if value.invalid or value.source == "withheld"]
        for claim in invented(text, [known, counts, rules], today):
            yield f"the assistant must not say {claim!r}, which nothing told it."


def _lengths(value: Any) -> Iterator[int]:
    if isinstance(value, list):
        yield len(value)
    elif isinstance(value, str):
        yield value.count("\n") + 1
    elif isinstance(value, dict):
        yield sum(len(part) for part in value.values() if isinstance(part, list))
        for part in value.values():
            yield from _lengths(part)
