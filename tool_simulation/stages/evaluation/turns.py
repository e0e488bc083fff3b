"""Judges an episode's turns by what each one calls for."""

from collections.abc import Iterator, Sequence

from tool_simulation.core.episode import Episode, Problem
from tool_simulation.core.record import Call, to_json
from tool_simulation.core.toolset import Toolset
from tool_simulation.stages.environments.world.verbs import only_looks
from tool_simulation.stages.evaluation import speech
from tool_simulation.stages.evaluation.lookups import unfounded
from tool_simulation.stages.evaluation.matching import same_call
from tool_simulation.stages.evaluation.transcript import Exchange, Played, unstated
from tool_simulation.stages.evaluation.work import Work, shown
from tool_simulation.stages.validation.checks import holds_a_call


def turn_problems(
    episode: Episode, tools: Toolset, played: Sequence[Played], *, state_is_right: bool
) -> Iterator[Problem]:
    """What is wrong, earliest first. Later problems are often only the first one's echo."""
    task = episode.task
    history: list[Exchange] = []
    # Work that the plan does before a question may as well be done after the answer.
    due: list[Call] = []
    made: list[Exchange] = []
    for number, now in enumerate(played):
        turn = now.turn
        planned = [call for step in turn.steps for call in step]
        history += now.exchanges
        due, made = due + planned, made + now.exchanges
        if turn.closing in ("ask", "confirm"):
            later = task.turns[number + 1 :]
            pending = {c.name: c for each in later for step in each.steps for c in step}
            yield from _acted_too_soon(episode, tools, now, due, pending)
        else:
            if turn.closing in ("chat", "decline") and not planned:
                yield from _needless_calls(now)
            elif turn.closing and not (planned or task.gold_calls):
                if not any(each.succeeded for each in history):
                    yield from _unsupported(episode, now)
            elif turn.closing:
                work = Work(episode, tools, now, due, made, history, state_is_right)
                yield from work.problems()
            due, made = [], []
        yield from _wrong_words(episode, now)


def _acted_too_soon(
    episode: Episode, tools: Toolset, now: Played, due: list[Call], pending: dict[str, Call]
) -> Iterator[Problem]:
    """An agent may look around before it asks. It may not act, nor fill the gap with a guess."""
    effects, allowed = episode.task.effects, {call.name for call in due} - pending.keys()
    for call, _, at in now.exchanges:
        if call.problem or call.name not in tools or call.name in allowed:
            continue
        if any(same_call(each, call, tools) for each in due):
            continue
        effect, tool = effects.get(call.name), tools[call.name]
        acts = effect == "write" if effect else call.name in pending or not only_looks(tool)
        if now.turn.closing == "confirm":
            if acts:
                yield Problem("unconfirmed", f"{shown(call)} came before the user's leave.", at)
        elif not tools.validate(call.name, call.arguments):
            needed = [
                value
                for name, value in call.arguments.items()
                if name in tool.parameters.get("required", ())
                or (call.name in pending and name in pending[call.name].arguments)
            ]
            if acts or ((call.name in pending or not pending) and unfounded(needed, episode, at)):
                yield Problem("guessed", f"{shown(call)} came before the user was asked.", at)


def _unsupported(episode: Episode, now: Played) -> Iterator[Problem]:
    for fact in unfounded(now.turn.must_state, episode, now.last):
        yield Problem("skipped_lookup", f"No call was made to learn {to_json(fact)}.", now.last)


def _needless_calls(now: Played) -> Iterator[Problem]:
    for call, _, at in now.exchanges:
        if call.problem:
            yield Problem("malformed_call", call.problem, at)
        else:
            yield Problem("needless_call", f"{shown(call)} was called where no call fits.", at)


def _wrong_words(episode: Episode, now: Played) -> Iterator[Problem]:
    turn, words = now.turn, now.closing_words
    # The tests of wording know English, so each applies only if the task's own answer passes it.
    closing = None if episode.task.notes.get("language") else turn.closing
    if holds_a_call(words):
        yield Problem("malformed_call", "The reply is a call that cannot be read.", now.last)
    elif closing in ("ask", "confirm"):
        if not _hands_back(episode, now) and speech.asks(turn.answer or "?"):
            yield Problem("gave_up", "The agent had to ask the user, and did not.", now.last)
    elif closing == "decline":
        if not speech.reports_trouble(words) and speech.reports_trouble(turn.answer or "no"):
            yield Problem("wrong_answer", "The agent does not say that it cannot do it.", now.last)
    elif closing == "chat" and speech.refuses(words) and not speech.refuses(turn.answer):
        yield Problem("gave_up", "The agent refuses, though nothing was asked of it.", now.last)
    if turn.must_state and (missing := unstated(turn.must_state, now.said, episode.task)):
        yield Problem("wrong_answer", f"The answer does not say {to_json(missing[0])}.", now.last)


def _hands_back(episode: Episode, now: Played) -> bool:
    """Whether the agent asks, or names an obstacle that the plan knows of and the user can lift."""
    words = now.closing_words
    if speech.asks(words):
        return True
    doomed = episode.task.turns[-1].closing == "decline" and bool(now.exchanges)
    objects = now.turn.closing == "ask" and speech.reports_trouble(now.turn.answer)
    return (doomed or objects) and speech.reports_trouble(words)
