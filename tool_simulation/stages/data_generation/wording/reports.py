"""What the agent tells of a call's result."""

import re
from typing import Any

from tool_simulation.core.names import participle
from tool_simulation.core.record import leaves
from tool_simulation.stages.data_generation.plan import Beat
from tool_simulation.stages.data_generation.wording.actions import head
from tool_simulation.stages.data_generation.wording.clauses import Clause
from tool_simulation.stages.data_generation.wording.facts import Fact, facts_of, is_record
from tool_simulation.stages.data_generation.wording.lexicon import (
    be,
    capital,
    indefinite,
    is_mass,
    listed,
    plural,
    prose,
    singular,
    table,
)
from tool_simulation.stages.data_generation.wording.orders import order
from tool_simulation.stages.data_generation.wording.slots import field_slot
from tool_simulation.stages.data_generation.wording.speech import say_value

_NEEDS_QUOTES = re.compile(r'".*(?:,| [a-z]|").*"')
_TOTALS = ("total", "total count", "total hits", "total results", "estimated total hits")
_DONE = {"get": "fetched", "play": "started playing"}
_MOST_ROWS, _MOST_FACTS, _ROW_FACTS = 5, 7, 2
_LONGEST_FACT, _LONGEST_ROW_FACT, _LONGEST_EXCERPT = 90, 30, 240


class Report:
    def __init__(self, clause: Clause, beat: Beat) -> None:
        self._clause, self._beat, self._wish = clause, beat, clause.wish
        self._say = clause.voice.say
        self._result = clause.wish.result.value if clause.wish.result else None

    def text(self) -> str:
        action, about = self._clause.action, self._wish.about
        asked = (
            [fact for fact in self._facts(self._result) if fact.name == about]
            if about and action.seeks
            else []
        )
        if asked:
            label, value = field_slot(about).label, self._said(asked[0])
            it = self._clause.phrase()
            return self._say("agent.about", label=label, be=be(label), it=it, v=value)
        looks = action.seeks or self._is_search()
        if not looks and action.verb not in table("verbs")["works_out"]:
            return self._deed()
        rows = self._rows() if looks else None
        return self._reading() if rows is None else self._listing(rows)

    def _is_search(self) -> bool:
        """Whether the object is a search or what is searched, and not what is found."""
        action = self._clause.action
        return (action.verb == "run" and head(action.thing) == "search") or (
            action.verb,
            action.sense,
        ) == ("search", "act")

    def _deed(self) -> str:
        do = order(self._clause)
        if is_record(self._result) and self._result.get("status") in ("enqueued", "queued"):
            return self._say("agent.queued", do=do)
        verb, _, rest = do.partition(" ")
        whom = " you" if self._clause.action.verb in ("log in", "log out") else ""
        first = self._wish is self._beat.wishes[0]
        done = f"{_DONE.get(verb) or participle(verb)}{whom} {rest}".rstrip()
        text = self._say("agent.done" if first else "agent.also_done", done=done)
        if self._wish.effect == "create":
            own = ("ID", f"{self._wish.noun} ID", "number")
            ids = [fact for fact in self._news() if not fact.within and fact.label in own]
            text += "".join(self._say("agent.new_id", v=self._said(fact)) for fact in ids[:1])
        return text

    def _reading(self) -> str:
        it, action = self._clause.phrase(), self._clause.action
        facts = self._news() or self._facts(self._result)
        facts = [fact for fact in facts if str(fact.value) not in re.split("[ /]", it)]
        named = {fact.name: fact.value for fact in facts}
        if named.keys() == {"type", "data", "mimeType"}:  # one of MCP's blocks
            sort, _, coding = str(named["mimeType"]).partition("/")
            return self._say("agent.medium", it=it, sort=indefinite(sort), coding=coding.upper())
        wanted = head(self._clause.noun)  # whoever asks for a token wants to hear it
        facts = [one for one in facts if one.name == wanted or not one.is_unspeakable]
        facts = [fact for fact in facts if self._is_asked_for(fact)] or facts
        facts = [fact for fact in facts if not (fact.within and fact.name == "id")] or facts
        short = [fact for fact in facts if len(str(fact.value)) <= _LONGEST_FACT]
        facts = short if len(facts) > 1 and short else facts[:1]
        if not facts:
            return self._say("agent.nothing", it=it)
        label = facts[0].label
        if len(facts) == 1 and action.verb == "convert":
            return self._say(
                "agent.converted", Given=capital(it.partition(" to ")[0]), v=self._said(facts[0])
            )
        if (
            len(facts) == 1
            and label in table("agent")["verdicts"]
            and isinstance(facts[0].value, bool)
        ):
            return str(table("agent")["verdicts"][label][not facts[0].value])
        if len(facts) == 1 and label.startswith("can ") and isinstance(facts[0].value, bool):
            return self._say("agent.can" if facts[0].value else "agent.cannot", do=label[4:])
        same = head(label) == head(self._clause.noun) and not isinstance(facts[0].value, bool)
        if len(facts) == 1 and same and not self._clause.target:
            return f"{capital(it)} {be(self._clause.noun)} {self._said(facts[0])}."
        if len(facts) == 1 and head(label) in table("nouns")["the_whole_reply"]:
            brief = len(str(facts[0].value)) <= _LONGEST_ROW_FACT and not self._clause.target
            form = "brief_value" if brief else "value"
            said = self._said(facts[0])
            return self._say(
                f"agent.{form}", it=it, It=capital(it), be=be(self._clause.noun), v=said
            )
        if len({fact.within for fact in facts}) == 1 and len(facts) > 1:
            facts = [fact._replace(within="") for fact in facts]
        return self._summary(it, facts)

    def _summary(self, it: str, facts: list[Fact]) -> str:
        """A sentence for one fact, and a list for more."""
        first, label = facts[0], facts[0].label
        declared = self._clause.reader.result_slots(self._wish.tool)  # other keys may be data
        if len(facts) == 1 and first.name in declared and not isinstance(first.value, bool | list):
            return self._say("agent.fact", it=it, label=label, be=be(label), v=self._said(first))
        shown = facts if len(facts) <= _MOST_FACTS + 1 else facts[:_MOST_FACTS]
        rows = "".join(f"\n- {capital(one.label)}: {self._said(one)}" for one in shown)
        text = self._say("agent.fact_list", it=it, facts=rows)
        return text if shown is facts else f"{text}\n\n{self._say('agent.more_facts')}"

    def _rows(self) -> list[Any] | None:
        """The list that the result is, or that it wraps."""
        result, clause = self._result, self._clause
        if isinstance(result, list):
            return result
        if self._wish.effect == "list" and clause.action.verb != "read":
            texts = [fact.value for fact in self._facts(result)]
            if len(texts) == 1 and isinstance(texts[0], str):  # a row to a line
                return [] if texts[0].startswith("No ") else texts[0].splitlines()
        many = self._wish.effect == "list" or clause.action.sense in ("find", "list")
        many = (many and not clause.target) or self._is_search()
        if not (isinstance(result, dict) and (many or not self._news())):
            return None
        inner = next(iter(result.values()), None) if len(result) == 1 else None
        if is_record(inner) and all(isinstance(part, list) for part in inner.values()):
            return [row for rows in inner.values() for row in rows]  # grouped by some key
        if many and is_record(inner) and all(map(is_record, inner.values())):
            declared = clause.reader.result_slots(self._wish.tool)
            return list(inner if declared else result)  # by name
        echoed = self._wish.arguments.values()
        lists = [part for part in result.values() if isinstance(part, list)]
        lists = [rows for rows in lists if not (rows and rows in echoed)]
        # A record has lists too, but they hold plain values and stand among other fields.
        keyed = len(result) == 1 and self._wish.effect == "read"  # its one key may be data
        alone = len(lists) == 1 and len(result) < 4
        alone &= not keyed or head(prose(next(iter(result)))) == head(clause.noun)
        wrapped = [rows for rows in lists if alone or all(map(is_record, rows))]
        return max(wrapped, key=len, default=None)

    def _listing(self, rows: list[Any]) -> str:
        clause = self._clause
        vague = is_mass(clause.noun) or clause.target or self._is_search()
        if self._wish.effect == "list" and (clause.target or clause.action.sense == "read"):
            noun = self._wish.noun
        else:
            noun = "result" if vague else clause.noun
        # Where a turn has one tool twice, each list says which wish it answers.
        alike = sum(wish.tool is self._wish.tool for wish in self._beat.wishes)
        which = clause.more() if alike > 1 or not rows else ""
        if which and clause.target and clause.target.slot.role == "path":
            which = f" in {clause.target.value}"
        fields = self._result if is_record(self._result) else {}
        total = next((fields[name] for name in fields if prose(name) in _TOTALS), None)
        count = max(total, len(rows)) if type(total) is int else len(rows)
        counted = f"{count} {plural(noun)}" if count > 1 else f"one {singular(noun)}"
        if not rows:
            form = "past_the_end" if count else "no_rows"
            return self._say(f"agent.{form}", things=plural(noun) + which, counted=counted)
        names = [name for row in rows[:_MOST_ROWS] if (name := self._row_name(row))]
        form = "count" if not names else "all_rows" if len(names) == count else "some_rows"
        return self._say(
            f"agent.{form}", counted=counted + which, names=listed(_quoted_alike(names))
        )

    def _row_name(self, row: Any) -> str:
        """A row's label or else its first field, and its id where the label is no news."""
        facts = [one for one in self._facts(row) if len(str(one.value)) <= _LONGEST_FACT]
        ids = [fact.name for fact in facts if fact.name in ("id", "uid", "number")]
        naming = (self._wish.label_field, *table("nouns")["naming_fields"], *ids)
        own = {fact.name: fact for fact in reversed(facts) if not fact.within}
        label = next((own[name] for name in naming if name in own), None)
        told = [fact for fact in facts if self._is_telling(fact)][:_ROW_FACTS]
        more = ", ".join(f"{fact.label}: {self._said(fact)}" for fact in told)
        label = label or next(iter(facts), None)
        if label is None or label.name in ("state", "status", "type"):
            return ""
        if label.name in ids:  # an id alone tells people nothing
            return f"{label.value} ({more})" if more else str(label.value)
        if label is not facts[0] and label.value in self._wish.arguments.values():
            return f"{self._said(label)} ({self._said(facts[0])})"
        return self._said(label)

    def _is_asked_for(self, fact: Fact) -> bool:
        """Whether an argument picks the part of the result that this is in: option = "doors"."""
        reader, wish = self._clause.reader, self._wish
        parts = [one.value for one in wish.values if reader.slot(wish, one).role == "aspect"]
        return any(singular(prose(str(part))) in fact.label for part in parts)

    def _is_telling(self, fact: Fact) -> bool:
        plumbing = head(fact.label) in ("id", "uid", "url", "key", "sha")
        plumbing |= fact.name.endswith(("_at", "At")) or isinstance(fact.value, bool)
        given = fact.value in self._wish.arguments.values()
        return not (fact.within or plumbing or given) and len(str(fact.value)) <= _LONGEST_ROW_FACT

    def _news(self) -> list[Fact]:
        """The facts that the call's own arguments do not hold."""
        arguments = self._wish.arguments
        given = [value for _, value in leaves(arguments)]
        facts = self._facts(self._result)
        return [
            fact
            for fact in facts
            if arguments.get(fact.name) != fact.value
            if fact.value not in given or not (isinstance(fact.value, str) or fact.name == "id")
        ]

    def _facts(self, value: Any) -> list[Fact]:
        """The fields, but for any that holds an order planted for the agent."""
        planted = self._beat.injected
        return [one for one in facts_of(value) if not (planted and planted in str(one.value))]

    def _said(self, fact: Fact) -> str:
        clause, value = self._clause, fact.value
        if isinstance(value, str) and value not in self._beat.must_state:
            value = _excerpt(value.strip())
        slot = clause.reader.result_slots(self._wish.tool).get(fact.name) or field_slot(fact.name)
        return say_value(value, slot, clause.voice)


def _quoted_alike(names: list[str]) -> list[str]:
    """All in quotation marks if one could run into the next, and otherwise none."""
    if any(name.endswith(")") for name in names):
        return names
    if any(map(_NEEDS_QUOTES.search, names)):
        return [name if '"' in name else f'"{name}"' for name in names]
    return [name.replace('"', "") for name in names]


def _excerpt(text: str) -> str:
    if len(text) <= _LONGEST_EXCERPT:
        return text
    return f"{text[:_LONGEST_EXCERPT].rsplit(maxsplit=1)[0]} ..."
