"""The gold agent's turns. It says only what the user, the tools or their results told it."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from tool_simulation.core.record import Result
from tool_simulation.stages.data_generation.plan import Beat, Value, Wish
from tool_simulation.stages.data_generation.wording.clauses import Clause, Reader
from tool_simulation.stages.data_generation.wording.details import Detail
from tool_simulation.stages.data_generation.wording.lexicon import (
    capital,
    is_mass,
    is_plural,
    listed,
    participle,
    plural,
    prose,
    singular,
    table,
)
from tool_simulation.stages.data_generation.wording.slots import (
    Slot,
    read_slot,
)
from tool_simulation.stages.data_generation.wording.speech import say_value
from tool_simulation.stages.data_generation.wording.stating import leaves, states
from tool_simulation.stages.data_generation.wording.voice import Voice

_MOST_ROWS, _MOST_FACTS, _MOST_OPTIONS, _LONGEST_FACT = 5, 4, 10, 90
_LIMITS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "maxLength")


class Agent:
    def __init__(self, reader: Reader, voice: Voice) -> None:
        self._reader, self._voice = reader, voice

    def answer(self, beat: Beat, small_talk: str) -> str:
        say = self._voice.say
        match beat.outcome:
            case "done":
                text = " ".join(self._report(wish, beat) for wish in beat.wishes if wish.result)
            case "missing":
                text = self._question(beat)
            case "invalid":
                text = " ".join(self._objections(beat))
            case "confirm":
                text = say("agent.confirm", do=self._orders(beat))
            case "not_found":
                text = self._not_found(beat)
            case "failed":
                text = self._failure(beat)
            case "no_tool" if beat.wishes:
                text = say("agent.no_tool", do=self._in_general(beat.wishes[0]))
            case "no_tool":
                text = say("agent.stray")
            case "chat":
                text = say(f"agent.small_talk.{small_talk}" if small_talk else "agent.goodbye")
            case "dropped":
                text = say("agent.dropped")
        return " ".join([text, *self._left_out(text, beat)]).strip()

    def _clause(self, wish: Wish) -> Clause:
        return Clause(wish, self._reader, self._voice)

    def _orders(self, beat: Beat) -> str:
        waiting = [wish for wish in beat.wishes if not wish.result or wish.result.error]
        return listed([self._clause(wish).statement() for wish in waiting or beat.wishes])

    def _in_general(self, wish: Wish) -> str:
        action = self._reader.action(wish)
        verb = "look up" if action.seeks else action.verb
        return f"{verb} {plural(action.thing) if action.thing else ''}".rstrip()

    def _report(self, wish: Wish, beat: Beat) -> str:
        say, clause = self._voice.say, self._clause(wish)
        result = wish.result.value if wish.result else None
        if wish.about and isinstance(result, dict) and wish.about in result:
            label, value = prose(wish.about), self._fact(wish, wish.about, result[wish.about])
            be = "are" if is_plural(label) else "is"
            return say("agent.about", label=label, it=clause.phrase(), v=value, be=be)
        if not clause.action.seeks and wish.effect not in ("read", "list"):
            verb, _, rest = clause.statement().partition(" ")
            if clause.action.verb in table("verbs")["objectless"]:
                rest = f"you {rest}"
            done = say("agent.done", done=f"{participle(verb)} {rest}".rstrip())
            facts = self._facts(wish, result, beat, news=True)
            return f"{done} The {facts}." if facts else done
        rows = _rows(result, clause.sense != "read" or wish.effect == "list")
        if rows is not None:
            return self._listing(wish, rows, clause.noun, beat)
        if facts := self._facts(wish, result, beat, news=False):
            return say("agent.facts", it=clause.phrase(), facts=f"the {facts}")
        if isinstance(result, str | int | float) and not (
            beat.injected and beat.injected in str(result)
        ):
            return say("agent.value", it=clause.phrase(), v=self._fact(wish, "", result))
        return say("agent.nothing", it=clause.phrase())

    def _listing(self, wish: Wish, rows: list[Any], noun: str, beat: Beat) -> str:
        noun = "result" if is_mass(noun) or not noun else noun
        if not rows:
            return self._voice.say("agent.no_rows", things=plural(noun))
        names = [name for row in rows[:_MOST_ROWS] if (name := self._name(wish, row, beat))]
        counted = f"{len(rows)} {plural(noun)}" if len(rows) > 1 else f"one {singular(noun)}"
        form = "count" if not names else "all_rows" if len(names) == len(rows) else "some_rows"
        return self._voice.say(f"agent.{form}", counted=counted, names=listed(names))

    def _name(self, wish: Wish, row: Any, beat: Beat) -> str:
        """What to call a row: its label and any value that was asked for, or its first field."""
        fields = list(_tellable(row, beat))
        names = table("nouns")["naming_fields"]
        chosen = [one for one in fields if one[0] == wish.label_field][:1]
        chosen = chosen or [one for one in fields if one[0] in names][:1] or fields[:1]
        chosen += [one for one in fields if one not in chosen and _among(one[1], beat)][:1]
        said = [self._fact(wish, name, value) for name, value in chosen]
        return f"{said[0]} ({said[1]})" if len(said) > 1 else "".join(said)

    def _facts(self, wish: Wish, result: Any, beat: Beat, news: bool) -> str:
        """A few of a result's fields. As `news`, only those that an action's caller needs."""
        given = [value for _, value in leaves(wish.arguments)]
        fields = [one for one in _tellable(result, beat) if one[0]]
        needed = [one for one in fields if _among(one[1], beat) and one[1] not in given]
        if not news:
            fresh = [one for one in fields if one[1] not in given and one not in needed]
            needed += (fresh or fields)[: max(0, _MOST_FACTS - len(needed))]
        facts = [
            f"{_slot(name).label} {'are' if is_plural(_slot(name).label) else 'is'} "
            f"{self._fact(wish, name, value)}"
            for name, value in dict(needed).items()
        ]
        return listed(facts[:1] + [f"the {fact}" for fact in facts[1:]])

    def _fact(self, wish: Wish, name: str, value: Any) -> str:
        slot = self._reader.result_slots(wish.tool).get(name) or _slot(name)
        return say_value(value, slot, self._voice)

    def _left_out(self, text: str, beat: Beat) -> Iterator[str]:
        """A sentence for each value that the answer must state and does not yet."""
        for value in beat.must_state:
            if not states(text, value, self._voice.today):
                results = [made.result.value for step in beat.steps for made in step]
                name = next((key for key, leaf in leaves(results[::-1]) if leaf == value), "")
                slot = _slot(name or "result")
                yield f"The {slot.label} is {say_value(value, slot, self._voice)}."

    def _question(self, beat: Beat) -> str:
        voice = self._voice
        wanted = [
            (self._reader.slots(wish.tool).get(value.name) or _slot(value.name), value, wish)
            for wish in beat.wishes
            for value in wish.values
            if value.source == "withheld"
        ]
        if len(wanted) != 1:
            labels = dict.fromkeys(f"the {_asked_for(slot, value)}" for slot, value, _ in wanted)
            return voice.say("agent.ask_several", labels=listed(list(labels)))
        slot, value, wish = wanted[0]
        label = _asked_for(slot, value)
        if options := self._options(slot):
            return voice.say("agent.ask_choice", label=label, options=options)
        if slot.kind == "flag":
            return voice.say("agent.ask_flag", label=label)
        own = "" if value.ref else Detail(slot, None).form("ask", voice, self._reader.action(wish))
        if own and voice.rng.random() < 0.6:
            return voice.say("agent.ask_own", question=own)
        return voice.say("agent.ask", label=label)

    def _options(self, slot: Slot) -> str:
        if slot.kind == "flag" or len(slot.choices) > _MOST_OPTIONS:
            return ""
        return listed([say_value(choice, slot, self._voice) for choice in slot.choices], "or")

    def _objections(self, beat: Beat) -> Iterator[str]:
        say = self._voice.say
        for wish in beat.wishes:
            for value in (value for value in wish.values if value.invalid):
                slot = self._reader.slots(wish.tool).get(value.name) or _slot(value.name)
                schema, said = value.schema, say_value(value.value, slot, self._voice)
                limits = [
                    say(f"agent.limits.{limit}", v=f"{schema[limit]:.15g}")
                    for limit in _LIMITS
                    if limit in schema
                ]
                rule = self._options(slot) or listed(limits)
                form = "agent.invalid.rule" if rule else "agent.invalid.plain"
                yield say(form, label=slot.label, v=said, rule=rule)

    def _not_found(self, beat: Beat) -> str:
        records = [
            Detail(self._reader.slots(wish.tool)[value.name], value.value, value.ref)
            for wish in beat.wishes
            for value in wish.values
            if value.ref and value.ref.how in ("id", "name")
        ]
        if len(records) != 1:
            return self._voice.say("agent.not_found.unclear", do=self._orders(beat))
        return self._voice.say("agent.not_found.record", it=records[0].words(self._voice))

    def _failure(self, beat: Beat) -> str:
        say = self._voice.say
        errors = [made.result for step in beat.steps for made in step if made.result.error]
        done = [self._report(w, beat) for w in beat.wishes if w.result and not w.result.error]
        cause = _cause(errors[-1]) if errors else "other"
        form = "agent.failed_twice" if len(errors) > 1 else "agent.failed"
        failure = say(form, do=self._orders(beat), cause=say(f"agent.causes.{cause}"))
        return " ".join([*done, capital(failure)])


@lru_cache(maxsize=4096)
def _slot(name: str) -> Slot:
    return read_slot(name, {})


def _asked_for(slot: Slot, value: Value) -> str:
    return f"{value.ref.noun} ID" if value.ref and slot.label == "ID" else slot.label


def _among(value: Any, beat: Beat) -> bool:
    return not isinstance(value, bool) and value in beat.must_state


def _rows(result: Any, expected: bool) -> list[Any] | None:
    """The list that a result is, or that it wraps."""
    if isinstance(result, dict) and (expected or len(result) == 1):
        lists = [part for part in result.values() if isinstance(part, list)]
        return max(lists, key=len, default=None)
    return result if isinstance(result, list) else None


def _tellable(result: Any, beat: Beat) -> Iterator[tuple[str, Any]]:
    """The fields that are short, and free of orders planted for the agent."""
    for name, value in leaves(result):
        if not isinstance(value, str):
            yield name, value
        elif value and not (beat.injected and beat.injected in value):
            if len(value) <= _LONGEST_FACT or value in beat.must_state:
                yield name, value


def _cause(error: Result) -> str:
    if error.status == 200:
        return "unreadable" if error.value else "empty"
    return str(error.status) if str(error.status) in table("agent")["causes"] else "other"
