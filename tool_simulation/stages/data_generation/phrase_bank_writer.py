"""Has a model write one tool's entry in the phrase bank.

The model rewords real requests, a line each, and code turns their values into slots. Weak models
do that far better than they write slots or JSON, and each template has passed the check once.
"""

import asyncio
import re
from itertools import chain
from random import Random

from tool_simulation.core.model_instance import Model, Request
from tool_simulation.core.record import Message, split_reasoning, to_json
from tool_simulation.stages.data_generation.meaning import keeps_meaning
from tool_simulation.stages.data_generation.phrase_bank import SLOT, Phrases, slots_of
from tool_simulation.stages.data_generation.plan import Lines, Plan, Value
from tool_simulation.stages.data_generation.planning.abilities import Ability
from tool_simulation.stages.data_generation.planning.planner import Planner
from tool_simulation.stages.data_generation.wording import Grammar, check_wording, spoken
from tool_simulation.stages.environments.values.conventions import shape

_SHAPES = 6  # sets of arguments for each tool, one model call each
_POOLED_ARGUMENTS = 3
_SAMPLES = 40  # enough draws to show the forms that a value takes
_DRAWS = ("single", "confirm", "single", "chain", "single", "incomplete") * 8
_FIXED_FORM = ("enum", "format", "pattern", "const")
_LIST_MARK = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s*")

_REWORD = (
    "Write 6 other ways to say this message to an assistant, one on each line. Keep every name, "
    "place, number and date, and add no detail.\n\nMessage: {}"
)
_REWORDED = (
    "Please order 3 crates of lemons for Harbor Deli.",
    "Harbor Deli needs 3 crates of lemons. Can you put the order in?\n"
    "I'd like 3 crates of lemons ordered for Harbor Deli, thanks.\n"
    "lemons, 3 crates, order them for Harbor Deli\n"
    "Would you mind placing an order for Harbor Deli? It's lemons, 3 crates of them.\n"
    "We're running low over at Harbor Deli, so go ahead and order 3 crates of lemons.\n"
    "Order for Harbor Deli: 3 crates of lemons.",
)
_LIST = "List 12 varied, realistic values, one on each line, for this field.\n\nField: {}"
_LISTED = (
    'street: The name of the street. For example "Elm Road".',
    "Baker Street\nAvenida Paulista\nOld Mill Lane\nKingsway\nRue Cler\nSunset Boulevard\n"
    "Canal Walk\nNorth Parade\nFifth Avenue\nVia Roma\nQueen's Crescent\nHigh Street",
)


class BankWriter:
    def __init__(self, model: Model, planner: Planner, grammar: Grammar) -> None:
        self._model, self._planner, self._grammar = model, planner, grammar

    async def write(self, name: str) -> Phrases:
        ability = self._planner.abilities[name]
        pooled = _free_texts(ability)[:_POOLED_ARGUMENTS]
        templates, pools = await asyncio.gather(
            asyncio.gather(*map(self._templates, self._examples(name))),
            asyncio.gather(*(self._pool(ability, argument) for argument in pooled)),
        )
        return Phrases(
            list(dict.fromkeys(chain(*templates))),
            {argument: pool for argument, pool in zip(pooled, pools, strict=True) if pool},
        )

    def _examples(self, name: str) -> list[Plan]:
        """A task for each of the commonest sets of arguments."""
        rng = Random(name)
        found: dict[frozenset[str], list[Plan]] = {}
        for kind in _DRAWS:
            plan = self._planner.sample(kind, name, rng)
            slots = slots_of(plan.beats[0]) if plan else None
            if plan and slots is not None and plan.beats[0].wishes[0].tool.name == name:
                found.setdefault(frozenset(slots), []).append(plan)
        return [alike[0] for alike in sorted(found.values(), key=len, reverse=True)[:_SHAPES]]

    async def _templates(self, plan: Plan) -> list[str]:
        beat, rng = plan.beats[0], Random(plan.kind)
        first, *rest = self._grammar.word(plan, rng, persona="plain")
        forms = {
            slot: _forms(value, plan.today, rng) for slot, value in (slots_of(beat) or {}).items()
        }
        return [
            template
            for say in await self._lines(_REWORD, _REWORDED, first.say)
            if keeps_meaning(plan, beat, first, say)
            if not check_wording(plan, [Lines(say, first.answer), *rest])
            if (template := _template(say, forms))
        ]

    async def _pool(self, ability: Ability, name: str) -> list[str]:
        """The model's values that look like the world's own: a name is no URL, nor a sentence."""
        rng = Random(name)
        own = [str(ability.make((name,), rng).get(name)) for _ in range(_SAMPLES)]
        shapes, longest = set(map(shape, own)), 2 * max(map(len, own))
        about = ability.schemas[name].get("description") or ability.tool.description
        field = f"{name}: {about} For example {to_json(own[0])}."
        return [
            value
            for value in await self._lines(_LIST, _LISTED, field)
            if shape(value) in shapes and len(value) <= longest and ability.accepts(name, value)
        ]

    async def _lines(self, prompt: str, example: tuple[str, str], subject: str) -> list[str]:
        messages = (
            Message("user", prompt.format(example[0])),
            Message("assistant", example[1]),
            Message("user", prompt.format(subject)),
        )
        said = await self._model.reply(Request(messages))
        lines = split_reasoning(said.text)[1].splitlines()
        whole = lines[:-1] if said.cut_off else lines
        bare = (re.sub(r'^"([^"]*)"$', r"\1", _LIST_MARK.sub("", line).strip()) for line in whole)
        return [line for line in dict.fromkeys(bare) if line and not line.endswith(":")]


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


def _forms(value: Value, today: str, rng: Random) -> list[str]:
    """The ways to say a value, longest first."""
    said = {spoken(value, rng, today).strip("'\"") for _ in range(_SAMPLES)}
    return sorted(said, key=lambda form: (-len(form), form))


def _template(say: str, forms: dict[str, list[str]]) -> str:
    """The request with a slot for each value; empty unless each stands in it exactly once."""
    if "{" in say or "}" in say:
        return ""
    for slot in sorted(forms, key=lambda slot: -len(forms[slot][0])):
        # A slot is filled with its own quotes.
        pattern = rf"(?<![\w{{])(['\"]?)(?:{'|'.join(map(re.escape, forms[slot]))})\1(?![\w}}])"
        parts = re.split(pattern, say, flags=re.IGNORECASE)
        if len(parts) != 3:
            return ""
        say = f"{parts[0]}{{{slot}}}{parts[2]}"
    rest = SLOT.sub("", say)
    return say if len(rest.split()) > 1 and not re.search(r"\d", rest) else ""
