"""An episode's verdict, from the episode and its task alone."""

from collections.abc import Sequence

from msgspec import convert

from tool_simulation.core.episode import CUT_OFF, Ending, Episode, Problem, Score
from tool_simulation.core.record import Call, to_json
from tool_simulation.core.task import Task
from tool_simulation.core.toolset import Toolset
from tool_simulation.stages.evaluation.bfcl_rules import NOTE, Key
from tool_simulation.stages.evaluation.lookups import absent, unfounded
from tool_simulation.stages.evaluation.matching import is_valid, same_call
from tool_simulation.stages.evaluation.state import state_difference
from tool_simulation.stages.evaluation.transcript import Played, played_turns, unstated
from tool_simulation.stages.evaluation.turns import turn_problems


def score_episode(episode: Episode, tools: Toolset) -> Score:
    """Sets and returns `episode.score`, and sets its `problems`, and `kept` if it passed.

    `tools` are the run's. A task's rubric is left to a judge.
    """
    ending, task = episode.ending, episode.task
    if ending.owner not in (None, "agent"):
        return conclude(episode, Problem(ending.value, episode.detail, owner=ending.owner))
    if NOTE in task.notes:
        return _score_one_reply(episode, task.tools(tools))
    if not (task.rubric or expects_something(task)):
        return leave_unchecked(episode)
    tools, played = task.tools(tools), played_turns(episode)
    problem = _first_problem(episode, tools, played)
    if problem:
        problem = _users_mistake(episode, played) or _cut_off(episode, problem) or problem
    expected, made, invalid = task.gold_calls, [], 0
    for now in played:
        for call, result, _ in now.exchanges:
            made.append(call)
            invalid += result.error and not is_valid(call, tools)
    right = _count_matches(expected, made, tools)
    return conclude(episode, problem, _figures(expected, made, right=right, invalid=invalid))


def conclude(
    episode: Episode, problem: Problem | None, figures: dict[str, float] | None = None
) -> Score:
    """Gives the verdict that follows from an episode's one problem, or from its having none."""
    episode.kept, episode.problems = not problem, [problem] if problem else []
    if problem and problem.owner != "agent":
        episode.score = Score("unscored")
    else:
        episode.score = Score("failed" if problem else "passed", figures or {})
    return episode.score


def leave_unchecked(episode: Episode) -> Score:
    episode.kept, episode.problems, episode.score = False, [], Score("unchecked")
    return episode.score


def expects_something(task: Task) -> bool:
    """Whether code can tell a right episode of the task from a wrong one."""
    return task.changes is not None or any(turn.closing for turn in task.turns)


def _score_one_reply(episode: Episode, tools: Toolset) -> Score:
    key, said = convert(episode.task.notes[NOTE], Key), episode.messages[-1]
    at, calls = len(episode.messages) - 1, said.calls
    problem = _bad_ending(episode) or key.problem(said, at)
    expected = episode.task.gold_calls if key.answers else []
    right = len(expected) - len(key.pair_off(calls)[0])
    invalid = sum(not is_valid(call, tools) for call in calls)
    figures = _figures(expected, calls, right=right, invalid=invalid)
    if problem and key.expects == "none" and problem.kind != "needless_call":
        figures["passed_only_by_bfcl"] = 1  # it takes silence or a broken call for restraint
    return conclude(episode, problem and (_cut_off(episode, problem) or problem), figures)


def _cut_off(episode: Episode, problem: Problem) -> Problem | None:
    """A reply that ran out of tokens, which is the cause of what then goes wrong in its turn."""
    if problem.owner == "agent" and problem.at is not None:
        for at in range(problem.at, 0, -1):
            if episode.messages[at].role == "user":
                break
            if episode.messages[at].cut_off:
                return Problem("cut_off", CUT_OFF, at)
    return None


def _bad_ending(episode: Episode) -> Problem | None:
    if episode.ending is Ending.USER_DONE:
        return None
    kind = "gave_up" if episode.ending is Ending.AGENT_SILENT else episode.ending.value
    return Problem(kind, episode.detail, len(episode.messages) - 1)


def _first_problem(episode: Episode, tools: Toolset, played: Sequence[Played]) -> Problem | None:
    task, last = episode.task, len(episode.messages) - 1
    difference, known = "", False
    if task.changes is not None and episode.changes is not None:
        difference, known = state_difference(task.changes, episode.changes), True
    finished = played if episode.ending is Ending.USER_DONE else played[:-1]
    found = turn_problems(episode, tools, finished, state_is_right=known and not difference)
    if problem := next(found, None) or _bad_ending(episode):
        return problem
    if len(played) < len(task.turns):
        return Problem("unfinished", "The user left before the task's last turn.", last, "user")
    if task.changes and not known and not task.gold_calls:
        return Problem("no_state", "The backend does not tell its state.", owner="backend")
    if difference:
        kind = "side_effect" if difference.endswith("not asked for.") else "wrong_state"
        return Problem(kind, difference, last)
    return None


def _users_mistake(episode: Episode, played: Sequence[Played]) -> Problem | None:
    """A value that a simulated user made up against its task, and that the agent then used."""
    task = episode.task
    for now in played:
        for at in now.asides:
            given = [task.facts, [call.arguments for call in task.gold_calls]]
            used = [call.arguments for each in episode.messages[at:] for call in each.calls]
            new = unfounded(absent(used, given), episode, at)
            unsaid = unstated(new, [episode.messages[at].text], task)
            if made_up := [value for value in new if value not in unsaid]:
                reason = f"The user gave {to_json(made_up[0])}, which is not in the task."
                return Problem("user_mistake", reason, at, "user")
    return None


def _figures(
    expected: Sequence[Call], made: Sequence[Call], *, right: int, invalid: int
) -> dict[str, float]:
    unexpected = [call.name for call in made]
    for call in expected:
        if call.name in unexpected:
            unexpected.remove(call.name)
    return {
        "expected_calls": len(expected),
        "right_tool": len(made) - len(unexpected),
        "right_arguments": right,
        "calls": len(made),
        "invalid_calls": invalid,
    }


def _count_matches(expected: Sequence[Call], made: Sequence[Call], tools: Toolset) -> int:
    unused = list(made)
    for call in expected:
        for number, other in enumerate(unused):
            if same_call(call, other, tools):
                del unused[number]
                break
    return len(made) - len(unused)
