"""A wish with its verb: "close ticket 7", or a whole sentence such as "Is it raining?"."""

import re
from functools import cache

from tool_simulation.stages.data_generation.wording.actions import Action, head
from tool_simulation.stages.data_generation.wording.clauses import MOST_TAILS, Clause
from tool_simulation.stages.data_generation.wording.details import Detail
from tool_simulation.stages.data_generation.wording.lexicon import (
    be,
    is_mass,
    listed,
    plural,
    singular,
    split_words,
    table,
)
from tool_simulation.stages.data_generation.wording.slots import field_slot
from tool_simulation.stages.data_generation.wording.voice import phrases

_PLAIN_FLAGS = ("flag", "flag_adjective")
_BLANK = re.compile(r"\{(\w+)")
_PARTICLE_AFTER_IT = re.compile(r"^(\w+) (up|on|off|out|in|down|back) it\b")


def is_sentence(request: str) -> bool:
    return request[-1] in ".?"


def request(clause: Clause, whole: bool) -> str:
    """The user's words for a wish: an order or, only if `whole`, maybe a finished sentence."""
    voice, action = clause.voice, clause.action
    mood = "any" if whole and not clause.unnamed and voice.chance(0.5) else "order"
    if clause.wish.about and not action.seeks:
        return f"{order(clause)} and tell me the {field_slot(clause.wish.about).label}"
    if clause.wish.about:
        label = field_slot(clause.wish.about).label
        it = clause.phrase()
        shape = "about_it" if it == "it" else "about"
        return voice.say(f"user.{shape}.{mood}", label=label, be=be(label), it=it)
    if idiom := _idiom(clause, whole):
        return idiom
    if not action.seeks:
        return order(clause)
    if clause.target or clause.unnamed:
        shape = "contents" if head(clause.noun) in table("nouns")["at_a_path"] else "record"
        shape = "record" if action.verb not in ("read", "list") else shape
    else:
        shape = "browse" if action.sense == "find" and clause.wish.browsing else action.sense
    template = voice.template(f"user.{shape}.{mood}")
    while "{things}" in template and is_mass(clause.noun):
        template = voice.plainly(f"user.{shape}.order")
    if "{things}" in template:
        return template.format(things=clause.described(plural(clause.noun)), more=clause.more())
    thing = clause.phrase()
    while ", " in thing and not re.search(r"\{thing\}[.?]?$", template):  # an aside ends it
        template = voice.template(f"user.{shape}.order")
    return template.format(thing=thing, be=be(clause.noun))


def order(clause: Clause) -> str:
    """The wish as a plain order."""
    if clause.action.sense == "update" and (change := _change(clause)):
        return change
    verb, thing = clause.voice.word_from(clause.action.verbs), clause.thing()
    return _PARTICLE_AFTER_IT.sub(r"\1 it \2", f"{verb} {thing}".rstrip()) + clause.more()


def _idiom(clause: Clause, whole: bool) -> str:
    """A set phrase for this action, if one comes up whose blanks are all given."""
    voice = clause.voice
    options = _idioms(clause.action, voice.held_out)
    if not options or clause.action.rest or not voice.chance(0.6 if clause.noun else 1):
        return ""
    template = voice.any_of(voice.any_of(options))
    given = {one.slot.role: one for one in clause.details if not one.earlier}
    given |= {"it": clause.target} if clause.target else {}
    needed = [blank for blank in _BLANK.findall(template) if blank != "more"]
    fits = all(blank in given for blank in needed) and ("it" in needed) == ("it" in given)
    if not fits or (is_sentence(template) and not whole):
        return ""
    blanks = {role: given[role].words(voice) for role in needed}
    clause.details = [one for one in clause.details if one.slot.role not in blanks]
    return template.format(more=clause.more(after_noun=False), **blanks)


@cache
def _idioms(action: Action, held_out: bool) -> list[list[str]]:
    sense = "seek" if action.seeks else action.sense
    keys = dict.fromkeys((f"{sense} {action.thing}", f"{sense} {head(action.thing)}", action.verb))
    return [entry for key in keys for entry in phrases(f"idioms.{key}", held_out)]


def _change(clause: Clause) -> str:
    """An update by what changes: "set the plan of account 7 to plus"."""
    voice = clause.voice
    placing = [one for one in clause.details if one.places]
    rest = [one for one in clause.details if one not in placing]
    changes = [
        one for one in rest if not (one.is_flag or one.earlier or one.slot.traits.get("manner"))
    ]
    changes = (
        changes or [one for one in rest if one.slot.role in _PLAIN_FLAGS and not one.earlier][:1]
    )
    if not changes:
        return ""
    about = set(map(singular, clause.action.thing.split()))
    # In update_ticket_status, the status is the change. The rest only goes with it.
    named = [one for one in changes if one.slot.required and head(one.slot.label) in about]
    changes = named or changes
    first, *others = changes if voice.exact else changes[:MOST_TAILS]
    rest = [one for one in rest if one is not first and one not in others]
    clause.details = placing
    it = clause.phrase()

    label, value = first.label(voice).removeprefix("new "), first.words(voice)
    if first.is_flag:
        yes = str(first.value).lower() == "true"
        states = (
            ("on", "off")
            if first.slot.role == "flag"
            else (first.slot.noun, f"not {first.slot.noun}")
        )
        value = states[not yes]
    template = voice.plainly(f"user.change.{_form_of_change(clause, first, it)}")
    text = _by_verb(clause, first, it) or template.format(it=it, label=label, be=be(label), v=value)
    parts = [f"the {one.label(voice)} to {one.words(voice)}" for one in others]
    if parts and not (text.startswith(("change the", "set the")) and text.endswith(f"to {value}")):
        parts = [f"set {listed(parts)}"]
    # What is left says how. The user gives it a sentence; the agent keeps it close.
    clause.details, clause.aside = (rest, []) if voice.exact else ([], clause.aside + rest)
    return listed([text, *parts]) + clause.more().removeprefix(clause.action.rest)


def _by_verb(clause: Clause, change: Detail, it: str) -> str:
    """A new status as a verb, unless another tool has that verb: "pause it"."""
    if change.slot.role != "status" or not clause.voice.chance(0.6):
        return ""
    verbs = table("values")["state_verbs"].get(" ".join(split_words(str(change.value))), ())
    free = [verb for verb in verbs if verb.split()[0] not in clause.reader.vocabulary.verbs]
    return str(clause.voice.any_of(free)).replace("*", it) if free else ""


def _form_of_change(clause: Clause, change: Detail, it: str) -> str:
    slot = change.slot
    whole = slot.traits.get("direct") or head(slot.label) == head(clause.noun)
    if whole and not (clause.target or clause.unnamed):
        return "switch" if change.is_flag or change.value in ("on", "off") else "whole"
    if slot.role in ("replacements", *_PLAIN_FLAGS):
        return slot.role
    if it == "it":
        return "its"
    has_own = slot.role in table("user")["change"] and not change.within
    return slot.role if has_own and clause.voice.chance(0.5) else "field"
