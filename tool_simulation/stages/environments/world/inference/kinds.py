"""From the readings of all tools to each kind's fields, id and links."""

from collections import Counter, defaultdict

from tool_simulation.core.toolset import Schema
from tool_simulation.stages.environments.values.names import is_id, spelling, stems, words
from tool_simulation.stages.environments.values.schemas import is_scalar, properties
from tool_simulation.stages.environments.world.fitting import counterpart
from tool_simulation.stages.environments.world.inference.drafts import Draft
from tool_simulation.stages.environments.world.inference.nouns import KindNames
from tool_simulation.stages.environments.world.inference.reading import Reading, key_owner
from tool_simulation.stages.environments.world.topics import usual_fields

_ALIKE = (
    {"status", "state"},
    {"name", "title", "subject"},
    {"city", "location", "address", "area"},
    {"text", "body", "message", "content"},
    {"date", "in", "start"},
    {"director", "directed"},
)
_RECEIPT_WORDS = {"status", "message", "success", "ok", "result", "code", "error", "content"}


def draft_kinds(readings: list[Reading]) -> dict[str, Draft]:
    names = [kind for each in readings for kind in (each.kind, *each.refs.values()) if kind]
    drafts = {name: Draft(name) for name in names}
    for action in ("read", "list", "create", "update"):
        for each in readings:
            if each.action == action and not each.part and shows_record(each, drafts[each.kind]):
                drafts[each.kind].learn(each.locate()[1])
    own: dict[str, list[Reading]] = defaultdict(list)
    referring: dict[str, list[tuple[str, Schema]]] = defaultdict(list)
    for each in readings:
        own[each.kind].append(each)
        for name, kind in each.refs.items():
            referring[kind].append((name, each.arguments[name].get("items", each.arguments[name])))
    for draft in drafts.values():
        _choose_id(draft, own[draft.name], referring[draft.name])
    kinds = KindNames(name for name, draft in drafts.items() if draft.id)
    identified = [each for each in readings if each.kind and drafts[each.kind].id]
    # The surest links go first, since a link that would close a circle is left out.
    for each in readings:
        _find_more_refs(each, kinds, drafts)
    for each in identified:
        _link_refs(each, _owning(each), drafts)
    for each in identified:
        if each.action in ("create", "list"):
            _link_refs(each, [n for n in each.refs if is_scalar(each.arguments[n])], drafts)
    for draft in drafts.values():
        if draft.id:
            _link_fields(draft, kinds, drafts)
    for each in identified:  # a site's `session_id` is hardly that of a session within the site
        each.refs = {
            name: kind
            for name, kind in each.refs.items()
            if name in each.required
            or kind == each.kind
            or not _leads_to(drafts[kind], each.kind, drafts)
        }
    for draft in drafts.values():
        _choose_parent(draft, drafts, own[draft.name])
    return drafts


def shows_record(reading: Reading, draft: Draft) -> bool:
    """Whether a reply holds the record, and is not merely a receipt."""
    shown = properties(reading.locate()[1])
    if reading.action in ("read", "list"):
        return True
    if draft.shown:
        shared = [name for name in shown if draft.find(name) in draft.shown]
        telling = [name for name in shared if not is_id(name) and name not in _RECEIPT_WORDS]
        return bool(telling) and len(shared) >= 0.6 * len(shown)
    echoed = [name for name in shown if counterpart(name, reading.arguments, draft.name)]
    told = [n for n in shown if not (is_id(n) or _RECEIPT_WORDS.intersection(words(n)))]
    own_id = any(key_owner(name) in ((), stems(draft.name)) for name in shown)
    return bool(told) and (own_id or len(echoed) > 1)


def key_field(argument: str, schema: Schema, draft: Draft) -> str:
    """The field that an argument picks a record by."""
    said, scalars = stems(argument) or ("id",), [f for f, s in draft.known.items() if is_scalar(s)]
    # `uidOrKey` is the uid, and `addonName` the name.
    ends = () if is_id(argument) else sorted((said[-1], said[0]), key=lambda word: not is_id(word))
    for name in (argument, *ends):
        if found := counterpart(name, scalars, draft.name):
            return found
    if key_owner(argument) is not None:
        return draft.id or _own_id(draft) or ("number" if said[-1] == "number" else "id")
    if said[-1].endswith(("name", "path", "slug", "email", "sha")):
        return said[-1]
    if said[-1] == "source" and draft.id:
        return draft.id
    # What is left is named for the kind, as `repo` is, or is a code of its own, as `sku` is.
    for_kind = stems(draft.name)[-1].startswith(said[-1]) or draft.shown
    return _own_id(draft) or (
        argument if not for_kind else "name" if schema.get("type") == "string" else "id"
    )


def _own_id(draft: Draft) -> str:
    own = ((), stems(draft.name), stems(draft.name)[-1:])
    found = [f for f, schema in draft.known.items() if key_owner(f) in own and is_scalar(schema)]
    return min(found, key=lambda field: (not is_id(field), len(field)), default="")


def _choose_id(draft: Draft, own: list[Reading], refs: list[tuple[str, Schema]]) -> None:
    uses = [(each.id, each.arguments[each.id]) for each in own if each.id] + refs
    if not uses and all(each.action in ("read", "update") for each in own):
        return  # there is only one
    uses.sort(key=lambda use: key_owner(use[0]) is None)
    votes: Counter[str] = Counter()
    for name, schema in uses:
        field = key_field(name, schema, draft)
        draft.id = draft.id or field
        votes[field] += 1
        _agree(draft, field, name, schema)
    draft.id = max(votes, key=lambda f: (key_owner(f) is not None, votes[f]), default="")
    if not draft.id:
        receipts = [each.reply for each in own if each.action == "create"]
        given = [
            s
            for r in receipts
            for n, s in properties(r).items()
            if key_owner(n) in ((), stems(draft.name))
        ]
        draft.id = _own_id(draft) or "id"
        draft.known.setdefault(draft.id, given[0] if given else {"type": "string"})
    draft.filled[draft.id] = None
    if draft.known[draft.id].get("type") == "number":
        draft.known[draft.id] = draft.known[draft.id] | {"type": "integer"}


def _agree(draft: Draft, field: str, argument: str, schema: Schema) -> None:
    """Makes a key's values fit the argument that carries them as well as the reply."""
    held = draft.known.get(field, {})
    merged = {key: value for key, value in schema.items() if key != "default"} | held
    if schema.get("type") in ("integer", "number") and merged.get("type") == "string":
        merged["pattern"] = "^[1-9][0-9]{4}$"
    if merged.get("type") != schema.get("type"):
        merged = held | {key: merged[key] for key in ("pattern",) if key in merged}
    if field == "name" and spelling(argument) != "name" and not held:
        merged.setdefault("description", f"The name of the {argument}.")
    draft.known[field], draft.filled[field] = merged, None


def _find_more_refs(reading: Reading, kinds: KindNames, drafts: dict[str, Draft]) -> None:
    """An operation's ids outside its path."""
    if reading.tool.route:
        for name, schema in reading.arguments.items():
            kind = kinds.held_by(name, stems(reading.kind)) if is_id(name) else ""
            itself = kind == reading.kind and len(stems(name)) <= len(stems(kind)) + 1
            wanted = schema.get("items", schema).get("type")

            if kind and not itself and name != reading.id and _fits(drafts[kind], wanted):
                reading.refs.setdefault(name, kind)


def _fits(target: Draft, wanted: str | None) -> bool:
    held = target.known[target.id].get("type", "string")
    return wanted in (held, "string", None) or (wanted, held) == ("number", "integer")


def link_field(draft: Draft, argument: str, target: Draft) -> str:
    """The field that holds the id of the record which an argument names."""
    if (found := draft.find(argument)) in draft.links:
        return found
    if is_id(argument) and len(stems(argument)) > 1 and found != draft.id:
        plain = stems(argument)[:-1] in (stems(target.name), stems(target.name)[-1:])
        if found or not plain:
            return found or argument
    linked = (field for field, kind in draft.links.items() if kind == target.name)
    by = "id" if key_owner(target.id) is not None else stems(target.id)[-1]
    return (
        next(linked, "") or counterpart(f"{target.name}_{by}", draft.known) or f"{target.name}_{by}"
    )


def _owning(reading: Reading) -> list[str]:
    """The arguments that say where a record is: in the path, or needed to find or make it."""
    places = reading.tool.route.places if reading.tool.route else {}
    needed = reading.action == "list" or (not places and reading.action != "update")
    return [
        name
        for name in reading.refs
        if name in reading.required and is_scalar(reading.arguments[name])
        if needed or (name in places and places[name].location == "path")
    ]


def _link_refs(reading: Reading, arguments: list[str], drafts: dict[str, Draft]) -> None:
    draft = drafts[reading.kind]
    for name in arguments:
        target = drafts[reading.refs[name]]
        _add_link(draft, link_field(draft, name, target), target, drafts)


def _link_fields(draft: Draft, kinds: KindNames, drafts: dict[str, Draft]) -> None:
    for field in list(draft.filled):
        kind = kinds.held_by(field) if is_id(field) and is_scalar(draft.known[field]) else ""
        if (
            kind
            and field not in draft.links
            and _fits(drafts[kind], draft.known[field].get("type"))
        ):
            _add_link(draft, field, drafts[kind], drafts)


def _choose_parent(draft: Draft, drafts: dict[str, Draft], own: list[Reading]) -> None:
    """The innermost of the records that a kind is found under, unless it can be made without."""
    if any(each.action == "create" and not set(each.refs) & set(each.required) for each in own):
        return
    fields = Counter(link_field(draft, n, drafts[e.refs[n]]) for e in own for n in _owning(e))
    made = {n for each in own if each.action == "create" for n in each.refs if n in each.required}
    listed = [
        (n, kind) for e in own if e.action == "list" for n, kind in e.refs.items() if n in made
    ]
    fields.update(link_field(draft, name, drafts[kind]) for name, kind in listed)
    owners = [field for field, _ in fields.most_common() if field in draft.links]

    def depth(field: str) -> int:
        return sum(_leads_to(drafts[draft.links[field]], draft.links[f], drafts) for f in owners)

    draft.parent = max(owners, key=depth, default="")


def _add_link(draft: Draft, field: str, target: Draft, drafts: dict[str, Draft]) -> None:
    if field == draft.id or not target.id or _leads_to(target, draft.name, drafts):
        return
    draft.links[field] = target.name
    draft.known[field] = {"type": target.known[target.id].get("type", "string")}
    draft.filled[field] = None


def _leads_to(draft: Draft, kind: str, drafts: dict[str, Draft]) -> bool:
    seen, waiting = set(), [draft.name]
    while waiting and kind not in seen:
        seen.add(name := waiting.pop())
        waiting += [each for each in drafts[name].links.values() if each not in seen]
    return kind in seen


def furnish(draft: Draft, *, public: bool) -> None:
    """Gives a kind that no reply describes the fields that such a thing usually has."""
    if not draft.id or draft.shown:
        return
    usual = usual_fields(("public",) * public + words(draft.name))
    if not usual and len(draft.filled) - len(draft.links) < 3:
        usual = usual_fields(("anything",))
    said = {word for field in draft.known if field not in draft.links for word in stems(field)}
    said = said.union(*(alike for alike in _ALIKE if alike & said))
    for name, schema in usual.items():
        if draft.find(name) or stems(name)[-1] not in said:
            draft.field(name, {} if draft.find(name) else schema)
