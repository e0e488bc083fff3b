"""One value of a request in words: before the noun, after it, or in a sentence of its own."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from tool_simulation.stages.data_generation.plan import Ref, Value
from tool_simulation.stages.data_generation.wording.actions import Action, head
from tool_simulation.stages.data_generation.wording.lexicon import (
    be,
    capital,
    indefinite,
    listed,
    plural,
    prose,
    singular,
    table,
)
from tool_simulation.stages.data_generation.wording.slots import (
    Slot,
    field_slot,
    is_wildcard,
    read_slot,
)
from tool_simulation.stages.data_generation.wording.speech import say_value
from tool_simulation.stages.data_generation.wording.voice import Voice

_PERSON = re.compile(r"[A-Z][\w'-]+ [A-Z][\w'-]+")
_NEEDLESS_ON = re.compile(r"\bon (?=to(?:day|morrow)|yesterday|this |the day )")
_ID_PREFIX = re.compile(r"([a-z]{3,})[_-]\w*\d")
_LONGEST_ECHO = 70
_SHORT_FOR: dict[str, str] = table("nouns")["short_for"]


@dataclass(slots=True, eq=False)
class Detail:
    slot: Slot
    value: Any
    ref: Ref | None = None
    earlier: bool = False  # given before, so only pointed at
    within: str = ""  # the label of the object that it is a field of
    noun: str = ""  # the kind of record that it identifies, if any

    def __post_init__(self) -> None:
        if self.ref or self.slot.traits.get("identifies"):
            noun = self.ref.noun if self.ref else self.slot.noun
            self.noun = _SHORT_FOR.get(noun) or (prose(noun) if self.ref else noun)

    @property
    def is_parent(self) -> bool:
        return bool(self.noun) and not self.slot.traits.get("links")

    @property
    def places(self) -> bool:
        """Whether it says where the object is, and nothing about it."""
        return bool(self.noun) or self.slot.role == "owner"

    @property
    def direction(self) -> str:
        """The "from" or "to" that tells two records of one kind apart."""
        return str(table("verbs")["directions"].get(self.slot.label.partition(" ")[0], ""))

    @property
    def is_known(self) -> bool:
        """Whether the user only points at it."""
        return self.earlier or bool(self.ref and self.ref.how in ("back", "new"))

    @property
    def leads(self) -> float:
        return 0.0 if self.noun or self.earlier else self.slot.traits.get("leads", 0.5)

    @property
    def is_flag(self) -> bool:
        return isinstance(self.value, bool) or self.slot.kind == "flag"

    @property
    def is_lengthy(self) -> bool:
        items = self.value if isinstance(self.value, list) else [self.value]
        quoted = self.slot.role != "path" and " " in str(self.value)
        return any(isinstance(item, dict) for item in items) or (
            quoted and len(str(self.value)) > _LONGEST_ECHO
        )

    def label(self, voice: Voice) -> str:
        label = voice.word_from(self.slot.labels)
        if isinstance(self.value, list) and len(self.value) == 1 and self.slot.role != "entries":
            label = singular(label)
        if self.within.endswith(label):
            return self.within
        return label if self.within in label else f"{self.within} {label}"

    def words(self, voice: Voice, labelled: bool = False) -> str:
        """The value alone, or the record that it stands for."""
        if labelled and self.slot.unit and self.slot.unit in self.slot.label:
            return say_value(self.value, replace(self.slot, unit=""), voice)
        if labelled and self.slot.kind == "choice" and not self.noun:
            return say_value(
                self.value, self.slot, replace(voice, exact=True)
            )  # not "the scary genre"
        if self.noun:
            return self.record(voice, self.noun)
        return say_value(self.value, self.slot, voice)

    def in_general(self, voice: Voice) -> str:
        """The value alone, in the plural if it is a kind of thing: "museums"."""
        said = self.words(voice)
        return plural(said) if self.slot.choices and head(said) in table("nouns")["kinds"] else said

    def form(self, form: str, voice: Voice, action: Action, many: bool = False) -> str:
        """The value in one of its role's forms. Empty if the role has no such form."""
        role, yes = self.slot.role, str(self.value).lower() != "false"
        if self.noun:
            role = "parent" if self.is_parent else role
        elif self.earlier:
            own = f"same_{form}" in self.slot.traits
            role, form = (role, f"same_{form}") if own else ("earlier", form)
        elif is_wildcard(self.value):
            role = "wildcard_flag" if self.slot.kind == "flag" else "wildcard"
        elif self.is_flag:
            if form == "sentence" and yes in self.slot.own and voice.chance(0.35):
                return self.slot.own[yes]
            role = role if role.startswith("flag") else "flag"
            form = form if yes else f"{form}_no"
        elif self.within or isinstance(self.value, dict) or self.value in (None, "", []):
            role = "other"
        if form == "sentence" and role == self.slot.role and self._may_be_noted(voice):
            return f"{capital(self.label(voice))}: {self.words(voice, labelled=True)}."
        key = _list_for(role, form, action.verb, action.sense, action.seeks)
        if not key:
            return ""
        template, blanks = voice.plainly(key), _Blanks(self, voice, action, many)
        if "{label}" in template and "{v}" in template:
            blanks["v"] = self.words(voice, labelled=True)
        text = template.format_map(blanks)
        return _NEEDLESS_ON.sub("", text) if self.slot.traits.get("day") else text

    def _may_be_noted(self, voice: Voice) -> bool:
        """Whether to give it as on a form: "Genre: jazz."."""
        plain = isinstance(self.value, str | int | float) and not (self.is_flag or self.earlier)
        return plain and voice.register == "terse" and voice.chance(0.5)

    def record(self, voice: Voice, noun: str) -> str:
        """Points at a record: "it", "order 17", "Maria Lopez's account"."""
        how = self.ref.how if self.ref else "id"
        if self.is_known and not voice.exact:
            plain = how == "new" or head(noun) == voice.last_subject
            if plain and head(noun) not in table("nouns")["people"] and voice.chance(0.45):
                return "it"
            return voice.say(f"user.record_by.{'new' if how == 'new' else 'back'}", noun=noun)
        if self.ref and how == "name":
            return _by_name(self.ref, noun, voice)
        said = say_value(self.value, self.slot, voice)
        if isinstance(self.value, list):
            return f"{plural(noun) if len(self.value) > 1 else noun} {said}"
        prefix = _ID_PREFIX.match(said)
        is_id = self.slot.role == "id" or (self.ref and self.ref.label not in ("", self.value))
        if prefix and noun == prefix[1]:
            form = "self_evident"
        elif "/" in said:
            bare = noun in ("file", "repository") and (voice.exact or voice.chance(0.6))
            form = "self_evident" if bare else "path"
        elif said.isdecimal():
            form = "number"
        elif prefix and prefix[1] in noun and " " not in noun and voice.chance(0.25):
            form = "self_evident"
        elif prefix or (is_id and not said.replace("-", "").isalpha()):
            form = "id"
        else:
            form = "name"
        return voice.plainly(f"user.record_by.{form}").format(noun=noun, v=said)


class _Blanks(dict[str, str]):
    """Fills a role's template, and works out only the blanks that it has."""

    def __init__(self, detail: Detail, voice: Voice, action: Action, many: bool) -> None:
        self._detail, self._voice, self._action, self._many = detail, voice, action, many

    def __missing__(self, blank: str) -> str:
        detail, voice = self._detail, self._voice
        noun = detail.slot.noun or detail.slot.label
        match blank:
            case "v":
                return detail.words(voice)
            case "vs":
                return detail.in_general(voice)
            case "modifier":
                return re.sub(" (dollars|bucks)$", " dollar", detail.words(voice))
            case "unit":
                return detail.slot.unit or noun
            case "parent":
                said = detail.words(voice)
                return f"that {detail.noun}" if said == "it" else said
            case "that_is":
                return "that are" if self._many else "that is"
            case "has":
                return "have" if self._many else "has"
            case "literal":
                return detail.words(voice, labelled=True)
            case "grouping":
                return detail.slot.noun or "category"
            case "adverb":
                return f"{noun}ly" if noun in table("nouns")["adverbs"] else f"as {noun}"
            case "a_label":
                return indefinite(detail.label(voice))
            case "label":
                return detail.label(voice)
            case "is":
                return be(detail.label(replace(voice, exact=True)))
            case "inside":
                return _inside(detail.noun)
            case "link":
                removes = self._action.sense == "delete" and detail.slot.link == "to"
                own = detail.direction or ("from" if removes else detail.slot.link)
                return own or _link(detail.noun, self._action, voice)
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
    return sorted(found, key=lambda one: _rank(one, found)) if len(found) > 1 else found


def with_owner_in_name(details: list[Detail]) -> list[Detail]:
    """A repository goes by "owner/name"."""
    fresh = [one for one in details if not (one.is_known or (one.ref and one.ref.how == "name"))]
    owner = next((one for one in fresh if one.slot.role == "owner"), None)
    held = next((one for one in fresh if one.noun == "repository"), None)
    if not (owner and held):
        return details
    held.value = f"{owner.value}/{held.value}"
    return [one for one in details if one is not owner]


def with_unit_in_figure(details: list[Detail], voice: Voice) -> list[Detail]:
    """An argument that is another's unit stands with it: "50 EUR", "68 degrees Fahrenheit"."""
    unit = next((one for one in details if one.slot.role == "unit" and not one.earlier), None)
    figures = [
        one
        for one in details
        if not one.earlier and (one.slot.role == "money" or one.slot.label == "temperature")
    ]
    if not unit or len(figures) != 1:
        return details
    (figure,), name = figures, unit.words(replace(voice, exact=True))
    name = name if figure.slot.role == "money" else f"degrees {capital(name)}"
    figure.slot = replace(figure.slot, unit=name)
    return [one for one in details if one is not unit]


def is_one_entry(value: Value | Detail) -> bool:
    """Whether it is a whole body that lists one object, which is then said as if it were alone."""
    name = value.slot.name if isinstance(value, Detail) else value.name
    entries = value.value if name == "body" and isinstance(value.value, list) else []
    return len(entries) == 1 and isinstance(entries[0], dict)


def _rank(detail: Detail, everything: list[Detail]) -> tuple[float, int]:
    """Arguments name records from the outside in, and people name them from the inside out."""
    if detail.is_parent and detail.direction:
        return 2, detail.direction == "to"
    if detail.is_parent:
        return 2.5 if head(detail.noun) in table("nouns")["containers"] else 2, -everything.index(
            detail
        )
    return detail.slot.traits.get("order", 5), everything.index(detail)


def joined(tails: Iterable[str]) -> str:
    """Phrases to follow a noun. Those that start with "with" share it."""
    parts = [tail for tail in tails if tail]
    withs = [part[5:] for part in parts if part.startswith("with ")]
    asides = [part for part in parts if part.startswith(",")]
    links = [f" {part}" for part in parts if not part.startswith(("with ", ","))]
    return "".join([*links, f" with {listed(withs)}" if withs else "", *asides])


def _flatten(detail: Detail) -> Iterator[Detail]:
    """An object's fields are said one by one, as if they were arguments."""
    slot, value = detail.slot, detail.value[0] if is_one_entry(detail) else detail.value
    if detail.earlier or not (
        isinstance(value, dict) and value and value.keys() <= slot.fields.keys()
    ):
        yield detail
        return
    wraps = slot.name == "body" or head(slot.label) in table("nouns")["wrappers"]
    within = "" if wraps else slot.label
    for name, part in value.items():
        yield from _flatten(Detail(slot.fields[name], part, within=within))


@cache
def _list_for(role: str, form: str, verb: str, sense: str, seeks: bool) -> str:
    """The key of the role's most particular list for a form."""
    endings = [verb.replace(" ", "_"), sense, *(["seeking"] if seeks else [])]
    roles = table("roles")
    for owner in (role, "flag" if role.startswith("flag") else "other"):
        for name in (*(f"{form}_{ending}" for ending in endings), form):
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
    label = (
        ref.label
        if form != "name"
        else say_value(ref.label, field_slot("title" if " " in ref.label else "name"), voice)
    )
    text = voice.plainly(f"user.record_by.{form}").format(noun=noun, v=label)
    if ref.owner is None:
        return text
    owner = ref.owner
    slot = read_slot(owner.name, owner.schema)
    parent = Detail(slot, owner.value, owner.ref, owner.source == "earlier")
    return f"{text} {_inside(parent.noun)} {parent.words(voice)}"


def _inside(noun: str) -> str:
    return "in" if head(noun) in table("nouns")["containers"] else "on"


def _link(noun: str, action: Action, voice: Voice) -> str:
    """The preposition before the record that an action's object belongs to."""
    for link, verbs in table("verbs")["towards"].items():
        if action.verb in verbs:
            return str(link)
    if head(noun) in table("nouns")["containers"]:
        return "in" if action.sense != "read" else voice.word_from(("for", "in"))
    return (
        "for" if head(noun) in table("nouns")["people"] else voice.word_from(("for", "for", "on"))
    )
