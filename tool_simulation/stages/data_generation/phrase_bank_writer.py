"""Has a model write one tool's entry in the phrase bank.

The model rewords real requests, and code turns their values into slots: weak models do that far
better than they write slots, and each template has passed the wording check once.
"""

import asyncio
import re
from itertools import chain
from random import Random

from msgspec import Struct

from tool_simulation.core.asking import ask_json
from tool_simulation.core.model_instance import Model
from tool_simulation.core.record import to_json
from tool_simulation.stages.data_generation.phrase_bank import Phrases, slots_of
from tool_simulation.stages.data_generation.plan import Lines, Plan, Value
from tool_simulation.stages.data_generation.planning.abilities import Ability
from tool_simulation.stages.data_generation.planning.planner import Planner
from tool_simulation.stages.data_generation.wording import Grammar, check_wording
from tool_simulation.stages.data_generation.writing import keeps_meaning

_SHAPES = 4  # sets of arguments for each tool, one model call each
_REWORDINGS, _POOL = 8, 12
_POOLED_ARGUMENTS = 3
_DRAWS = ("single", "confirm", "chain", "single", "incomplete") * 8
_FIXED_FORM = ("enum", "format", "pattern", "const")


class _Requests(Struct):
    requests: list[str]


class _Values(Struct):
    values: list[str]


class BankWriter:
    def __init__(self, model: Model, planner: Planner, grammar: Grammar) -> None:
        self._model, self._planner, self._grammar = model, planner, grammar

    async def write(self, name: str) -> Phrases:
        ability = self._planner.abilities[name]
        pooled = _free_texts(ability)[:_POOLED_ARGUMENTS]
        templates, pools = await asyncio.gather(
            asyncio.gather(*(self._templates(*example) for example in self._examples(name))),
            asyncio.gather(*(self._pool(ability, argument) for argument in pooled)),
        )
        return Phrases(
            list(dict.fromkeys(chain(*templates))),
            {argument: pool for argument, pool in zip(pooled, pools, strict=True) if pool},
        )

    async def _templates(
        self, plan: Plan, draft: list[Lines], slots: dict[str, Value]
    ) -> list[str]:
        beat, tool = plan.beats[0], plan.beats[0].wishes[0].tool
        prompt = (
            f"A user wants an assistant to do this: {to_json(tool.description)}\n"
            f"The user wrote: {to_json(draft[0].say)}\n\n"
            f"Write {_REWORDINGS} other ways in which a user could ask for just the same: "
            "short and long, casual and formal, questions and orders. Add no detail. "
            + (f"Each must contain {to_json(list(map(_text, slots.values())))}. " * bool(slots))
            + 'Send only JSON: {"requests": ["...", "..."]}'
        )
        written = await ask_json(self._model, prompt, _Requests, tool.name, repairs=0)
        return [
            template
            for say in map(str.strip, written.requests if written else ())
            if keeps_meaning(beat, draft[0], say)
            if not check_wording(plan, [Lines(say, draft[0].answer), *draft[1:]])
            if (template := _template(say, slots))
        ]

    def _examples(self, name: str) -> list[tuple[Plan, list[Lines], dict[str, Value]]]:
        """A worded request for each of the commonest sets of arguments."""
        rng = Random(name)
        found: dict[frozenset[str], list[tuple[Plan, list[Lines], dict[str, Value]]]] = {}
        for kind in _DRAWS:
            plan = self._planner.sample(kind, name, rng)
            slots = slots_of(plan.beats[0]) if plan else None
            if plan and slots is not None and plan.beats[0].wishes[0].tool.name == name:
                example = (plan, self._grammar.word(plan, rng), slots)
                found.setdefault(frozenset(slots), []).append(example)
        return [alike[0] for alike in sorted(found.values(), key=len, reverse=True)[:_SHAPES]]

    async def _pool(self, ability: Ability, name: str) -> list[str]:
        tool, example = ability.tool, ability.make((name,), Random(name)).get(name)
        prompt = (
            f"A tool does this: {to_json(tool.description)}\nIts argument {to_json(name)} is: "
            f"{to_json(ability.schemas[name].get('description', name))}\n\n"
            f"Write {_POOL} varied, realistic values that a user could give for it, "
            f'such as {to_json(example)}. Send only JSON: {{"values": ["...", "..."]}}'
        )
        written = await ask_json(self._model, prompt, _Values, tool.name, repairs=0)
        return [
            value
            for value in dict.fromkeys(map(str.strip, written.values if written else ()))
            if value.strip(".") and ability.accepts(name, value)
            if len(value) <= 3 * len(str(example)) + 20
        ]


def _free_texts(ability: Ability) -> list[str]:
    """The arguments for which any believable text will do."""
    found = {} if ability.behaviour.catalogue else ability.selectors
    return [
        name
        for name in (*ability.required, *ability.optional)
        if ability.schemas[name].get("type") == "string"
        if not any(keyword in ability.schemas[name] for keyword in _FIXED_FORM)
        if name not in ability.pointers and name not in found and name not in ability.choices
        if not re.search(r"\d", str(ability.make((name,), Random(0)).get(name)))
    ]


def _text(value: Value) -> str:
    return value.ref.label if value.ref and value.ref.how == "name" else str(value.value)


def _template(say: str, slots: dict[str, Value]) -> str:
    """The request with a slot for each value; empty unless each stands in it exactly once."""
    if "{" in say or "}" in say:
        return ""
    for slot, value in sorted(slots.items(), key=lambda item: -len(_text(item[1]))):
        # A slot is filled with its own quotes and currency sign.
        pattern = (
            rf"(?<![\w{{])(['\"]?)\$?{re.escape(_text(value))}\1(?: dollars| bucks)?(?![\w}}])"
        )
        parts = re.split(pattern, say, flags=re.IGNORECASE)
        if len(parts) != 3:
            return ""
        say = f"{parts[0]}{{{slot}}}{parts[2]}"
    return say
