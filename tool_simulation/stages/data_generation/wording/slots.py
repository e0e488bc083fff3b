"""What an argument means, read from its name, type and description."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

from tool_simulation.core.toolset import Schema
from tool_simulation.stages.data_generation.wording.actions import (
    Action,
    first_sentence,
    verb_senses,
)
from tool_simulation.stages.data_generation.wording.lexicon import (
    capital,
    is_plural,
    prose,
    singular,
    split_words,
    table,
)
from tool_simulation.stages.environments.values import choices, flatten
from tool_simulation.stages.environments.values.conventions import states_region

_ANSWER = re.compile(r"['\"]?\b(true|false)['\"]? for ([a-z][a-z -]{3,40}?)(?=[,.;]| or | and |$)")
_CONDITION = re.compile(
    r"\b(?:whether|if) (the [\w -]{3,30}?) (must|should) ((?:(?! or )[\w -]){3,60})$", re.IGNORECASE
)
_LEADING_NOUN = re.compile(r"(?:The|An?) ([a-z][a-z' ]{3,40}?)(?=$|,| (?:to|for|in|that|which) )")


@dataclass(slots=True)
class Slot:
    name: str
    labels: tuple[str, ...]  # what it is called; the first is the plainest
    role: str  # its section in data/roles.toml
    noun: str  # what it counts, identifies or switches on
    kind: str  # flag, number, choice, text, list or object
    about: frozenset[str] = frozenset()  # the words of its description
    link: str = ""  # the preposition that the descriptions put before it
    unit: str = ""
    required: bool = False
    wildcard: bool = False  # left out, it means "any"
    has_region: bool = False  # a place that must have one, so the agent can add it
    choices: list[Any] = field(default_factory=list)
    own: dict[bool, str] = field(default_factory=dict)  # a flag's sentences, from its description
    fields: dict[str, "Slot"] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.labels[0]

    @property
    def traits(self) -> dict[str, Any]:
        return table("roles")[self.role]  # type: ignore[no-any-return]


def read_slots(schema: Schema, depth: int = 0) -> dict[str, Slot]:
    """The slots of an object's properties. Those that one role would confuse go by their names."""
    required = schema.get("required", ())
    slots = {
        name: read_slot(name, part, name in required, depth)
        for name, part in schema.get("properties", {}).items()
    }
    shared = Counter(slot.role for slot in slots.values())
    for slot in slots.values():
        if shared[slot.role] > 1 and not slot.traits.get("repeats") and slot.kind != "flag":
            slot.role = "figure" if slot.kind == "number" else "other"
    return slots


def link_slots(slots: dict[str, Slot], description: str) -> None:
    """Takes prepositions from a tool's description: "Move a plant to another bed"."""
    sentence = first_sentence(description).lower()
    pair = [slot for slot in slots.values() if slot.required and slot.kind == "text"]
    if "distance between" in sentence and len(pair) == 2:
        pair[0].role, pair[1].role = "origin", "destination"
    for slot in slots.values():
        noun = re.escape((slot.noun if slot.traits.get("identifies") else "") or slot.label)
        if found := re.search(
            rf" (to|from|into|onto|in|on|at) (?:an?|the|another) (?:\w+ )?{noun}\b", sentence
        ):
            slot.link = found[1]
        plain = slot.role in ("other", "matter", "option", "figure") or slot.label == "target"
        if slot.link and plain:
            slot.role = "linked_option" if slot.kind == "choice" else "linked"


def name_slots(slots: dict[str, Slot], action: Action) -> None:
    """Gives its part to an argument that is the action's own object."""
    for slot in slots.values():
        whole_body = slot.name == "body" and slot.kind != "text"
        is_a_name = slot.kind == "text" and not slot.traits.get("quoted")
        if action.sense == "create" and is_a_name and slot.label == action.thing:
            slot.role, slot.labels = "name", ("name",)
        elif slot.role == "flag_verb" and slot.label.startswith(f"{singular(action.thing)} "):
            slot.role, slot.noun = "flag_has", slot.label  # "deploy previews", among deploys
        elif action.sense == "create" and slot.label in ("filename", "file name"):
            slot.role = "name"
        elif whole_body and action.sense == "delete" and slot.role == "payload":
            slot.role, slot.noun = "id", singular(action.thing)
            slot.labels = (f"{slot.noun} IDs",)
        elif whole_body and slot.kind == "flag":
            slot.role, slot.noun, slot.labels = "flag", action.thing, (action.thing,)
        elif whole_body and slot.role == "entries":
            slot.labels = (action.thing,)
        elif slot.name.endswith("_body") and (clashing := slots.get(slot.name[:-5])):
            slot.labels = (f"new {clashing.label}",)


def read_slot(name: str, schema: Any, required: bool = False, depth: int = 0) -> Slot:
    schema = schema if depth else flatten(schema, depth=3)
    words, kind = prose(name) or name, _kind(schema)
    if name == "body" and kind == "text" and "type" not in schema:
        kind = "list"  # any JSON, and not prose
    description = str(schema.get("description", ""))
    role, noun = _role(words, kind, f"{schema.get('format', '')} {description[:300]}")
    if kind == "choice" and role == "other" and "enum" not in schema:
        role, noun = _role(words, "text", description[:300])
    if role == "other" and kind == "text" and required and words.isalpha():
        role = "matter"
    if role == "other" and kind == "choice" and all(str(one).isalpha() for one in choices(schema)):
        role = "option"
    if picks_verb(name, schema) and not depth:
        role = "command"
    slot = Slot(name, _labels(words, description), role, noun, kind, required=required)
    slot.about = frozenset(map(singular, split_words(description[:200])))
    if dangling := re.search(
        r" (?:that|which) .* (in|on|at|from|to)$", first_sentence(description)
    ):
        slot.link = dangling[1]
    slot.has_region = states_region(schema)
    default = schema.get("default")
    asks_for_a_thing = role in ("flag_has", "flag")  # so that false, as a default, asks for nothing
    slot.wildcard = is_wildcard(default) and kind != "flag"
    slot.wildcard |= asks_for_a_thing and (default is False or is_wildcard(default))
    if kind == "number" and role not in ("count", "party", "duration"):
        slot.unit = _unit(words, description, role)
    elif kind == "flag":
        slot.own = _flag_sentences(description)
    elif kind in ("list", "object"):
        slot.fields = read_slots(schema.get("items", schema), depth + 1)
    if [name.split()[0] for name in map(prose, slot.fields) if name] == ["old", "new"]:
        slot.role = "replacements"
    elif kind == "list" and slot.fields:
        slot.role = "entries"
    slot.choices = choices(schema.get("items", schema)) or choices({**schema, "type": "string"})
    return slot


@lru_cache(maxsize=4096)
def field_slot(name: str) -> Slot:
    """The slot of a field of which only the name is known."""
    return read_slot(name, {})


def is_wildcard(value: Any) -> bool:
    """Whether the value means "no preference"."""
    return isinstance(value, str) and value.lower() in table("values")["wildcards"]


def picks_verb(name: str, schema: Schema) -> bool:
    """Whether the argument says what the tool does: action = "archive", or unlock = true."""
    if schema.get("type") == "boolean":
        return name.lower() in table("verbs")["opposites"]
    words = split_words(name)
    if words[-1:] != ["mode"] and name.lower() not in ("method", "action", "operation", "command"):
        return False
    listed = [str(choice) for choice in choices(schema)]
    if name == "method" and listed and all(is_plural(prose(choice)) for choice in listed):
        return True  # each names what to list
    firsts = [(split_words(choice) or [""])[0] for choice in listed]
    verbs = [first in verb_senses() for first in firsts]
    # A mode among "auto", "cool" and "heat" is a setting.
    return bool(verbs) and (all(verbs) if words[-1] == "mode" else sum(verbs) > len(verbs) * 0.6)


def _kind(schema: Schema) -> str:
    type_, listed = schema.get("type"), {str(one).lower() for one in choices(schema)}
    if type_ == "boolean" or listed == {"true", "false"}:
        return "flag"
    if type_ in ("integer", "number") or (listed and all(map(str.isdecimal, listed))):
        return "number"
    if type_ in ("array", "object"):
        return "list" if type_ == "array" else "object"
    return "choice" if listed else "text"


@cache
def _rules() -> list[tuple[str, re.Pattern[str], re.Pattern[str], list[str]]]:
    return [
        (
            role,
            re.compile(rule["name"], re.I),
            re.compile(rule.get("about", ""), re.I),
            rule["kinds"],
        )
        for role, rule in table("roles").items()
        if "name" in rule
    ]


def _role(words: str, kind: str, about: str) -> tuple[str, str]:
    for role, name, description, kinds in _rules():
        if kind in kinds and (match := name.fullmatch(words)) and description.search(about):
            if role == "flag_verb" and words.split()[0] not in verb_senses():
                continue
            return role, next((part for part in match.groups() if part), "")
    return "other", ""


def _labels(words: str, description: str) -> tuple[str, ...]:
    described = _LEADING_NOUN.match(first_sentence(description))
    if described and (len(words) < 3 or len(words.split()[-1]) == 1):
        return (described[1],)
    if (numbered := re.fullmatch(r"(\D{3,}?) ?([1-9])", words)) and "line" not in words:
        return (f"{table('values')['ordinals'][int(numbered[2]) - 1]} {numbered[1]}",)
    if known := table("nouns")["stamps"].get(words):
        return (known,)
    if stamp := re.fullmatch(r"(\w+ed) (at|on|by)", words):
        return (f"{stamp[1]} {'by' if stamp[2] == 'by' else 'date'}",)
    if table("values")["units"].get(words):
        return (f"number of {table('values')['units'][words]}",)
    words = table("nouns")["short_for"].get(words, words)
    return (words, *table("nouns")["labels"].get(words, ()))


def _unit(words: str, description: str, role: str) -> str:
    units = table("values")["units"]
    if " " in words and words.split()[-1] in units:
        return ""  # the label says it already
    stated = re.findall(r"\b(?:in|of) (?:US )?(\w+)\b(?! per|/)", description[:300])
    unit = next((units[w] for w in map(str.lower, [*words.split(), *stated]) if w in units), "")
    return unit or ("dollars" if role == "money" else "")


def _flag_sentences(description: str) -> dict[bool, str]:
    sentences = {
        answer == "true": f"I want {meaning}."
        for answer, meaning in _ANSWER.findall(description.lower())
        if " " in meaning
    }
    if condition := _CONDITION.search(first_sentence(description)):
        subject, modal, rest = condition.groups()
        denial = "doesn't need to" if modal == "must" else "shouldn't"
        sentences[True] = capital(f"{subject} {modal} {rest}.")
        sentences[False] = capital(f"{subject} {denial} {rest}.")
    return sentences
