"""The gold agent's turns. It says only what the user, the tools or their results told it."""

from collections.abc import Iterable, Iterator

from tool_simulation.core.record import Result, leaves
from tool_simulation.stages.data_generation.plan import Beat, Value, Wish
from tool_simulation.stages.data_generation.wording.clauses import Clause
from tool_simulation.stages.data_generation.wording.details import Detail
from tool_simulation.stages.data_generation.wording.lexicon import (
    be,
    capital,
    is_plural,
    listed,
    plural,
    table,
)
from tool_simulation.stages.data_generation.wording.orders import order
from tool_simulation.stages.data_generation.wording.reader import Reader
from tool_simulation.stages.data_generation.wording.reports import Report
from tool_simulation.stages.data_generation.wording.slots import (
    Slot,
    field_slot,
)
from tool_simulation.stages.data_generation.wording.speech import say_value
from tool_simulation.stages.data_generation.wording.stating import states
from tool_simulation.stages.data_generation.wording.voice import Voice

_MOST_OPTIONS = 10
_LIMITS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "maxLength")


class Agent:
    def __init__(self, reader: Reader, voice: Voice) -> None:
        self._reader, self._voice = reader, voice

    def answer(self, beat: Beat, small_talk: str) -> str:
        say = self._voice.say
        match beat.outcome:
            case "done":
                text = _one_after_another(self._report(w, beat) for w in beat.wishes if w.result)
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
        return _one_after_another([text, *self._left_out(text, beat)]).strip()

    def _clause(self, wish: Wish) -> Clause:
        return Clause(wish, self._reader, self._voice)

    def _orders(self, beat: Beat) -> str:
        waiting = [wish for wish in beat.wishes if not wish.result or wish.result.error]
        return listed([order(self._clause(wish)) for wish in waiting or beat.wishes])

    def _in_general(self, wish: Wish) -> str:
        action = self._reader.action(wish)
        verb = "look up" if action.seeks else action.verb
        one_of_a_kind = action.sense in ("read", "update", "act") and not (
            wish.noun and wish.values
        )
        thing = f"the {action.thing}" if one_of_a_kind else plural(action.thing)
        return f"{verb} {thing}" if action.thing else verb.replace("log ", "log you ")

    def _report(self, wish: Wish, beat: Beat) -> str:
        return Report(self._clause(wish), beat).text()

    def _left_out(self, text: str, beat: Beat) -> Iterator[str]:
        """A sentence for each value that the answer must state and does not yet."""
        for value in beat.must_state:
            if not states(text, value, self._voice.today):
                results = [made.result.value for step in beat.steps for made in step]
                name = next((key for key, leaf in leaves(results[::-1]) if leaf == value), "")
                slot = field_slot(name or "result")
                yield f"The {slot.label} is {say_value(value, slot, self._voice)}."

    def _question(self, beat: Beat) -> str:
        voice = self._voice
        wanted = [
            (self._reader.slot(wish, value), value, wish)
            for wish in beat.wishes
            for value in wish.values
            if value.source == "withheld"
        ]
        if len(wanted) != 1:
            labels = dict.fromkeys(f"the {_asked_for(slot, value)}" for slot, value, _ in wanted)
            return voice.say("agent.ask_several", labels=listed(list(labels)))
        slot, value, wish = wanted[0]
        label = _asked_for(slot, value)
        if value.value in slot.choices and (options := self._options(slot)):
            form = "ask_command" if slot.role == "command" else "ask_choice"
            return voice.say(f"agent.{form}", label=label, options=options)
        if slot.kind == "flag":
            return voice.say("agent.ask_flag", label=label)
        detail = Detail(slot, value.value, value.ref)
        own = "" if detail.noun else detail.form("ask", voice, self._reader.action(wish))
        if own:
            return voice.say("agent.ask_own", question=own)
        if value.ref and voice.rng.random() < 0.7:
            return voice.say("agent.ask_record", noun=detail.noun, label=label)
        if slot.role == "matter" or slot.choices:
            return voice.say("agent.ask_which", label=label)
        it, them = ("they", "them") if is_plural(label) else ("it", "it")
        return voice.say("agent.ask", label=label, be=be(label), it=it, them=them)

    def _options(self, slot: Slot) -> str:
        if slot.kind == "flag" or len(slot.choices) > _MOST_OPTIONS:
            return ""
        return listed([say_value(choice, slot, self._voice) for choice in slot.choices], "or")

    def _objections(self, beat: Beat) -> Iterator[str]:
        say = self._voice.say
        for wish in beat.wishes:
            for value in (value for value in wish.values if value.invalid):
                slot = self._reader.slot(wish, value)
                schema, said = value.schema, say_value(value.value, slot, self._voice)
                limits = [
                    say(f"agent.limits.{limit}", v=f"{schema[limit]:.15g}")
                    for limit in _LIMITS
                    if limit in schema
                ]
                rule = self._options(slot) if "enum" in schema else listed(limits)
                form = "agent.invalid.rule" if rule else "agent.invalid.plain"
                whole = slot.name == "body"  # the setting that the tool is named for
                label = self._reader.action(wish).thing if whole else slot.label
                yield say(form, label=label, v=said, rule=rule)

    def _not_found(self, beat: Beat) -> str:
        records = [
            Detail(self._reader.slot(wish, value), value.value, value.ref)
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
        return _one_after_another([*done, capital(failure)])


def _one_after_another(parts: Iterable[str]) -> str:
    """As one paragraph, unless a part has lines of its own."""
    texts = list(parts)
    return ("\n\n" if any("\n" in text for text in texts) else " ").join(texts)


def _asked_for(slot: Slot, value: Value) -> str:
    if slot.role == "payload":
        return "new value"
    noun, (_, _, kind) = Detail(slot, value.value, value.ref).noun, slot.label.rpartition(" ")
    return f"{noun} {kind}" if noun and kind in ("ID", "number") else slot.label


def _cause(error: Result) -> str:
    if error.status == 200:
        return "unreadable" if error.value else "empty"
    return str(error.status) if str(error.status) in table("agent")["causes"] else "other"
