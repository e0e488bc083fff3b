"""The object of a wish, with the values in their places before and after it."""

import re
from functools import cache

from tool_simulation.stages.data_generation.plan import Wish
from tool_simulation.stages.data_generation.wording.actions import head
from tool_simulation.stages.data_generation.wording.details import (
    Detail,
    details_of,
    is_one_entry,
    joined,
    with_owner_in_name,
    with_unit_in_figure,
)
from tool_simulation.stages.data_generation.wording.lexicon import (
    indefinite,
    is_mass,
    is_plural,
    plural,
    singular,
    table,
)
from tool_simulation.stages.data_generation.wording.reader import Reader
from tool_simulation.stages.data_generation.wording.slots import Slot
from tool_simulation.stages.data_generation.wording.voice import Voice

MOST_TAILS = 3  # more than this after one noun no longer reads like a sentence
NEEDS_A_NOUN = re.compile(
    r"(?:that|which|of|named|called|titled|located|available|set|scheduled|happening|taking) "
    r"|, (?:and|but) |.* ones\b"
)
_APART = {"chatty": 0.35, "formal": 0.1}  # how often a value gets a sentence of its own


class Clause:
    """One saying of a wish. Each value is used once: it leaves `details` when it is placed."""

    def __init__(self, wish: Wish, reader: Reader, voice: Voice) -> None:
        self.wish, self.reader, self.voice, self.action = wish, reader, voice, reader.action(wish)
        given = details_of(wish.values, reader.slots(wish.tool), fresh=voice.exact)
        unsaid = ("command", "secret", "flag_verb") if voice.exact else ("command",)
        self.details = [detail for detail in given if detail.slot.role not in unsaid]
        if voice.exact and any(one.is_lengthy for one in self.details):
            # The agent does not read a text back, nor tell only some of the changes.
            changes = self.action.sense == "update"
            self.details = [
                one for one in self.details if one.places or not (changes or one.is_lengthy)
            ]
        if voice.exact or voice.chance(0.6):
            self.details = with_owner_in_name(self.details)
        self.details = with_unit_in_figure(self.details, voice)
        self.aside: list[Detail] = []  # those that need a sentence of their own
        self.noun = self._own_noun(voice.word_from(self.action.things))
        if self.action.sense == "create" and any(map(is_one_entry, wish.values)):
            self.noun = singular(self.noun)
        self._heads = _heads(self.action.things) | {head(self.noun)}
        self._many = is_plural(self.noun)

        targets = [detail for detail in self.details if self._is_target(detail)]
        self.target = max(targets, key=lambda one: bool(one.noun), default=None)
        hollow = wish.about or (voice.exact and head(self.noun) in ("info", "detail"))
        if hollow and not self.target and head(self.noun) in table("nouns")["aspects"]:
            self.target = next((one for one in self.details if one.is_parent), None)
            self.noun = self.target.noun if self.target else self.noun
        if self.target:
            self.details.remove(self.target)
            if head(self.target.noun) in table("nouns")["containers"]:  # then it is what is owned
                self.details.sort(key=lambda one: one.slot.role != "owner")
            if self.target.is_known and not voice.exact:
                # Whoever points back at a record leaves what holds it unsaid.
                self.details = [one for one in self.details if not (one.earlier and one.places)]
        if not voice.exact and any(one.noun and one.is_known for one in self.details):
            self.details = [o for o in self.details if not (o.earlier and o.slot.role == "owner")]
        self.unnamed = not self.target and any(
            self._is_target(Detail(reader.slot(wish, value), None, value.ref))
            for value in wish.values
            if value.source == "withheld"
        )
        if self.action.verb == "list" and not (self.target or self.unnamed):
            self.noun = plural(self.noun)

    def phrase(self) -> str:
        """The object and all that follows it."""
        return self.thing() + self.more()

    def thing(self) -> str:
        voice, noun, sense = self.voice, self.noun, self.action.sense
        if self.target:
            return self.target.record(voice, singular(noun))
        if not noun or (quantity := self._quantity()):
            return noun and quantity
        if sense == "find" and not self.unnamed:
            many = voice.exact or is_plural(noun) == voice.chance(0.7)
            return indefinite(self.described(plural(noun) if many else singular(noun)))
        if self.unnamed and is_plural(noun):
            return f"some {noun}"
        if self.unnamed and not is_mass(noun) and voice.chance(0.25):
            return voice.say("user.record_by.unnamed", noun=singular(noun), nouns=plural(noun))
        if sense == "create" or self.unnamed:
            new = self.action.verb == "create" and voice.chance(0.3)
            return indefinite(("new " if new else "") + self.described(noun))
        for detail in self.details:  # the kinds of the object itself: "the left door"
            if detail.slot.choices and singular(detail.slot.label) == singular(noun):
                self.details.remove(detail)
                many = isinstance(detail.value, list) and len(detail.value) > 1
                return f"the {detail.words(voice)} {plural(noun) if many else singular(noun)}"
        determiner = ("your" if voice.exact else "my") if self.action.mine else "the"
        owned = self.action.mine or self.details or any(value.ref for value in self.wish.values)
        if noun in table("nouns")["of_the_service"] and not owned:
            determiner = "the service's"
        return f"{determiner} {self.described(noun)}"

    def described(self, noun: str) -> str:
        """The noun after the values that can stand before it: "open high-priority tickets"."""
        placed = 0
        if self.action.sense in ("find", "list", "create"):
            for detail in sorted(self.details, key=lambda one: -one.leads):
                wanted = placed < 2 and self._goes_before(detail)
                if wanted and (word := detail.form("before", self.voice, self.action)):
                    self.details.remove(detail)
                    noun = f"{word} {noun}" if placed else self._qualified(word, noun)
                    placed += 1
        self._many = is_plural(noun)
        return noun

    def more(self, after_noun: bool = True) -> str:
        """What follows the object or, in a set phrase, its last word."""
        voice, share = self.voice, _APART.get(self.voice.register, 0.15)
        tails: list[str] = []
        nested = False
        if len(self.details) == 1 and not self.details[0].slot.traits.get("place"):
            share = 0.0  # or the request itself would say nothing
        if self.action.seeks and voice.chance(0.25):
            self._shuffle()
        for detail in self.details:
            crowded = len(tails) >= MOST_TAILS + voice.exact and not (
                voice.exact and detail.is_flag
            )
            apart = not (detail.places or detail.earlier) and (crowded or voice.chance(share))
            form = "nested" if nested and detail.is_parent and not detail.direction else "tail"
            tail = "" if apart else detail.form(form, voice, self.action, self._many)
            if tail and (after_noun or not NEEDS_A_NOUN.match(tail)):
                tails.append(tail)
                nested = nested or detail.is_parent
            else:
                self.aside.append(detail)
        self.details = []
        if after_noun and self.action.sense == "find":
            tails = self._as_clauses(tails)
        return self.action.rest + joined(tails)

    def _as_clauses(self, tails: list[str]) -> list[str]:
        """Some phrases grow into relative clauses, and a second one is joined with "and"."""
        voice, grown, open_clause = self.voice, [], False
        for tail in tails:
            first, _, rest = tail.partition(" ")
            if voice.chance(0.4):
                if first in table("verbs")["as_clauses"] and not rest.startswith("the "):
                    tail = f"that {table('verbs')['as_clauses'][first][self._many]} {rest}"
                elif first.endswith("ed"):
                    forms = ("were", "was") if rest.startswith("by ") else ("are", "is")
                    tail = f"that {forms[not self._many]} {tail}"
            if tail.startswith("that "):
                tail, open_clause = tail.replace("that", "and", 1) if open_clause else tail, True
            elif not tail.startswith(("with ", ",")):
                open_clause = False
            grown.append(tail)
        return grown

    def _goes_before(self, detail: Detail) -> bool:
        if self.voice.exact:
            return detail.slot.role in ("status", "reaction") and not isinstance(detail.value, list)
        return self.voice.chance(detail.leads)

    def _shuffle(self) -> None:
        """The values of a search may come in any order, but for records and paging."""
        free = [
            at
            for at, one in enumerate(self.details)
            if not (one.noun or one.slot.traits.get("manner"))
        ]
        moved = self.voice.rng.sample([self.details[at] for at in free], len(free))
        for at, detail in zip(free, moved, strict=True):
            self.details[at] = detail

    def _qualified(self, word: str, noun: str) -> str:
        """A kind of thing may name it alone: "museums", not "museum attractions"."""
        if self.action.seeks and head(word) in table("nouns")["kinds"] and self.voice.chance(0.85):
            return plural(word) if is_plural(noun) else word
        return f"{word} {noun}"

    def _quantity(self) -> str:
        """The object as an amount: "5 gallons", "$20 of credit". A text is itself."""
        for detail in self.details:
            text = detail.slot.role == "text" and self.action.sense == "act"
            measured = head(self.noun) == (
                detail.slot.label if text else singular(detail.slot.unit)
            )
            if (
                measured or (detail.slot.role == "money" and is_mass(self.noun))
            ) and not detail.earlier:
                self.details.remove(detail)
                amount = detail.words(self.voice)
                link = self.voice.word_from((" of ", " in ", " "))
                return (
                    amount
                    if measured or self.noun in ("money", "cash")
                    else f"{amount}{link}{self.noun}"
                )
        return ""

    def _own_noun(self, thing: str) -> str:
        """The object without what the values say anyway: the "site form" of site 3 is a "form"."""
        whole, _, aspect = thing.rpartition(" ")
        for detail in self.details if whole else ():
            owner, named, after = thing.partition(f" {detail.slot.label}")
            if self.action.sense == "update" and named and after in ("", " state", " status"):
                return owner
            if self.action.seeks and singular(aspect) in table("nouns")["aspects"]:
                detail.noun = detail.noun or (whole if _is_key(detail.slot) else "")
        for detail in self.details * 2:
            if detail.noun and thing.startswith(f"{detail.noun} "):
                thing = thing[len(detail.noun) + 1 :]
        return thing

    def _is_target(self, detail: Detail) -> bool:
        """Whether the value says which record the action is done to."""
        slot, sense = detail.slot, self.action.sense
        joins = self.action.verb in ("add", "attach") and detail.noun == self.noun
        if (sense == "create" and not joins) or not self.noun or slot.kind in ("flag", "object"):
            return False
        if is_plural(self.noun) != (slot.kind == "list") or detail.within:
            return False
        if detail.noun:
            named = (detail.noun, slot.noun) if slot.traits.get("identifies") else (detail.noun,)
            return not self._heads.isdisjoint(map(head, named))
        if slot.traits.get("not_a_name") or sense == "find":
            return False
        if slot.role == "path":
            return head(self.noun) in table("nouns")["at_a_path"]
        named_alike = slot.required and head(slot.label) in self._heads and sense != "update"
        known_by = slot.label.rpartition(" ")[0]
        ours = (
            head(known_by) in self._heads
            if known_by
            else not slot.about or bool(slot.about & self._heads)
        )
        return (_is_key(slot) and ours) or (named_alike and slot.kind == "text")


def _is_key(slot: Slot) -> bool:
    return slot.required and head(slot.label) in table("nouns")["keys"]


@cache
def _heads(things: tuple[str, ...]) -> set[str]:
    return set(map(head, things))
