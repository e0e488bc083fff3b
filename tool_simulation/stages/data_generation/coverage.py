"""What a run's tapes cover, and how varied they are."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from tool_simulation.core.episode import Episode
from tool_simulation.stages.data_generation.planning.abilities import Ability
from tool_simulation.stages.data_generation.planning.masking import real_call
from tool_simulation.stages.validation.duplicates import user_words

_VARIETY_SAMPLE = 1000  # tapes: any set of texts repeats more as it grows, so runs compare on this
_OPENING_WORDS = 3


class Coverage:
    def __init__(self, abilities: Iterable[Ability]) -> None:
        self._abilities = {ability.name: ability for ability in abilities}
        self._calls: Counter[str] = Counter()
        self._arguments: set[tuple[str, str]] = set()
        self._choices: set[tuple[str, str, str]] = set()
        self._kinds: Counter[str] = Counter()
        self._several_calls = 0
        self._texts: list[list[str]] = []

    def add(self, tape: Episode) -> None:
        self._kinds[tape.task.kind] += 1
        calls = tape.calls
        self._several_calls += len(calls) > 1
        failed = {m.result.call_id for m in tape.messages if m.result and m.result.error}
        for made in (call for call in calls if call.id not in failed):
            call = real_call(made, tape.task)
            self._calls[call.name] += 1
            choices = self._abilities[call.name].choices
            for name, value in call.arguments.items():
                self._arguments.add((call.name, name))
                if name in choices:
                    self._choices.add((call.name, name, str(value)))
        if len(self._texts) < _VARIETY_SAMPLE:
            self._texts.append(user_words(tape))

    def summary(self) -> dict[str, Any]:
        abilities = self._abilities.values()
        optional = {(a.name, name) for a in abilities for name in a.optional}
        choices = {
            (a.name, name, str(value))
            for a in abilities
            for name in (*a.required, *a.optional)
            for value in a.choices.get(name, ())
            if "enum" in a.schemas[name]
        }
        triples = [
            t for words in self._texts for t in zip(words, words[1:], words[2:], strict=False)
        ]
        openings = {tuple(words[:_OPENING_WORDS]) for words in self._texts}
        return {
            "coverage": {
                "tools": _share(len(self._calls), len(abilities)),
                "optional_arguments": _share(len(optional & self._arguments), len(optional)),
                "enum_values": _share(len(choices & self._choices), len(choices)),
                "calls": {name: self._calls[name] for name in self._abilities},
                "uncovered": [name for name in self._abilities if not self._calls[name]],
            },
            "mix": dict(self._kinds.most_common()),
            "several_calls": _share(self._several_calls, self._kinds.total()),
            "variety": {
                "distinct_trigrams": _share(len(set(triples)), len(triples)),
                "distinct_openings": _share(len(openings), len(self._texts)),
                "vocabulary": len({word for words in self._texts for word in words}),
            },
        }


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 3) if whole else None
