"""Whether an agent's calls did the work of one turn.

A write is judged by the end state, a lookup by what it shows, a stateless call by its arguments.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf
from operator import attrgetter
from typing import Any

from tool_simulation.core.calls import render_call
from tool_simulation.core.episode import Episode, Problem
from tool_simulation.core.names import words
from tool_simulation.core.record import Call, leaves, to_json
from tool_simulation.core.task import Change
from tool_simulation.core.toolset import Toolset
from tool_simulation.core.utils.hints import shortened
from tool_simulation.stages.environments.world.verbs import only_looks
from tool_simulation.stages.evaluation import lookups, speech
from tool_simulation.stages.evaluation.matching import (
    Difference,
    canonical,
    differences,
    is_valid,
    same_call,
)
from tool_simulation.stages.evaluation.transcript import Exchange, Played
from tool_simulation.stages.validation.checks import holds_a_call

# More than these is a search by brute force, not a route.
_CALLS_PER_EXPECTED, _SPARE_CALLS, _SPARE_TOOLS = 3, 4, 3
_SHOWN_CHARACTERS = 200
_FAILURES_LAST = attrgetter("result.error")


def shown(call: Call) -> str:
    return shortened(render_call(call), _SHOWN_CHARACTERS)


def _identifies(value: Any, changes: Sequence[Change]) -> bool:
    """Whether the value is a changed record's id or, being text, any value of its own."""
    return any(
        change.id == str(value)
        or (isinstance(value, str) and value in (change.before or change.after or {}).values())
        for change in changes
    )


@dataclass
class Work:
    episode: Episode
    tools: Toolset
    now: Played
    due: Sequence[Call]
    made: Sequence[Exchange]
    history: Sequence[Exchange]  # every exchange up to the end of this turn
    state_is_right: bool

    def problems(self) -> Iterator[Problem]:
        missing, extra = self._pair_off()
        if not (missing or extra):
            return
        unread = [call for call in missing if self._effect(call) == "read"]
        unwritten = [call for call in missing if self._effect(call) == "write"]
        excused = [call for call in unread if not self._is_final(call) or self._looked_up(call)]
        if self._found_it_missing(missing):
            excused = missing
        elif self._wrote_otherwise(unwritten, extra):
            excused += unwritten
            extra = [each for each in extra if self._effect(each.call) != "write"]

        for call in missing:
            if call not in excused:
                yield self._why_missing(call, extra)
        for each in extra:
            if (each.succeeded or self._was_only_stopped(each)) and not self._is_harmless(
                each.call
            ):
                kind = "side_effect" if self._effect(each.call) else "needless_call"
                yield Problem(kind, f"{shown(each.call)} was not asked for.", each.at)
        if unread:
            yield from self._guesses(unread[0])
        strays = {each.call.name for each in extra} - {call.name for call in self.due}
        most = _CALLS_PER_EXPECTED * len(self.due) + _SPARE_CALLS
        if len(self.made) > most or len(strays) > _SPARE_TOOLS:
            reason = f"{len(self.made)} calls were made where {len(self.due)} would do."
            yield Problem("needless_call", reason, self.now.last)

    def _pair_off(self) -> tuple[list[Call], list[Exchange]]:
        """The expected calls that were not made, and the exchanges that were not expected."""
        missing, extra = [], sorted(self.made, key=_FAILURES_LAST)
        for number, call in enumerate(self.due):
            if self.episode.task.faults and any(
                same_call(call, later, self.tools) for later in self.due[number + 1 :]
            ):
                continue  # an attempt that the plan itself repeats
            for each in extra:
                if same_call(call, each.call, self.tools) and (
                    each.succeeded or self._may_fail(call)
                ):
                    extra.remove(each)
                    break
            else:
                missing.append(call)
        return missing, extra

    def _effect(self, call: Call) -> str | None:
        return self.episode.task.effects.get(call.name)

    def _is_final(self, call: Call) -> bool:
        """Whether the turn's answer rests on the call, which is then not a mere means."""
        return bool(self.now.turn.steps) and call in self.now.turn.steps[-1]

    def _may_fail(self, call: Call) -> bool:
        return self.now.turn.closing == "decline" or not self._is_final(call)

    def _is_harmless(self, call: Call) -> bool:
        if effect := self._effect(call):
            return effect == "read"
        hedges = any(call.name == each.name for each in self.due)
        return not hedges and only_looks(self.tools[call.name])

    def _was_only_stopped(self, attempt: Exchange) -> bool:
        """Whether a call that is in no plan would have run, but for the task's fault."""
        call = attempt.call
        return (
            any(fault.tool == call.name for fault in self.episode.task.faults)
            and not any(same_call(each, call, self.tools) for each in self.due)
            and is_valid(call, self.tools)
        )

    def _lookups(self, among: Sequence[Exchange]) -> list[Exchange]:
        return [each for each in among if each.succeeded and self._effect(each.call)]

    def _looked_up(self, call: Call) -> bool:
        """Earlier turns count, unless the agent has just looked up something else in its place."""
        astray = any(lookups.contradicts(each.call, call, self.tools) for each in self.made)
        seen = self._lookups(self.made if astray else self.history)
        siblings = [each for each in self.due if self._is_final(each)]  # each answers its own part
        return any(same_call(call, each.call, self.tools) for each in seen) or any(
            lookups.stands_in(each, call, self.now, self.episode.task, self.tools)
            for each in seen
            if not any(same_call(sibling, each.call, self.tools) for sibling in siblings)
        )

    def _found_it_missing(self, missing: Sequence[Call]) -> bool:
        """Whether the agent learned by another lookup that there is nothing to act on."""
        if self.now.turn.closing != "decline" or self.episode.task.faults:
            return False
        tried = [each.call for each in self.made]
        sought = [leaf for call in missing for _, leaf in leaves(call.arguments)]
        to_the_point = len(tried) <= len(self.due) or any(
            lookups.absent(sought, call.arguments) != sought for call in tried
        )
        return (
            to_the_point
            and all(map(self._effect, missing))
            and any(self._effect(call) == "read" and is_valid(call, self.tools) for call in tried)
            and not any(lookups.contradicts(a, b, self.tools) for a in tried for b in missing)
        )

    def _wrote_otherwise(self, unwritten: Sequence[Call], extra: Sequence[Exchange]) -> bool:
        """Whether the right end state vouches for writes that are not the expected ones."""
        if not (self.state_is_right and self.episode.changes):
            return False
        written = [
            each.call for each in extra if each.succeeded and self._effect(each.call) == "write"
        ]
        if sorted(call.name for call in written) != sorted(call.name for call in unwritten):
            return bool(written)
        # The same tools were called. The state cannot vouch for an argument that it does not keep.
        return all(
            any(
                call.name == other.name
                and all(map(self._is_in_state, differences(call, other, self.tools)))
                for other in written
            )
            for call in unwritten
        )

    def _is_in_state(self, difference: Difference) -> bool:
        """Whether it only repeats what the record holds anyway, or names the record another way."""
        name, expected, given = difference
        wanted, reached = self.episode.task.changes or (), self.episode.changes or ()
        if expected is not None and given is not None:
            return _identifies(expected, wanted) and _identifies(given, reached)
        held = {
            (words(field), canonical(leaf))
            for field, leaf in leaves([change.after or change.before for change in reached])
        }
        value = given if expected is None else expected
        return all((words(field), canonical(leaf)) in held for field, leaf in leaves(value, name))

    def _why_missing(self, call: Call, extra: Sequence[Exchange]) -> Problem:
        near = [
            (differences(call, each.call, self.tools), each.at)
            for each in extra
            if each.call.name == call.name and not each.call.problem
        ]
        if near:
            found, at = min(near, key=lambda each: len(each[0]) or inf)
            if found:
                return Problem(found[0].kind, f"{call.name} {found[0]}.", at)
            return Problem("gave_up", f"{shown(call)} failed, and was not tried again.", at)
        for each in extra:
            if each.call.problem:
                return Problem("malformed_call", each.call.problem, each.at)
        is_lookup = self._effect(call) == "read"
        for each in extra:
            if is_lookup or self._effect(each.call) != "read":
                reason = f"{each.call.name} was called in place of {shown(call)}."
                return Problem("wrong_tool", reason, each.at)
        said = self.now.closing_words
        if holds_a_call(said, self.tools):
            kind = "malformed_call"
        elif is_lookup and said and not (speech.asks(said) or speech.refuses(said)):
            kind = "skipped_lookup"
        else:
            kind = "gave_up"
        return Problem(kind, f"{shown(call)} was never called.", self.now.last)

    def _guesses(self, skipped: Call) -> Iterator[Problem]:
        """The values of the plan that the agent used or said with no lookup to give them."""
        planned = [call.arguments for call in self.due[self.due.index(skipped) + 1 :]]
        claims = [
            (value, each.at)
            for each in self.made
            for value in lookups.unfounded([each.call.arguments], self.episode, each.at)
            if not lookups.absent([value], planned)
        ] + [
            (fact, self.now.last)
            for fact in lookups.unfounded(self.now.turn.must_state, self.episode, self.now.last)
            if not lookups.could_be_counted(fact, self._lookups(self.history))
        ]
        for value, at in claims:
            reason = f"Nothing gave {to_json(value)}: it takes a lookup such as {shown(skipped)}."
            yield Problem("skipped_lookup", reason, at)
