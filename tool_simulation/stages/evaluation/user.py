"""The user who plays a task against any agent."""

from tool_simulation.core.episode import Episode
from tool_simulation.core.model_instance import Model
from tool_simulation.core.names import words
from tool_simulation.core.record import Message, to_json
from tool_simulation.core.task import Task
from tool_simulation.stages.evaluation.speech import asks
from tool_simulation.stages.evaluation.transcript import Played, played_turns, unstated
from tool_simulation.stages.function_calling.users import ModelUser

MAX_ASIDES = 2  # in one turn


class TaskUser:
    """Says the task's lines. A question that the plan does not have gets the task's facts.

    With a `model`, that model words those answers. The planned lines are always said as written.
    """

    def __init__(self, task: Task, model: Model | None = None) -> None:
        self._task = task
        self._improviser = ModelUser(model, task) if model else None

    async def reply(self, episode: Episode) -> Message | None:
        played = played_turns(episode)
        if self._is_waited_for(played[-1]):
            aside = await self._improviser.reply(episode) if self._improviser else self._aside()
            if aside:
                return aside
        remaining = self._task.turns[len(played) :]
        return Message("user", remaining[0].say) if remaining else None

    def _is_waited_for(self, now: Played) -> bool:
        """Whether the agent has stopped short of the turn's work in order to ask something."""
        planned_stop = now.turn.closing not in ("answer", None) and not (
            now.turn.closing == "decline" and now.turn.steps and not now.exchanges
        )
        if planned_stop or len(now.asides) >= MAX_ASIDES:
            return False
        return self._is_unfinished(now) and asks(now.closing_words)

    def _is_unfinished(self, now: Played) -> bool:
        task, turn = self._task, now.turn
        done = [made.call for made in now.exchanges if made.succeeded]
        acts_done = sum(task.effects.get(call.name) != "read" for call in done)
        if turn.steps:
            acts_due = sum(task.effects.get(call.name) != "read" for call in turn.steps[-1])
        else:
            acts_due = bool(task.changes) and not task.gold_calls
        if acts_done < acts_due:
            return True
        return bool(unstated(turn.must_state, now.said, task)) if turn.must_state else not done

    def _aside(self) -> Message:
        facts = [
            f"The {' '.join(words(name))} is {to_json(fact)}."
            for name, fact in self._task.facts.items()
        ]
        return Message("user", " ".join([*facts, "That is all I know. Yes, please go ahead."]))
