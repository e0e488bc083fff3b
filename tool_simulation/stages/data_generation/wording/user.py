"""The user's turns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from tool_simulation.core.toolset import Tool
from tool_simulation.stages.data_generation.plan import Beat, Wish
from tool_simulation.stages.data_generation.wording.actions import head
from tool_simulation.stages.data_generation.wording.clauses import NEEDS_A_NOUN, Clause
from tool_simulation.stages.data_generation.wording.details import Detail, details_of, joined
from tool_simulation.stages.data_generation.wording.lexicon import (
    capital,
    listed,
    singular,
    split_words,
    table,
)
from tool_simulation.stages.data_generation.wording.orders import is_sentence, request
from tool_simulation.stages.data_generation.wording.reader import Reader
from tool_simulation.stages.data_generation.wording.slots import field_slot
from tool_simulation.stages.data_generation.wording.speech import as_code, say_value
from tool_simulation.stages.data_generation.wording.voice import Voice

_MOST_ASIDES = 5  # more values than this are pasted, and not said one by one
_FACTS = ("path", "secret", "username")  # roles whose values the user knows, and does not choose
_TO_THE_AGENT = re.compile(r"\b(?:me|us)\b|^(?:show|display|recommend|suggest|list|fetch|report) ")


def stray_topics(tools: Sequence[Tool]) -> list[str]:
    """The topics of data/stray.toml that no tool comes near."""
    text = " ".join(f"{tool.name} {tool.description}" for tool in tools)
    words = set(map(singular, set(split_words(text))))
    topics = table("stray")
    return [topic for topic in topics if words.isdisjoint(topics[topic]["words"])]


class User:
    def __init__(
        self, reader: Reader, voice: Voice, topics: Sequence[str], small_talk: str
    ) -> None:
        self._reader, self._voice = reader, voice
        self._topics, self._small_talk = topics, small_talk
        self._has_asked = self._was_refused = False

    def say(self, beat: Beat, first: bool) -> str:
        voice = self._voice
        match beat.move:
            case "request":
                text = self._decorated(self._request(beat.wishes), first, _setting(beat.wishes[0]))
            case "again" | "supply" | "correct":
                text = self._amendment(beat)
            case "stray":
                order = voice.say(f"stray.{voice.any_of(self._topics)}.wishes")
                text = self._decorated([self._sentence(order, own=False)], first, "chatty")
            case "chat" if first:
                text = voice.say(f"user.small_talk.{self._small_talk}")
            case move:
                text = voice.say(f"user.{move}")
        self._was_refused = beat.outcome == "invalid"
        if beat.wishes:
            self._has_asked = True
            only = len(beat.wishes) == 1 and beat.wishes[0].effect != "list"
            voice.last_subject = head(beat.wishes[0].noun) if only else ""
        if voice.register in ("terse", "casual") and voice.chance(0.5):
            return _relaxed(text)
        return text

    def _request(self, wishes: Sequence[Wish]) -> list[str]:
        voice = self._voice
        clauses = [Clause(wish, self._reader, voice) for wish in wishes]
        twin = self._twin(wishes)
        if twin and voice.chance(0.6):
            first = self._sentences(clauses[0], request(clauses[0], whole=True))
            return [*first, self._fragment("user.twin", [twin], clauses[0])]
        sentences: list[str] = []
        in_order = any(v.ref and v.ref.how == "new" for wish in wishes for v in wish.values)
        links = "user.in_order" if in_order else "user.together"
        while clauses:
            clause = clauses.pop(0)
            order = request(clause, whole=not sentences and not (clauses and voice.chance(0.5)))
            short = not (clause.aside or is_sentence(order) or " and " in order or "," in order)
            if clauses and short and voice.chance(0.6):
                clause = clauses.pop(0)
                order = voice.say(f"{links}.both", first=order, second=request(clause, whole=False))
            # "I'm free on Friday" before two wishes would seem to hold for both.
            link, leads = links if sentences else "", len(wishes) == 1
            sentences += self._sentences(clause, order, link, leads=leads)
        return sentences

    def _twin(self, wishes: Sequence[Wish]) -> Detail | None:
        """The one value in which the second of two wishes differs from the first."""
        if len(wishes) != 2 or wishes[0].tool.name != wishes[1].tool.name:
            return None
        first, second = wishes[0].arguments, wishes[1].arguments
        differing = [value for value in wishes[1].values if value.value != first.get(value.name)]
        if first.keys() != second.keys() or wishes[0].about != wishes[1].about:
            return None
        details = details_of(differing, self._reader.slots(wishes[1].tool), fresh=False)
        plain = len(details) == 1 and not details[0].is_flag
        return details[0] if plain and details[0].slot.role not in ("command", "status") else None

    def _sentences(
        self, clause: Clause, order: str, links: str = "", *, leads: bool = True
    ) -> list[str]:
        """A wish's sentence, among those of the values that stand apart."""
        voice = self._voice
        main = voice.say(f"{links}.further", do=order) if links else self._sentence(order)
        before: list[str] = []
        after: list[str] = []
        if len(clause.aside) > _MOST_ASIDES:
            pasted = {one.slot.name: one.value for one in clause.aside}
            if pasted.items() <= clause.wish.arguments.items():
                return [main, voice.say("user.settings", v=as_code(pasted))]
        for detail in clause.aside:
            wanted = leads and not links and voice.chance(0.5)
            lead = wanted and detail.form("lead", voice, clause.action)
            if lead and not (lead.endswith(",") and any(one.endswith(",") for one in before)):
                before.append(lead)
            else:
                after.append(detail.form("sentence", voice, clause.action))
        after += self._by_the_way(clause)
        before.sort(key=lambda lead: lead.endswith(","))
        if before and before[-1].endswith(",") and not re.match(r"I\b", main):
            main = main[0].lower() + main[1:]
        voice.rng.shuffle(after)
        return [*before, main, *after]

    def _by_the_way(self, clause: Clause) -> Iterator[str]:
        """Remarks that look like values and are none: a filter that does not matter, the date."""
        voice, slots = self._voice, self._reader.slots(clause.wish.tool).values()
        for slot in slots if clause.action.seeks else ():
            free = slot.wildcard and slot.name not in clause.wish.arguments
            if free and voice.chance(0.22 if slot.kind == "flag" else 0.07):
                yield Detail(slot, "any").form("sentence", voice, clause.action)
        if voice.chance(0.08) and any(slot.traits.get("day") for slot in slots):
            far_off = replace(voice, today=date.min)  # or the date would be said as "today"
            today = say_value(voice.today.isoformat(), field_slot("date"), far_off)
            yield voice.say("user.today", date=today)

    def _sentence(self, order: str, own: bool = True) -> str:
        if is_sentence(order):
            return order
        voice = self._voice
        own = (
            own
            and not _TO_THE_AGENT.search(order)
            and voice.register != "terse"
            and voice.chance(0.3)
        )
        frames = "user.frames.own" if own else f"user.frames.{voice.register}"
        return voice.say(frames, do=order, Do=capital(order))

    def _decorated(self, sentences: list[str], first: bool, setting: str) -> str:
        voice = self._voice
        opening, closing = table("user")["registers"][voice.register]["frills"]
        if not first:
            if self._has_asked and voice.register != "terse" and voice.chance(0.5):
                sentences.insert(0, voice.say("user.carry_on"))
        elif voice.chance(opening if len(sentences) < 3 else opening / 3):
            sort = setting if voice.register == "chatty" and voice.chance(0.6) else voice.register
            sentences.insert(0, voice.say(f"user.opening.{sort}"))
            closing *= 1 if voice.register == "polite" else 0.2  # one flourish will do
        if voice.chance(closing if first else closing / 3):
            sentences.append(voice.say(f"user.closing.{voice.register}"))
        return " ".join(sentences)

    def _amendment(self, beat: Beat) -> str:
        """A turn that gives only values: for a question, a repeat or a change of mind."""
        voice, parts = self._voice, []
        for wish in beat.wishes:
            said = [value for value in wish.values if value.source == "said"]
            if not said:
                continue
            clause, slots = Clause(wish, self._reader, voice), self._reader.slots(wish.tool)
            changed = [value for value in said if value.replaces is not None]
            if beat.move == "correct" and 0 < len(changed) < len(said):  # the answer comes first
                asked = details_of((one for one in said if one not in changed), slots, fresh=False)
                answer, said = self._fragment("user.supply", asked, clause), changed
                parts.append(answer if answer[-1] in ".!?" else f"{answer}.")
            details = details_of(said, slots, fresh=False)
            if any(detail.slot.role == "command" for detail in details):
                order = request(clause, whole=False)
                parts += self._sentences(
                    clause, order, "user.together" if beat.move == "again" else ""
                )
                parts[:0] = [voice.say("user.correct.start")] if beat.move == "correct" else []
            elif (
                beat.move == "correct"
                and _replaced(details, said[0].replaces)
                and (parts or voice.chance(0.4))
            ):
                old = say_value(said[0].replaces, details[0].slot, voice)
                parts.append(voice.say("user.correct.swap", v=details[0].words(voice), old=old))
            else:
                parts.append(self._fragment(f"user.{beat.move}", details, clause))
        return " ".join(parts) or voice.say("user.retry")

    def _fragment(self, key: str, details: list[Detail], clause: Clause) -> str:
        voice, only, answers = self._voice, details[0], key == "user.supply"
        if len(details) == 1 and self._speaks_for_itself(only, clause, answers):
            by_id = answers and only.noun and not (only.ref and only.ref.how != "id")
            said = say_value(only.value, only.slot, voice) if by_id and voice.chance(0.8) else ""
            if only.noun or self._was_refused or only.slot.unit or voice.chance(0.8):
                is_fact = (
                    only.noun or only.slot.traits.get("identifies") or only.slot.role in _FACTS
                )
                form = "fact" if answers and is_fact else "value"
                form = "instead" if answers and self._was_refused else form
                text = voice.say(f"{key}.{form}", v=said or only.in_general(voice))
                return capital(text) if text.startswith(("the ", f"{only.noun} ")) else text
        telling = all(one.slot.traits.get("telling") for one in details)
        if len(details) <= 3 and (telling or not answers) and voice.chance(0.6):
            tails = [detail.form("tail", voice, clause.action) for detail in details]
            stiff = answers and tails[0].startswith(("with ", "for the "))
            if not stiff and all(tail and not NEEDS_A_NOUN.match(tail) for tail in tails):
                more = joined(tails).lstrip(", ")
                return voice.say(f"{key}.tails", more=more, More=capital(more))
        # To "change the status" of a search would sound like an edit.
        edits = clause.action.seeks and any(one.slot.role == "status" for one in details)
        if not (answers or edits or any(one.is_flag or one.noun for one in details)):
            fields = listed(
                [f"the {one.label(voice)} to {one.words(voice, labelled=True)}" for one in details]
            )
            return voice.say(f"{key}.fields", fields=fields)
        sentences = [detail.form("sentence", voice, clause.action) for detail in details]
        return " ".join([voice.say(f"{key}.start"), *sentences]).lstrip()

    def _speaks_for_itself(self, detail: Detail, clause: Clause, asked_for: bool) -> bool:
        """Whether the bare value could belong to no other argument."""
        slot = detail.slot
        if detail.is_flag or detail.within or slot.role == "replacements":
            return False
        names_itself = slot.kind == "choice" and not slot.traits.get("manner")
        if asked_for or detail.noun or slot.traits.get("telling") or names_itself:
            return True
        kinds = [other.kind for other in self._reader.slots(clause.wish.tool).values()]
        alike = ("text", "list") if slot.kind in ("text", "list") else (slot.kind,)
        return sum(kind in alike for kind in kinds) == 1 and (
            slot.kind != "number" or len(kinds) == 1
        )


def _setting(wish: Wish) -> str:
    """The list of user.opening that holds a chatty user's reasons for such a wish."""
    named = any(value.ref for value in wish.values)
    return "leisure" if wish.browsing else "work" if named else "chatty"


def _replaced(details: list[Detail], old: object) -> bool:
    only = details[0]
    plain = len(details) == 1 and not (only.noun or only.is_flag or only.within)
    return plain and isinstance(old, str | int | float)


def _relaxed(text: str) -> str:
    """As typed in a hurry: no capital at the start and no full stop. Values keep their case."""
    first = text.partition(" ")[0].rstrip(",.")
    if first[:1].lower() + first[1:] in table("user")["may_lose_capital"]:
        text = text[0].lower() + text[1:]
    return text.removesuffix(".") if not text.endswith("..") else text
