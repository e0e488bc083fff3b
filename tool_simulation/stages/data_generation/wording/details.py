"""One value of a request in words: before the noun, after it, or in a sentence of its own."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from tool_simulation.stages.data_generation.plan import Ref, Value
from tool_simulation.stages.data_generation.wording.actions import Action, head
from tool_simulation.stages.data_generation.wording.lexicon import (
    capital,
    indefinite,
    is_plural,
    listed,
    plural,
    singular,
    table,
)
from tool_simulation.stages.data_generation.wording.slots import Slot, is_wildcard, read_slot
from tool_simulation.stages.data_generation.wording.speech import say_value
from tool_simulation.stages.data_generation.wording.voice import Voice, phrases

_PERSON = re.compile(r"[A-Z][\w'-]+ [A-Z][\w'-]+")
_NEEDLESS_ON = re.compile(r"\bon (?=to(?:day|morrow)|yesterday|this |the day )")
_NAME = read_slot("name", {"type": "string"})


@dataclass(slots=True)
class Detail:
    slot: Slot
    value: Any
    ref: Ref | None = None
    earlier: bool = False  # given before, so only pointed at
    within: str = ""  # the label of the object that it is a field of
    names: str = ""  # the kind of record that it names, where only the action tells

    @property
    def noun(self) -> str:
        """The kind of record that it identifies, if any."""
        if self.ref:
            return self.ref.noun
        return self.slot.noun if self.slot.traits.get("identifies") else self.names

    @property
    def is_flag(self) -> bool:
        return isinstance(self.value, bool) or self.slot.kind == "flag"

    def label(self, voice: Voice) -> str:
        return f"{self.within} {voice.word_from(self.slot.labels)}".lstrip()

    def words(self, voice: Voice) -> str:
        """The value alone, or the record that it stands for."""
        if self.noun:
            return self.record(voice, self.noun)
        return say_value(self.value, self.slot, voice)

    def form(self, form: str, voice: Voice, action: Action) -> str:
        """The value in one of its role's forms. Empty if the role has no such form."""
        role, yes = self.slot.role, str(self.value).lower() != "false"
        if self.noun:
            role = "parent" if not self.slot.traits.get("links") else role
        elif self.earlier or is_wildcard(self.value):
            role = "earlier" if self.earlier else "wildcard"
        elif self.is_flag:
            if form == "sentence" and yes in self.slot.own and voice.chance(0.35):
                return self.slot.own[yes]
            role = role if role.startswith("flag") else "flag"
            form = form if yes else f"{form}_no"
        elif self.within or isinstance(self.value, dict) or self.value in (None, "", []):
            role = "other"
        key = _list_for(role, form, action.seeks)
        if not key:
            return ""
        template = phrases(key, False)[0][0] if voice.exact else voice.template(key)
        text = template.format_map(_Blanks(self, voice, action))
        return _NEEDLESS_ON.sub("", text) if self.slot.traits.get("day") else text

    def record(self, voice: Voice, noun: str) -> str:
        """Points at a record: "it", "order 17", "Maria Lopez's account"."""
        how = self.ref.how if self.ref else "id"
        if (how in ("back", "new") or self.earlier) and not voice.exact:
            return voice.say(f"user.record_by.{'new' if how == 'new' else 'back'}", noun=noun)
        if self.ref and how == "name":
            return _by_name(self.ref, noun, voice)
        said = say_value(self.value, self.slot, voice)
        if isinstance(self.value, list):
            return f"{plural(noun) if len(self.value) > 1 else noun} {said}"
        if voice.exact:
            return f"{noun} {said}"
        coded = self.slot.role == "id" or not isinstance(self.value, str)
        form = "name" if not coded else "number" if said.isdecimal() else "id"
        return voice.say(f"user.record_by.{form}", noun=noun, v=said)


class _Blanks(dict[str, str]):
    """Fills a role's template, and works out only the blanks that it has."""

    def __init__(self, detail: Detail, voice: Voice, action: Action) -> None:
        self._detail, self._voice, self._action = detail, voice, action

    def __missing__(self, blank: str) -> str:
        detail, voice = self._detail, self._voice
        noun = detail.slot.noun or detail.slot.label
        match blank:
            case "v":
                return detail.words(voice)
            case "a_v":
                return indefinite(detail.words(voice))
            case "label":
                return detail.label(voice)
            case "is":
                return "are" if is_plural(detail.slot.label) else "is"
            case "link":
                return _link(detail.noun, self._action, voice)
            case "verb" | "object" | "rest":
                verb, _, rest = detail.slot.label.removesuffix(" at").partition(" ")
                return {"verb": verb, "rest": rest}.get(blank, f"the {rest}" if rest else "it")
        noun = voice.word_from((noun, *table("nouns")["labels"].get(noun, ())))
        match blank:
            case "a_noun":
                return indefinite(noun)
            case "one":
                return singular(noun)
            case "counted":
                return singular(noun) if str(detail.value) == "1" else plural(noun)
        return capital(noun) if blank == "Noun" else noun


def details_of(values: Iterable[Value], slots: dict[str, Slot], fresh: bool) -> list[Detail]:
    """The values that have been given, in the order in which people say them.

    With `fresh`, those of earlier turns are spelled out again.
    """
    found: list[Detail] = []
    for value in values:
        if value.source != "withheld":
            slot = slots.get(value.name) or read_slot(value.name, value.schema)
            earlier = value.source == "earlier" and not fresh
            found += _flatten(Detail(slot, value.value, value.ref, earlier))
    return sorted(found, key=lambda one: 2 if one.noun else one.slot.traits.get("order", 5))


def joined(tails: Iterable[str]) -> str:
    """Phrases to follow a noun. Those that start with "with" share it."""
    parts = [tail for tail in tails if tail]
    withs = [part[5:] for part in parts if part.startswith("with ")]
    asides = [part for part in parts if part.startswith(",")]
    links = [f" {part}" for part in parts if not part.startswith(("with ", ","))]
    return "".join([*links, f" with {listed(withs)}" if withs else "", *asides])


def _flatten(detail: Detail) -> Iterator[Detail]:
    """An object's fields are said one by one, as if they were arguments."""
    slot, value = detail.slot, detail.value
    if detail.earlier or not (
        isinstance(value, dict) and value and value.keys() <= slot.fields.keys()
    ):
        yield detail
        return
    within = "" if head(slot.label) in table("nouns")["wrappers"] else slot.label
    for name, part in value.items():
        yield from _flatten(Detail(slot.fields[name], part, within=within))


@cache
def _list_for(role: str, form: str, seeks: bool) -> str:
    roles = table("roles")
    for owner in (role, roles[role].get("like", role), "flag" if "flag" in role else "other"):
        for name in (f"{form}_seeking", form) if seeks else (form,):
            if name in roles[owner]:
                return f"roles.{owner}.{name}" if roles[owner][name] else ""
    return ""


def _by_name(ref: Ref, noun: str, voice: Voice) -> str:
    nouns = table("nouns")
    person = "name" in ref.label_field.lower() and _PERSON.fullmatch(ref.label)
    if person and head(noun) in nouns["people"]:
        form = "person"
    else:
        form = "held" if person and head(noun) in nouns["held"] else "name"
    label = ref.label if form != "name" else say_value(ref.label, _NAME, voice)
    key = f"user.record_by.{form}"
    template = phrases(key, False)[0][0] if voice.exact else voice.template(key)
    text = template.format(noun=noun, v=label)
    if ref.owner is None:
        return text
    owner = ref.owner
    slot = read_slot(owner.name, owner.schema)
    parent = Detail(slot, owner.value, owner.ref, owner.source == "earlier")
    return (
        f"{text} {'in' if head(parent.noun) in nouns['containers'] else 'on'} {parent.words(voice)}"
    )


def _link(noun: str, action: Action, voice: Voice) -> str:
    """The preposition before the record that an action's object belongs to."""
    for link, verbs in table("verbs")["towards"].items():
        if action.verb in verbs:
            return str(link)
    if head(noun) in table("nouns")["containers"]:
        return "in" if action.sense != "read" else voice.word_from(("for", "in"))
    return voice.word_from(("for", "for", "on"))
