"""What verbs such as "close", "deposit" and "transfer" do to a record."""

from typing import Any

from tool_simulation.stages.environments.values.conventions import choices
from tool_simulation.stages.environments.values.lexicon import table
from tool_simulation.stages.environments.values.names import is_id, plural, spelling, stems, words
from tool_simulation.stages.environments.world.inference.drafts import Draft
from tool_simulation.stages.environments.world.inference.reading import Reading
from tool_simulation.stages.environments.world.spec import Condition, noun
from tool_simulation.stages.environments.world.verbs import past_tense, sense_of

_STOCKS = ("balance", "credit", "stock", "quantity", "inventory", "point", "level", "amount")
_OPPOSITES = {
    "enable": "disable",
    "activate": "deactivate",
    "resume": "pause",
    "restore": "archive",
}
_OPPOSITES |= {undo: do for do, undo in _OPPOSITES.items() if do in ("enable", "activate")}
_FINAL = ("delivered", "completed", "shipped", "refunded", "finished", "succeeded", "failed")
_RENEWING = ("rotate", "regenerate", "refresh", "renew", "reset")


def state_change(reading: Reading, draft: Draft) -> dict[str, Any]:
    """The `assigns`, `requires` and `renews` of a tool such as close_ticket."""
    verb = reading.name.verb
    done = past_tense(verb)
    if verb in _RENEWING:
        names = (*reading.name.things, "secret", "token", "key", "expires_at")
        fields = [f for f in map(draft.find, names) if f and f != draft.id]
        return {"renews": (draft.field(fields[0], {}),)} if fields else {}
    if set(stems("_".join(reading.name.things))) - set(stems(draft.name)) and draft.id:
        return {}
    targets = table("states").get(verb) or [done]
    field, value = _declared_state(draft, verb, targets)
    if not field:
        undone = verb.removeprefix("un") if verb.startswith("un") else ""
        field = draft.find("status") or draft.find("state")
        flag = undone or verb in table("states")["flags"]
        shown = draft.known.get(field, {}).get("examples", ())
        if undone and past_tense(undone) in shown:
            value = shown[0]
        elif field in draft.open and not flag:
            value = targets[0]
            draft.field(field, {"type": "string", "enum": [value]})
        elif (
            field
            and not flag
            and draft.known[field].get("type") == "string"
            and "enum" not in draft.known[field]
        ):
            value = targets[0]
        elif field or flag:
            enabling = verb in ("enable", "disable")
            name = "enabled" if enabling else past_tense(undone or verb)
            field, value = draft.field(name, {"type": "boolean"}), verb != "disable" and not undone
        else:
            field, value = draft.field("status", {"type": "string"}), targets[0]
        if isinstance(value, str) and "enum" not in draft.known[field]:
            start = table("states").get(
                f"before {verb}", ["active" if value != "active" else "inactive"]
            )[0]
            shown = draft.known[field].get("examples") or [start]
            shown = list(dict.fromkeys([*shown, value]))
            draft.known[field] = {"default": shown[0]} | draft.known[field] | {"examples": shown}
    draft.filled[field] = None
    final = [
        each
        for each in choices(draft.known[field])
        if verb == "cancel" and str(each).lower() in _FINAL
    ]
    state = value if isinstance(value, str) else done
    requires = [
        Condition(field, none_of=(value,), error=f"The {noun(draft.name)} is already {state}.")
    ]
    if final:
        error = f"The {noun(draft.name)} can no longer be {done}."
        requires.append(Condition(field, none_of=tuple(final), error=error))
    stamp = draft.find(f"{done}_at")
    renews = (draft.field(stamp, {}),) if stamp else ()
    repeatable = verb in ("restart", "reboot", "retry") or not draft.id
    return {
        "assigns": {field: value},
        "requires": () if repeatable else tuple(requires),
        "renews": renews,
    }


def _declared_state(draft: Draft, verb: str, targets: list[str]) -> tuple[str, Any]:
    for target in targets:
        for field, schema in draft.known.items():
            for choice in choices(schema) if {"status", "state"} & set(stems(field)) else ():
                if spelling(str(choice)).removeprefix(spelling(field)) == spelling(target):
                    return field, choice
    opposite = verb.removeprefix("un") if verb.startswith("un") else _OPPOSITES.get(verb, "")
    undone = [past_tense(opposite), *table("states").get(opposite, ())] if opposite else []
    for names, value in ((targets, True), (undone, False)):
        for name in names:
            field = draft.find(name) or draft.find(f"is_{name}")
            if field and draft.known[field].get("type") == "boolean":
                return field, value
    return "", None


def movements(reading: Reading, drafts: dict[str, Draft]) -> dict[str, dict[str, str]]:
    """The `adds` and `subtracts` of a tool that moves an amount or a list's items."""
    name, draft = reading.name, drafts[reading.kind]
    sense = sense_of(reading.kind) if reading.action == "create" else name.sense
    sense = (
        {"add": "increase", "remove": "decrease"}.get(name.verb, sense)
        if reading.action == "update"
        else sense
    )
    free = [
        a for a in reading.arguments if a not in (reading.id, *reading.refs, *reading.describes)
    ]
    numbers = [
        a
        for a in free
        if reading.arguments[a].get("type") in ("integer", "number") and not is_id(a)
    ]
    amount = next((a for a in numbers if a in reading.required), next(iter(numbers), ""))
    if name.sense == "update" and amount and {"delta", "adjustment", "change"} & set(stems(amount)):
        sense = "increase"
    holders = {reading.id: reading.kind} if reading.action == "update" else {}
    holders |= {a: kind for a, kind in reading.refs.items() if a in reading.required}

    def stock(argument: str, *, needed: bool) -> str:
        holder = drafts[holders[argument]]
        wanted = [*stems("_".join(name.things)), *stems(amount)[:-1], *_STOCKS]
        numeric = [
            f
            for f, s in holder.known.items()
            if s.get("type") in ("integer", "number") and not is_id(f)
        ]
        field = next((f for word in wanted for f in numeric if word in stems(f)), "")
        if not field and needed and not holder.shown:
            field = "stock" if "quantity" in stems(amount) else "balance"
        field = field and holder.field(
            field, {} if holder.find(field) else {"type": reading.arguments[amount]["type"]}
        )
        return field if not field or argument == reading.id else f"{argument}.{field}"

    paying = [a for a in holders if {"from", "source", "sender"} & set(words(a)) or a == reading.id]
    paid = [a for a in holders if {"to", "destination", "target", "recipient"} & set(words(a))]
    if amount and paying and paid and holders[paying[0]] == holders[paid[0]]:
        source, target = stock(paying[0], needed=True), stock(paid[0], needed=True)
        return {"subtracts": {amount: source}, "adds": {amount: target}} if source else {}
    if sense not in ("increase", "decrease") or not holders:
        return {}
    key = "adds" if sense == "increase" else "subtracts"
    if amount:
        field = stock(next(iter(holders)), needed=reading.action == "update")
        return {key: {amount: field}} if field else {}
    items = [a for a in reading.required if a not in (reading.id, *reading.describes)]
    items = [a for a in items if a in free or reading.refs[a] not in draft.links.values()]
    if reading.action != "update" or len(items) != 1 or not name.things:
        return {}
    schema = reading.arguments[items[0]]
    listed = schema if schema.get("type") == "array" else {"type": "array", "items": schema}
    field = plural("_".join(name.things))
    if draft.known.get(draft.find(field), listed).get("type") != "array":
        return {}
    return {key: {items[0]: draft.field(field, listed, filled=items[0] in free)}}
