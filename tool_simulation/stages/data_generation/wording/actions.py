"""What a tool does, as a verb and its object, read from its name and description."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from tool_simulation.core.toolset import Tool
from tool_simulation.stages.data_generation.wording.lexicon import (
    is_mass,
    is_plural,
    plural,
    prose,
    singular,
    split_words,
    table,
)

_NAMESPACE = re.compile(r"^(?:[A-Za-z]+_\d+_|.*[.:/]|.*__)(?=[A-Za-z]{3})")
_PREAMBLE = re.compile(r"(?s).*[Dd]escription: |\[\w+\] |(?:This \w+|Use this \w+ to) (?:will )?")
_VERSION = re.compile(r"(?:[_-]v?|V)\d+(?=$|[_A-Z-])|(?<=[a-z]{3})\d+$")
_GLUED_VERB = re.compile(r"(?:get|put|patch|delete|list|create|update)([a-z]{3,})")
_ONLY_A_STATE = re.compile(r"|\w+(?:ing|ed)")
_OWN = re.compile(r"(?:by|of|for) the (?:current|currently \w+|authenticated|logged.in) user\b")
_WHOSE = re.compile(r"( of an? ([a-z]+))(?: given| using| based| with|$)")
_POSSESSOR = re.compile(r"^(?:an? |the )?(?:\w+ )?\w+'s ")
_BRAND = re.compile(r"\b[A-Z][a-z]+[A-Z]\w+ ")
_MARKUP = re.compile(r"\]\([^)]*\)|\([^)]*\)|[\[`*]")
_SENSES_BY_METHOD = {"GET": "get", "DELETE": "delete", "PUT": "update", "PATCH": "update"}


@dataclass(frozen=True, slots=True)
class Action:
    verb: str
    thing: str  # its object, with no article
    rest: str = ""  # what sets it apart from its siblings: " with sizes"
    sense: str = "act"  # find, list, read, create, update, delete or act
    verbs: tuple[str, ...] = ()  # every verb and object that may stand for these
    things: tuple[str, ...] = ()
    mine: bool = False  # the object is the user's own

    @property
    def seeks(self) -> bool:
        return self.sense in ("find", "list", "read")


class Vocabulary:
    """The actions of one API. No word stands in for another if a sibling tool has it."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        self._readings = {tool.name: _readings(tool) for tool in tools}
        everything = [action for found in self._readings.values() for action in found]
        self._claims = Counter(
            claim for found in self._readings.values() for claim in set(map(_claim, found))
        )
        self.verbs = {action.verb for action in everything}

    def action(self, tool: Tool, command: str = "") -> Action:
        """What the tool does or, given the value of an argument that picks one, that command."""
        named, *described = self._readings.get(tool.name) or _readings(tool)
        if command:
            said = prose(command).split()
            chosen = _parse(["list", *said] if _is_a_list(command, named) else said, ())
            if chosen and _ONLY_A_STATE.fullmatch(chosen.thing):
                chosen = replace(chosen, thing=f"{chosen.thing} {named.thing}".lstrip())
            if chosen and chosen.verb in ("watch", "ignore", "mute", "follow"):
                chosen = replace(chosen, thing=chosen.thing.removesuffix(" subscription"))
            named = chosen or named
            described = []
        described = [other for other in described if self._agrees(other, named)]
        things = [named.thing, *(other.thing for other in described)]
        if _is_vague(named.thing) and described:
            del things[0]
        sense = _sense(replace(named, thing=things[0]))
        things += [word for thing in things for word in self._other_nouns(named, thing)]
        verbs = [named.verb] + [
            verb
            for verb in table("verbs")["synonyms"].get(named.verb, ())
            if not self._claims[_claim(replace(named, verb=verb))]
        ]
        mine = bool(_OWN.search(first_sentence(tool.description))) and sense in ("list", "read")
        things = [thing.removeprefix("user ") for thing in things] if mine else things
        unique = tuple(dict.fromkeys(things))
        return Action(named.verb, things[0], named.rest, sense, tuple(verbs), unique, mine)

    def _agrees(self, described: Action, named: Action) -> bool:
        """Whether the description's object can stand for the name's, and for no other tool's."""
        shared = self._claims[_claim(described)] > 1 and not _is_vague(named.thing)
        if not described.thing or shared:
            return False
        if set(split_words(described.thing)) < set(split_words(named.thing)):
            return False
        if head(described.thing) == head(named.thing):
            return is_plural(described.thing) == is_plural(named.thing)
        loose = _is_vague(named.thing) or _sense(named) == "find"
        return loose and not _is_vague(described.thing)

    def _other_nouns(self, action: Action, thing: str) -> list[str]:
        single = " ".join(map(singular, thing.split()))
        others = table("nouns")["synonyms"].get(single, ())
        others = [plural(other) if is_plural(thing) else other for other in others]
        return [one for one in others if not self._claims[_claim(replace(action, thing=one))]]


@lru_cache(maxsize=8192)
def head(phrase: str) -> str:
    return singular(phrase.rpartition(" ")[2].lower())


@cache
def verb_senses() -> dict[str, str]:
    return {verb: sense for sense, verbs in table("verbs")["senses"].items() for verb in verbs}


def first_sentence(description: str) -> str:
    text = _MARKUP.sub("", description[:600])
    text = text[match.end() :] if (match := _PREAMBLE.match(text)) else text
    return re.split(r"[.:;](?:\s|$)|\n", text.strip(), maxsplit=1)[0].strip()


def _is_a_list(command: str, tool: Action) -> bool:
    """Whether a command is only the things to look up: "reviewers"."""
    looks = [
        verb_senses().get(verb) in ("find", "read")
        for verb in (tool.verb, prose(command).split()[0])
    ]
    return looks == [True, False] and is_plural(prose(command))


def _is_vague(thing: str) -> bool:
    return singular(thing) in table("nouns")["vague"]


def _claim(action: Action) -> tuple[str, str]:
    looks = verb_senses().get(action.verb) in ("find", "read")
    return "look" if looks else action.verb, action.thing


def _sense(action: Action) -> str:
    sense = verb_senses().get(action.verb, "act")
    if sense == "find" and re.match(r"\w+est\b", action.thing):
        return "read"
    if action.verb == "search" and head(action.thing) in table("nouns")["containers"]:
        return sense if is_plural(action.thing) else "act"
    if sense == "read" and is_plural(action.thing):
        return "read" if action.thing.split()[-1] in table("nouns")["wholes"] else "list"
    return sense


def _readings(tool: Tool) -> list[Action]:
    """The action by the tool's name and then, if it gives one, by its description."""
    arguments = [prose(name) for name in tool.parameters.get("properties", ())]
    name = _VERSION.sub("", _NAMESPACE.sub("", tool.name))
    sentence = first_sentence(tool.description)
    words = prose(name).replace("look up", "lookup").split()
    if tool.route and words[2:] and (words[0], words[-1]) == (tool.route.method.lower(), "search"):
        words = words[1:]  # post_order_search searches, and posts nothing
    own_verb = _opening_verb(sentence, words)
    described = _describe(sentence, own_verb, arguments) if own_verb else None
    glued = _GLUED_VERB.match(name)
    if described and glued and glued[1] in described.thing.split():
        return [described]  # a name such as deletefacetSearch would be misread
    named = _parse(words, arguments, own_verb)
    if named and described and _is_noun_here(named.verb, described.verb, sentence):
        named = None
    if named and named.verb == "display" and {"message", "text"} & {*map(singular, arguments)}:
        named = replace(named, verb="print")  # it shows the user's words, and looks nothing up
    if len(words) == 3 and words[1] == "to" and not named:
        named = Action("convert", plural(words[0]), f" to {plural(words[2])}")
    if described and not (named and (named.thing or named.verb in table("verbs")["objectless"])):
        return [described]
    if not named:
        reads = tool.hints.get("readOnlyHint", not tool.route)
        verb = _SENSES_BY_METHOD.get(tool.route.method, "") if tool.route else ""
        named = Action(verb or ("get" if reads else "submit"), " ".join(words) or "data")
    if not named.thing and verb_senses().get(named.verb) == "find":
        named = replace(named, thing="results")
    if not named.thing and named.verb not in table("verbs")["objectless"]:
        heading = [
            word for word in prose(first_sentence(tool.description)).split() if word != "all"
        ]
        named = replace(named, thing=" ".join(heading) if 0 < len(heading) <= 3 else "data")
    return [named, described] if described else [named]


def _is_noun_here(word: str, verb: str, sentence: str) -> bool:
    """Whether the description shows that "order" in order_status is no verb."""
    looks = [verb_senses().get(one) in ("find", "read") for one in (word, verb)]
    if word == verb or word not in table("verbs")["also_nouns"] or looks[0]:
        return False
    return looks[1] or word in map(singular, split_words(sentence)[1:])


def _opening_verb(sentence: str, name: Sequence[str]) -> str:
    """The verb that opens a description. No list has them all, so its place shows it too."""
    first, second, *_ = [*sentence.lower().split(), "", ""]
    forms = [form for form in (first, singular(first), first.removesuffix("s")) if form.isalpha()]
    takes_object = second in table("nouns")["determiners"]
    for form in forms:
        names_it = name[:1] == [form] and (takes_object or form != first)
        if form in verb_senses() or names_it:
            return form
    return (
        singular(first) if takes_object and forms and first not in table("verbs")["never"] else ""
    )


def _parse(words: Sequence[str], arguments: Sequence[str], own_verb: str = "") -> Action | None:
    """Reads a name: list_user_orders, orders_list, shop_get_order_by_id."""
    lexicon = table("verbs")
    places = [at for at, word in enumerate(words) if word in verb_senses() or word == own_verb]
    if not places:
        return None
    # "order" and "issue" are verbs only at the start, and only if no surer verb is there.
    sure = [at for at in places if words[at] not in lexicon["also_nouns"]]
    closing = [at for at in places[-1:] if at == len(words) - 1 and words[at] in lexicon["plain"]]
    plain = [at for at in sure if at == 0 or words[at] in lexicon["plain"]]
    if words[0] == own_verb:
        at = 0
    elif places[0] == 0:
        at = (plain or [at for at in closing if len(words) == 2] or [0])[0]
    elif sure or closing:
        at = (sure or closing)[0]
    else:
        return None
    verb, after = words[at], list(words[at + 1 :])
    if after and f"{verb} {after[0]}" in verb_senses():
        verb = f"{verb} {after.pop(0)}"
    if after[:1] in (["or"], ["and"]):
        after = after[2:]
    verb = lexicon["said_as"].get(verb, verb)
    if verb in lexicon["objectless"]:
        return Action(verb, "")
    cut = next((at for at, word in enumerate(after) if word in lexicon["links"]), len(after))
    thing = [word for word in after[:cut] or words[:at] if word not in table("nouns")["filler"]]
    rest = after[cut:]
    given = {*table("nouns")["plumbing"], *(w for name in arguments for w in name.split())}
    if any(word in given or singular(word) in given for word in rest[1:]):
        rest = []
    if thing[-1:] == ["batch"] and is_plural(" ".join(thing[:-1])):
        thing.pop()
    if len(thing) > 1 and thing[-1] in ("sent", "received"):
        thing.insert(-1, thing.pop())
    if len(thing) > 1 and thing[-1] in lexicon["states"]:
        rest = ["as", thing.pop()]
    return Action(verb, " ".join(thing), re.sub(r" com$", ".com", " ".join(["", *rest])))


def _describe(sentence: str, verb: str, arguments: Sequence[str]) -> Action | None:
    """Reads a sentence: "Retrieves a list of the orders placed by a customer"."""
    nouns = table("nouns")
    after = sentence.partition(" ")[2]
    after = re.sub(nouns["lead_in"], "", after.partition(",")[0], flags=re.IGNORECASE)
    after = _BRAND.sub("", _POSSESSOR.sub("", after))
    words = [word for word in prose(after).split() if word not in nouns["filler"]]
    rest = ""
    for at, word in enumerate(words):
        goes_on = words[at + 1 : at + 2] != ["of"] and at + 1 < len(words)
        has_noun = at and words[at - 1] not in nouns["adjectives"]
        modifies = has_noun and word.endswith(("ing", "ed")) and goes_on and not is_mass(word)
        if word in table("verbs")["links"] or word in nouns["clause_starts"] or modifies:
            del words[at:]
            # "The area of a circle" is not any area, unless an argument names the circle.
            whose = _WHOSE.match(after.partition(" ".join(words))[2]) if words else None
            if whose and whose[2] not in " ".join(arguments) and whose[2] not in nouns["filler"]:
                rest = whose[1]
            break
    action = _parse([verb, *words], arguments, verb) if 0 < len(words) <= 4 else None
    return action and replace(action, rest=rest)
