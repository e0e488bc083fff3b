"""A kept conversation as a task: what its agent did becomes what is expected."""

from collections.abc import Iterator

from msgspec.structs import replace

from tool_simulation.core.episode import Episode
from tool_simulation.core.record import Call
from tool_simulation.core.task import Closing, Task, Turn
from tool_simulation.stages.evaluation import speech


def task_of(tape: Episode) -> Task:
    """For a tape that was not planned, such as one that a model played from a query."""
    turns = list(_turns(tape))
    for number, turn in enumerate(turns):
        goes_on = any(later.steps for later in turns[number + 1 : number + 2])
        if goes_on and not turn.steps and speech.asks(turn.answer):
            turns[number] = replace(turn, closing="ask")
    return replace(tape.task, turns=tuple(turns), changes=tape.changes)


def _turns(tape: Episode) -> Iterator[Turn]:
    say, failed = "", False
    steps: list[tuple[Call, ...]] = []
    for message in tape.messages[len(tape.task.context) :]:
        if message.role == "user":
            say, steps, failed = message.text, [], False
        elif message.result:
            failed |= message.result.error
        elif message.calls:
            steps, failed = [*steps, message.calls], False
        else:
            closing: Closing = "decline" if failed else "answer" if steps else "chat"
            yield Turn(say, tuple(steps), message.text, closing)
