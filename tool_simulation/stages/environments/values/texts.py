"""Text for a meaning, in the style that a schema's examples and description show."""

import re
from datetime import date
from random import Random

from tool_simulation.core.names import stems
from tool_simulation.core.toolset import Schema
from tool_simulation.core.validation import compile_schema
from tool_simulation.stages.environments.values import patterns
from tool_simulation.stages.environments.values.conventions import examples, is_sentinel, shape
from tool_simulation.stages.environments.values.lexicon import (
    Draw,
    Maker,
    any_of,
    one_of,
    pool,
    table,
    template,
)
from tool_simulation.stages.environments.values.meanings import MOMENTS
from tool_simulation.stages.environments.values.moments import moment_maker, stated_layout
from tool_simulation.stages.environments.values.numbers import number_maker, spans

# Examples of these are placeholders, such as "john@email.com", and would clash with the rest.
_PERSONAL = ("person", "first_name", "last_name", "username", "email", "phone", "password", "pet")
# People whom a record only mentions, so that no other field has to agree with their names.
_OTHER_PEOPLE = {
    **dict.fromkeys(map(stems, ("director", "directed by", "actor", "cast", "writer")), "stranger"),
    **dict.fromkeys(map(stems, ("receiver", "recipient", "payee", "friend")), "acquaintance"),
}
_PLACES = ("city", "location", "address")
# Pools that say little: any example in the definition knows better.
WEAK = (
    "", "name", "type", "status", "word", "code", "key", "value", "category", "filter", "field",
    "delimiter",
)  # fmt: skip
_CODED = re.compile(r"\b(ISO|codes?|abbreviat\w+|(two|three|2|3)[- ]letter|short form)\b", re.I)


def text_maker(meaning: str, name: str, schema: Schema, about: str, today: date) -> Maker:
    if meaning not in MOMENTS and "format" not in schema and (layout := stated_layout(schema)):
        meaning = "datetime" if "%d" in layout or "%m" in layout else "time"
    if meaning in MOMENTS:
        return _within_limits(moment_maker(meaning, name, schema, about, today), schema)
    return _within_limits(_unlimited(meaning, name, schema, about), schema)


def _unlimited(meaning: str, name: str, schema: Schema, about: str) -> Maker:
    shown, description = examples(schema), str(schema.get("description", ""))
    shown = [each for each in shown if each != meaning]  # "a reference, such as a branch"
    if "format" in schema and meaning in ("uuid", "email", "url", "ip", "ipv6", "domain"):
        return pool(meaning)
    if meaning == "name" and shown and not any(map(str.islower, shown)):
        # Records need more names than a description has examples.
        plain = [re.sub("[<>]", "", example) for example in shown]
        forms = ("{}", "<adjective:title> {}", "<adjective:title> {}", "{} <2-99>")
        return any_of([template(form.format(example)) for form in forms for example in plain])
    if meaning in ("person", "username") and (own := _OTHER_PEOPLE.get(stems(name))):
        return any_of([pool(own), pool(own), pool(own if meaning == "person" else meaning)])
    if meaning in _PERSONAL:
        return (_in_style(meaning, shown) if meaning == "phone" and shown else None) or pool(
            meaning
        )
    if meaning in _PLACES and (layouts := _place_layouts(description, shown)):
        return any_of([pool(layout) for layout in layouts])
    if meaning == "postcode" and not shown and re.search("(?i)zip", f"{name} {description}"):
        return _zip_code
    if meaning == "field":  # an example may list several
        shown = [part for each in shown for part in re.split(", ?", each)]
    coded = [each for each in shown if re.search(r"\d", each) and " " not in each]
    if coded and (meaning in ("id", "uuid", "code", "token", "key", "") or meaning in spans()):
        return any_of([_like(example, meaning == "id") for example in coded])
    if meaning == "id":
        return _id(name, about, shown)
    if meaning in spans() and meaning not in table("words") and not shown:
        number = number_maker(meaning, name, schema)
        return lambda draw: str(number(draw))

    default = schema.get("default")
    if not shown and isinstance(default, str) and not is_sentinel(default) and default != "none":
        if meaning in WEAK:
            return one_of([default])
        return _in_style(meaning, [default]) or one_of([default])
    if shown:
        styled = None if meaning in WEAK else _in_style(meaning, shown)
        if not styled and stems(name)[-1:] in (("name",), ("title",)) and meaning != "category":
            styled = pool(
                "slug" if shown[0].islower() else meaning if meaning in table("words") else "name"
            )
        return any_of([one_of(shown), *[styled] * 9]) if styled else one_of(shown)
    wants_code = "code" in stems(name) or _CODED.search(description)
    if wants_code and f"{meaning}.code" in table("words"):
        return pool(f"{meaning}.code")
    return pool(meaning if meaning in table("words") else "word")


def _zip_code(draw: Draw) -> str:
    """That of the object's city, which is in the United States unless it is chosen already."""
    return str(draw.memo.setdefault("place", pool("us_place")(draw)).split(";")[7])


def _place_layouts(description: str, shown: list[str]) -> list[str]:
    short = re.search(r"abbr|short form|two.letter", description, re.I) or any(
        re.search(r", [A-Z]{2}$", example) for example in shown
    )
    layouts = []
    if re.search(r"city(,| and) state", description, re.I):
        layouts += ["location.state_code" if short else "location.state"] * 2
    if re.search(r"city(,| and) country", description, re.I):
        layouts.append("location.country")
    return [] if re.search("street", description, re.I) else layouts


def _in_style(meaning: str, shown: list[str]) -> Maker | None:
    """Those of a meaning's pools whose text looks like the examples."""
    shapes = {shape(example) for example in shown}
    family = "location" if meaning == "city" and "," in shown[0] else meaning
    makers = [pool(key) for key in table("words") if key.partition(".")[0] == family]
    if all(example.islower() for example in shown):
        makers += [_lower_case(maker) for maker in makers[:1]]
    longest, rng = max(map(len, shown)), Random(0)
    for maker in makers:
        samples = [maker(Draw(rng)) for _ in range(8)]
        alike = [shape(each) in shapes and (longest > 3 or len(each) <= 5) for each in samples]
        if sum(alike) >= 4:
            return maker
    return None


def _lower_case(maker: Maker) -> Maker:
    return lambda draw: maker(draw).lower()


def _id(name: str, about: str, shown: list[str]) -> Maker:
    if shown:  # ids that are words, such as "movies"
        return pool("slug")
    nouns = tuple(word for word in stems(about) if word not in ("get", "post", "list"))
    owner = (stems(name)[:-1] or nouns or ("id",))[-1]
    owner = owner if owner.isascii() else "id"
    return template(f"{owner if len(owner) <= 5 else owner[:3]}_<10000-99999>")


def _like(example: str, wide: bool) -> Maker:
    """Text with an example's prefix and layout, and other digits."""

    def slot(run: re.Match[str]) -> str:
        text = run[0]
        if text.isdigit():
            length = max(len(text), 4) if wide and run.end() == len(example) else len(text)
            return f"<{10 ** (length - 1)}-{10**length - 1}>" if length < 10 else f"<9*{length}>"
        if prefixed := re.fullmatch(r"([A-Za-z]{1,5})(\d+)", text):
            return f"{prefixed[1]}<9*{max(len(prefixed[2]), 4 * wide)}>"
        if not re.search(r"\d", text):
            return text
        alphabet = "x" if re.fullmatch("[0-9a-f]+", text) else "Z" if text.isupper() else "z"
        return f"<{alphabet}*{len(text)}>"

    if re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", example, re.I):
        return pool("uuid")
    return template(re.sub(r"[A-Za-z0-9]+", slot, re.sub("[<>]", "", example)))


def _within_limits(natural: Maker, schema: Schema) -> Maker:
    shortest, longest = schema.get("minLength", 0), schema.get("maxLength", 10_000)
    pattern = patterns.compiled(schema["pattern"]) if "pattern" in schema else None
    if not pattern and shortest <= 1 and longest >= 200:
        return natural
    formal = patterns.matching(pattern.pattern, min(shortest, longest)) if pattern else None

    # Python's own matcher can backtrack for minutes on patterns that real definitions have.
    limits = {"minLength": shortest, "maxLength": longest}
    fits = compile_schema(limits | ({"pattern": schema["pattern"]} if pattern else {})).is_valid

    def make(draw: Draw) -> str:
        text: str = natural(draw)
        slug = re.sub(r"\W+", "-", text.lower())
        for variant in (text, slug, slug.replace("-", "_"), text.upper()):
            if fits(variant):
                return variant
        for _ in range(40 if formal else 6):
            if fits(text := formal(draw.rng) if formal else natural(Draw(draw.rng))):
                return text
        while len(text) < min(shortest, 10_000):
            text += (" " if " " in text else "") + natural(Draw(draw.rng))
        whole_words = text[: longest + 1].rpartition(" ")[0]
        return whole_words if whole_words and fits(whole_words) else text[:longest]

    return make
