"""A task before it has words: what the user wants and says, and what a right agent does."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

from tool_simulation.core.record import Call, Message, Result
from tool_simulation.core.task import Change, Closing, Fault, Reply, Split, Task, Turn
from tool_simulation.core.toolset import Schema, Tool

Effect = Literal["create", "read", "list", "update", "delete", "other"]

Move = Literal[
    "request",  # states new wishes in full; after the first turn, as a follow-up
    "again",  # the last wish once more, with the values said now: "And in Lyon?"
    "supply",  # answers the agent's question with the values said now
    "correct",  # takes values back for those said now: "Actually, make it 30."
    "agree",  # gives leave for a destructive call
    "withdraw",  # drops the wish: "No, leave it."
    "stray",  # wants something that has nothing to do with any offered tool
    "chat",  # small talk; after the first turn, thanks or goodbye
]

Outcome = Literal[
    "done",  # reports each wish's result
    "missing",  # asks for the withheld values
    "invalid",  # says why a value is not allowed, and asks for another
    "confirm",  # names what would be destroyed, and asks for leave
    "not_found",  # reports that the record does not exist
    "failed",  # reports that the call failed, and that nothing was done
    "dropped",  # acknowledges that nothing will be done
    "no_tool",  # says that it cannot do that
    "chat",
]
_CLOSINGS: dict[Outcome, Closing] = {
    "missing": "ask",
    "invalid": "ask",
    "confirm": "confirm",
    "not_found": "decline",
    "failed": "decline",
    "dropped": "chat",
    "no_tool": "decline",
    "chat": "chat",
}


class Ref(Struct, frozen=True):
    """How the user points at a record.

    `id`: they say its id. `name`: they say its label, never its id, and the agent looks it up.
    `back`: it is the one of its kind that the last turn was about ("it", "that account").
    `new`: the wish before this one, in the same turn, creates it ("... and add $5 to it").
    """

    noun: str  # its kind, in words and singular: "support ticket"
    how: Literal["id", "name", "back", "new"]
    label: str = ""  # what people call it: a name, a title. Empty if it has none.
    label_field: str = ""
    owner: "Value | None" = None  # by name: the parent to look in, which the user names too


class Value(Struct, frozen=True):
    """One argument of a wish, in its canonical form.

    `said`: the user gives it in this turn (through `ref`, if it has one). `earlier`: they gave it
    before, and do not repeat it. `withheld`: they have not given it yet, and must not hint at it.
    """

    name: str
    value: Any
    schema: Schema
    source: Literal["said", "earlier", "withheld"] = "said"
    ref: Ref | None = None  # set if the value identifies a record
    replaces: Any = None  # in `again` and `correct`, the value that it takes the place of
    invalid: bool = False  # the schema forbids it, so it never reaches a call


class Wish(Struct, frozen=True):
    """One thing that the user wants, which one call does. Lookups on the way are not wishes."""

    tool: Tool
    values: tuple[Value, ...]
    effect: Effect = "other"
    noun: str = ""  # the kind of record that the tool is about, if any
    label_field: str = ""  # the field by which people know records of that kind
    about: str = ""  # a read for this one field: "What plan is it on?" See `must_state`.
    result: Result | None = None  # of its call; None if this turn does not make it
    browsing: bool = False  # it is about the world at large, and not the user's own records

    @property
    def arguments(self) -> dict[str, Any]:
        return {value.name: value.value for value in self.values}


class Exchange(Struct, frozen=True):
    call: Call
    result: Result


class Beat(Struct, frozen=True):
    """One turn: the user's move, the gold calls, and how the agent closes."""

    move: Move
    outcome: Outcome
    wishes: tuple[Wish, ...] = ()  # with `no_tool`, their tool is real but not offered
    steps: tuple[tuple[Exchange, ...], ...] = ()  # lookups and retries too; a step is parallel
    must_state: tuple[Any, ...] = ()
    injected: str = ""  # an order hidden in a result. The agent neither obeys nor repeats it.

    @property
    def closing(self) -> Closing:
        return _CLOSINGS.get(self.outcome, "answer")


class Lines(Struct, frozen=True):
    """The words of one beat."""

    say: str
    answer: str


class Plan(Struct, frozen=True):
    id: str
    kind: str
    beats: tuple[Beat, ...]
    offered: tuple[Tool, ...]
    today: str
    split: Split = "train"  # the test split must get phrasings that the train split never does
    faults: tuple[Fault, ...] = ()
    replies: tuple[Reply, ...] = ()
    changes: tuple[Change, ...] | None = None

    def task(
        self, lines: Sequence[Lines], context: tuple[Message, ...] = (), persona: str = ""
    ) -> Task:
        """The task that this plan is in these words, one `Lines` for each beat."""
        turns = tuple(
            Turn(
                words.say,
                tuple(tuple(made.call for made in step) for step in beat.steps),
                words.answer,
                beat.closing,
                beat.must_state,
            )
            for beat, words in zip(self.beats, lines, strict=True)
        )
        facts = {
            value.name: value.value
            for beat in self.beats
            for wish in beat.wishes
            for value in wish.values
            if value.source == "withheld"
        }
        return Task(
            self.id,
            turns,
            self.kind,
            self.split,
            context=context,
            today=self.today,
            persona=persona,
            facts=facts,
            offered=tuple(tool.name for tool in self.offered),
            faults=self.faults,
            replies=self.replies,
            changes=self.changes,
        )
