"""A wish as a clause: a verb, its object, and the values in their places."""

import re
from dataclasses import dataclass, field
from functools import cache

from tool_simulation.core.toolset import Tool
from tool_simulation.stages.data_generation.plan import Value, Wish
from tool_simulation.stages.data_generation.wording.actions import Action, Vocabulary, head
from tool_simulation.stages.data_generation.wording.details import Detail, details_of, joined
from tool_simulation.stages.data_generation.wording.lexicon import (
    indefinite,
    is_plural,
    listed,
    plural,
    prose,
    singular,
    split_words,
    table,
)
from tool_simulation.stages.data_generation.wording.slots import Slot, read_slot, read_slots
from tool_simulation.stages.data_generation.wording.voice import Voice, phrases

_MOST_TAILS = 3  # more than this after one noun no longer reads like a sentence


@dataclass(slots=True)
class Reader:
    """Reads each tool of an API once."""

    vocabulary: Vocabulary
    _slots: dict[str, dict[str, Slot]] = field(default_factory=dict)
    _result_slots: dict[str, dict[str, Slot]] = field(default_factory=dict)
    _actions: dict[tuple[str, str], Action] = field(default_factory=dict)

    def slots(self, tool: Tool) -> dict[str, Slot]:
        if tool.name not in self._slots:
            self._slots[tool.name] = read_slots(tool.parameters)
        return self._slots[tool.name]

    def result_slots(self, tool: Tool) -> dict[str, Slot]:
        """The slots of the result's fields by name, however deep they lie."""
        if tool.name not in self._result_slots:
            found = list(read_slot("", tool.returns).fields.values())
            for slot in found:
                found += slot.fields.values()
            self._result_slots[tool.name] = {slot.name: slot for slot in reversed(found)}
        return self._result_slots[tool.name]

    def action(self, wish: Wish) -> Action:
        slots = self.slots(wish.tool)
        command = ""
        for value in wish.values:
            if value.name in slots and slots[value.name].role == "command":
                command = _command(value)
        key = (wish.tool.name, command)
        if key not in self._actions:
            self._actions[key] = self.vocabulary.action(wish.tool, command)
        return self._actions[key]


class Clause:
    """One saying of a wish. Each value is used once; `aside` gets those that need a sentence."""

    def __init__(self, wish: Wish, reader: Reader, voice: Voice) -> None:
        self.wish, self.voice, self.action = wish, voice, reader.action(wish)
        self._reader = reader
        given = details_of(wish.values, reader.slots(wish.tool), fresh=voice.exact)
        self.details = [detail for detail in given if detail.slot.role != "command"]
        self.aside: list[Detail] = []
        whole, _, aspect = self.action.thing.rpartition(" ")
        if whole and singular(aspect) in table("nouns")["aspects"] and self.action.seeks:
            for detail in self.details:
                detail.names = whole if _is_key(detail.slot) else ""
        self.noun = self._own_noun(voice.word_from(self.action.things))
        self._target = self._take_target()
        self.sense = self.action.sense
        if self._target and self.sense in ("find", "list"):
            self.sense = "read"

    def request(self, whole: bool) -> str:
        """An order such as "close ticket 7" or, only if `whole`, maybe a finished sentence."""
        voice, mood = self.voice, "any" if whole else "order"
        if self.wish.about:
            key = f"user.about.{mood}"
            return voice.say(key, label=prose(self.wish.about), it=self.phrase())
        if idiom := self._idiom(whole):
            return idiom
        if self.sense == "update" and (change := self._change()):
            return change
        verb = voice.word_from(self.action.verbs)
        if not self.action.seeks:
            return self.statement(verb)
        shape = "record" if self._target else self.sense
        if shape == "read" and is_plural(self.noun):
            shape = "read_many"
        template = voice.template(
            f"user.{shape}.{'any' if whole and voice.chance(0.5) else 'order'}"
        )
        if "{things}" in template:
            things = self._described(plural(self.noun))
            return template.format(things=things, more=self.more())
        return template.format(thing=self.phrase())

    def statement(self, verb: str = "") -> str:
        """The plain order, with the tool's own verb unless another is given."""
        if not verb and self.sense == "update" and (change := self._change()):
            return change
        verb, thing = verb or self.action.verb, self.thing()
        if thing == "it" and " " in verb:
            verb = verb.replace(" ", " it ", 1)
            thing = ""
        return f"{verb} {thing}".rstrip() + self.more()

    def phrase(self) -> str:
        """The object and all that follows it."""
        return self.thing() + self.more()

    def thing(self) -> str:
        voice, noun = self.voice, self.noun
        if self._target:
            return self._target.record(
                voice, noun if is_plural(self.action.thing) else singular(noun)
            )
        if not noun:
            return ""
        if self.sense == "find":
            many = voice.exact or is_plural(noun) == voice.chance(0.7)
            return indefinite(self._described(plural(noun) if many else singular(noun)))
        if self.sense == "create" or self._unnamed():
            new = self.action.verb == "create" and voice.chance(0.3)
            return indefinite(("new " if new else "") + self._described(noun))
        return f"the {self._described(noun)}"

    def more(self) -> str:
        """What follows the object."""
        voice, tails = self.voice, []
        share = 0.35 if voice.register == "chatty" else 0.0 if voice.register == "terse" else 0.15
        for detail in self.details:
            crowded = len(tails) >= _MOST_TAILS
            apart = not (detail.noun or detail.earlier) and (crowded or voice.chance(share))
            if not apart and (tail := detail.form("tail", voice, self.action)):
                tails.append(tail)
            else:
                self.aside.append(detail)
        self.details = []
        return self.action.rest + joined(tails)

    def _own_noun(self, thing: str) -> str:
        """The object without the parents that are named anyway: "site form" of site 3 is "form"."""
        for detail in self.details * 2:
            if detail.noun and thing.startswith(f"{detail.noun} "):
                thing = thing[len(detail.noun) + 1 :]
        return thing

    def _is_target(self, slot: Slot, noun: str) -> bool:
        if self.action.sense == "create" or not self.noun:
            return False
        heads = _heads(self.action.things)
        if noun:
            return head(noun) in heads and not (is_plural(self.noun) and slot.kind != "list")
        if slot.traits.get("not_a_name") or slot.kind in ("flag", "object"):
            return False
        if is_plural(self.noun) != (slot.kind == "list") or self.action.sense == "find":
            return False
        named_alike = slot.required and head(slot.label) in heads
        return _is_key(slot) or (named_alike and self.action.sense != "update")

    def _take_target(self) -> Detail | None:
        """The value that says which record the action is done to."""
        found = [one for one in self.details if self._is_target(one.slot, one.noun)]
        if not found:
            return None
        target = max(found, key=lambda one: bool(one.noun))
        self.details.remove(target)
        return target

    def _unnamed(self) -> bool:
        slots = self._reader.slots(self.wish.tool)
        return any(
            value.source == "withheld"
            and self._is_target(
                slot := slots[value.name], value.ref.noun if value.ref else slot.noun
            )
            for value in self.wish.values
        )

    def _described(self, noun: str) -> str:
        """The noun after the values that can stand before it: "open high-priority tickets"."""
        if self.sense not in ("find", "list", "create"):
            return noun
        placed = 0
        for detail in self.details[::-1]:
            wanted = placed < 2 and self.voice.chance(detail.slot.traits.get("leads", 0.5))
            if wanted and (word := detail.form("before", self.voice, self.action)):
                self.details.remove(detail)
                # A kind of thing may name it alone: "museums", not "museum attractions".
                alone = not placed and head(word) in table("nouns")["kinds"]
                if alone and self.action.seeks and self.voice.chance(0.8):
                    noun = plural(word) if is_plural(noun) else word
                else:
                    noun = f"{word} {noun}"
                placed += 1
        return noun

    def _idiom(self, whole: bool) -> str:
        """A set phrase for this action, if there is one whose blanks are all given."""
        options = _idioms(self.action, self.voice.held_out)
        if not options or not self.voice.chance(0.6):
            return ""
        template = self.voice.any_of(self.voice.any_of(options))
        by_role = {one.slot.role: one for one in self.details if not one.earlier}
        needed = set(re.findall(r"\{(\w+)", template)) - {"more"}
        usable = by_role.keys() | ({"it"} if self._target else set())
        if not needed <= usable or bool(self._target) > ("it" in needed):
            return ""
        if template[-1] in ".?" and not whole:
            return ""
        blanks = {role: by_role[role].words(self.voice) for role in sorted(needed - {"it"})}
        self.details = [one for one in self.details if one.slot.role not in blanks]
        if self._target:
            blanks["it"] = self._target.words(self.voice)
        return template.format(more=self.more(), **blanks)

    def _change(self) -> str:
        """An update by what changes: "set the plan of account 7 to plus"."""
        voice = self.voice
        changes = [one for one in self.details if not (one.noun or one.is_flag or one.earlier)]
        changes = [one for one in changes if not one.slot.traits.get("manner")][:_MOST_TAILS]
        if not changes:
            return ""
        first = changes[0]
        parents = [one for one in self.details if one.noun]
        self.aside += [one for one in self.details if one not in changes and not one.noun]
        own_field = head(first.slot.label) == head(self.noun) and not self._target
        if own_field and parents:
            self._target = parents.pop(0)
            self.noun, own_field = self._target.noun, False
        self.details = parents
        it = self.phrase()
        value, label = first.words(voice), first.label(voice).removeprefix("new ")
        verbs = table("values")["state_verbs"].get(" ".join(split_words(str(first.value))), ())
        verbs = [verb for verb in verbs if verb.split()[0] not in self._reader.vocabulary.verbs]
        if verbs and first.slot.role == "status" and voice.chance(0.6):
            self.aside += changes[1:]
            return str(voice.any_of(verbs)).replace("*", it)
        if own_field or (first.slot.traits.get("direct") and not self._target):
            form = "switch" if value in ("on", "off") else "whole"
        elif it == "it":
            form = "its"
        else:
            form = first.slot.role if voice.chance(0.5) else "field"
        key = (
            f"user.change.{form}" if phrases(f"user.change.{form}", False) else "user.change.field"
        )
        template = phrases(key, False)[0][0] if voice.exact else voice.template(key)
        others = [f"the {one.label(voice)} to {one.words(voice)}" for one in changes[1:]]
        text = template.format(it=it, label=label, v=value)
        if others and not voice.exact and not template.endswith("to {v}"):
            others[0] = f"set {others[0]}"
        return listed([text, *others])


def _is_key(slot: Slot) -> bool:
    return slot.required and head(slot.label) in table("nouns")["keys"]


def _command(value: Value) -> str:
    if value.source == "withheld":
        return "sort_out"
    if isinstance(value.value, bool):
        return value.name if value.value else str(table("verbs")["opposites"][value.name.lower()])
    return str(value.value)


@cache
def _heads(things: tuple[str, ...]) -> set[str]:
    return set(map(head, things))


@cache
def _idioms(action: Action, held_out: bool) -> list[list[str]]:
    group = "seek" if action.seeks else action.sense
    words = [singular(word) for word in action.thing.split()]
    keys = [f"{group} {word}" for word in words[-1:]] + [action.verb]
    return [entry for key in keys for entry in phrases(f"idioms.{key}", held_out)]
