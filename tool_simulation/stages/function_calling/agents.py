"""The agents that can play an episode."""

from tool_simulation.core.episode import Episode
from tool_simulation.core.model_instance import Model, Request
from tool_simulation.core.record import Message
from tool_simulation.core.toolset import Toolset


class ModelAgent:
    def __init__(self, model: Model) -> None:
        self.model = model

    async def reply(self, episode: Episode, tools: Toolset | None) -> Message:
        return await self.model.reply(Request(tuple(episode.messages), tools, sample=episode.id))


class GoldAgent:
    """Does and says just what the task's plan holds."""

    async def reply(self, episode: Episode, tools: Toolset | None) -> Message:
        turns, steps = -1, 0
        for message in episode.messages[len(episode.task.context) :]:
            if message.role == "user":
                turns, steps = turns + 1, 0
            elif message.role == "assistant":
                steps += 1
        turn = episode.task.turns[min(turns, len(episode.task.turns) - 1)]
        if steps < len(turn.steps):
            return Message("assistant", calls=turn.steps[steps])
        return Message("assistant", turn.answer or " ".join(["Done.", *map(str, turn.must_state)]))


class IdleAgent:
    """Says nothing. A task that it passes measures nothing."""

    async def reply(self, episode: Episode, tools: Toolset | None) -> Message:
        return Message("assistant")
