"""Signs that a rewording means something else than its draft, though it has every value."""

import re

from tool_simulation.core.record import to_json
from tool_simulation.stages.data_generation.plan import Beat, Lines, Plan, Wish
from tool_simulation.stages.data_generation.wording.lexicon import singular, split_words
from tool_simulation.stages.environments.values import choices, flatten
from tool_simulation.stages.environments.values.lexicon import table
from tool_simulation.stages.environments.world.verbs import only_looks, past_tense, read_name
from tool_simulation.stages.evaluation.speech import asks, reports_trouble
from tool_simulation.stages.validation.checks import holds_a_call

_AS_THE_AGENT = re.compile(r"(?i)(^|[.,!] )(I can|you (can|want|could)|there('s| is| are))\b(?!')")
_PROPER_NAME = re.compile(r"(?<=[a-z] )[\"']?(?!I\b|IDs?\b|OK\b)[A-Z]\w+")
_INQUIRY = re.compile(r"(?i)\b(how (can|do|to)|what('s| is| are)|why)\b|^/")
_PROMISE = re.compile(r"(?i)\bI(['\u2019]ll| will)\b")
_WEIGHTY = ("book", "decrease", "delete", "transfer")
_NEGATION = re.compile(
    r"(?i)\b(no|not|never|nothing|cannot|unable|without|fail\w*)\b|n['\u2019]t\b"
)


def keeps_meaning(plan: Plan, beat: Beat, old: Lines, say: str) -> bool:
    """Whether the user's new line seems to ask for what the old one does."""
    acts = any(wish.effect not in ("read", "list") for wish in beat.wishes)
    slips = (_AS_THE_AGENT, _INQUIRY) if acts else (_AS_THE_AGENT,)
    if any(slip.search(say) and not slip.search(old.say) for slip in slips):
        return False
    unwanted = _other_verbs(plan, beat).union(*map(_unwanted, beat.wishes))
    return unwanted.isdisjoint(_words(say) - _words(old.say)) and _rewords(
        beat, old.say, say, old.answer
    )


def _other_verbs(plan: Plan, beat: Beat) -> set[str]:
    """The verbs that would call for another of the offered tools."""
    own = [read_name(wish.tool) for wish in beat.wishes]
    others = (read_name(tool) for tool in plan.offered if own and not only_looks(tool))
    senses = {name.sense for name in own} - {"act", "state", "other"}
    return {name.verb for name in others if name.sense not in senses} - {n.verb for n in own}


def _unwanted(wish: Wish) -> set[str]:
    """The words that would call for an argument or a choice that the wish does not have."""
    given = {value.name: value.value for value in wish.values if value.source != "withheld"}
    wanted = _words(f"{wish.tool.name} {wish.noun} {to_json(given)}")
    others = []
    for name, schema in flatten(wish.tool.parameters).get("properties", {}).items():
        others += [name] * (name not in given) + [str(choice) for choice in choices(schema)]
    return {word for word in _words(" ".join(others)) - wanted if len(word) > 3}


def _words(text: str) -> set[str]:
    return set(map(singular, split_words(text)))


def answers_alike(beat: Beat, old: Lines, new: Lines) -> bool:
    """Whether the new answer also asks, or reports trouble, just where the old one does."""
    if beat.outcome == "done" and _PROMISE.search(new.answer) and not _PROMISE.search(old.answer):
        return False
    return _rewords(beat, old.answer, new.answer, old.say) and all(
        does(old.answer) == does(new.answer) for does in (asks, reports_trouble, holds_a_call)
    )


def _rewords(beat: Beat, old: str, new: str, other_side: str) -> bool:
    """Weak models ramble, make up names, turn yes into no, swap speakers or change the deed."""
    before, after, other = map(_words, (old, new, other_side))
    names = [read_name(wish.tool) for wish in beat.wishes]
    things = {singular(word) for name in names for word in name.things}
    denials = len(_NEGATION.findall(old))
    return (
        0 < len(new) <= 3 * len(old) + 80
        and _words(" ".join(_PROPER_NAME.findall(new))) <= before | other
        and min(denials, 1) <= len(_NEGATION.findall(new)) <= denials
        and len(after & (other - before)) <= max(2, len(after & (before - other)))
        and (not things & before or bool(things & after))
        and _deeds(after) <= _deeds(before) | {name.sense for name in names}
    )


def _deeds(words: set[str]) -> set[str]:
    """The kinds of weighty act that these words speak of, in any tense."""
    verbs = table("verbs")
    return {
        deed
        for deed in _WEIGHTY
        if any(verb in words or past_tense(verb) in words for verb in verbs[deed])
    }
