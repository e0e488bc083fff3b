"""Words for a plan without a model."""

from collections.abc import Iterable
from datetime import date
from functools import cache
from random import Random

from tool_simulation.core.toolset import Tool
from tool_simulation.stages.data_generation.plan import Lines, Plan, Value
from tool_simulation.stages.data_generation.wording.agent import Agent
from tool_simulation.stages.data_generation.wording.details import Detail
from tool_simulation.stages.data_generation.wording.lexicon import split_words, table, tidy
from tool_simulation.stages.data_generation.wording.reader import Reader
from tool_simulation.stages.data_generation.wording.slots import read_slot
from tool_simulation.stages.data_generation.wording.speech import say_value
from tool_simulation.stages.data_generation.wording.user import User, stray_topics
from tool_simulation.stages.data_generation.wording.voice import Voice

_QUOTES = '""\''


class Grammar:
    """Speaks for the user and the agent of one API, from its names, descriptions and types."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        everything = list(tools)
        self._reader = Reader(everything)
        self._stray_topics = stray_topics(everything)

    def word(self, plan: Plan, rng: Random, persona: str = "") -> list[Lines]:
        """The words of each beat. A persona sets the user's register; otherwise it varies."""
        today, held_out = date.fromisoformat(plan.today), plan.split == "test"
        voice = Voice(
            rng, today, held_out, rng.choice(_registers(persona)), quote=rng.choice(_QUOTES)
        )
        small_talk = voice.any_of(list(table("user")["small_talk"]))
        user = User(self._reader, voice, self._stray_topics, small_talk)
        agent = Agent(self._reader, Voice(rng, today, exact=True))
        return [
            Lines(tidy(user.say(beat, not at)), tidy(agent.answer(beat, "" if at else small_talk)))
            for at, beat in enumerate(plan.beats)
        ]


def spoken(value: Value, rng: Random, today: str) -> str:
    """A value as a person might say it. A record is its label or its id, with no noun."""
    voice, slot = Voice(rng, date.fromisoformat(today)), read_slot(value.name, value.schema)
    if value.ref and value.ref.how == "name":
        return value.ref.label
    if value.ref and value.ref.how != "id":
        return Detail(slot, value.value, value.ref).words(voice)
    return say_value(value.value, slot, voice)


@cache
def _registers(persona: str) -> list[str]:
    """The registers that suit a persona, each as often as it should come up."""
    registers, words = table("user")["registers"], set(split_words(persona))
    suited = [name for name in registers if words.intersection(registers[name]["personas"])]
    return suited or [name for name in registers for _ in range(registers[name]["weight"])]
