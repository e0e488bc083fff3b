"""The part of a tape that is right to train on."""

from msgspec.structs import replace

from tool_simulation.core.episode import Episode
from tool_simulation.core.formats import Unfit
from tool_simulation.core.record import Message
from tool_simulation.core.toolset import Toolset


def trainable(episode: Episode, tools: Toolset) -> tuple[list[Message], list[str]]:
    """The messages up to the agent's last, and a name for each kind of change made to them.

    `tools` are those that the agent saw. Few trainers can mask one turn, so a call that is not
    valid goes, with its error. Raises `Unfit` if what remains would teach something wrong.
    """
    messages: list[Message] = []
    refused: set[str] = set()
    waiting: set[str] = set()
    changes, must_retry = [], False
    for message in episode.messages:
        if result := message.result:
            if result.call_id in refused:
                continue
            waiting.discard(result.call_id)
        elif waiting:
            raise Unfit("unanswered_call", "A call has no result.")
        elif message.cut_off:
            raise Unfit("cut_off", "A reply ran out of tokens.")
        elif message.calls:
            valid = [
                c for c in message.calls if not (c.problem or tools.validate(c.name, c.arguments))
            ]
            waiting = {call.id for call in valid}
            refused = {call.id for call in message.calls} - waiting
            if must_retry := len(valid) < len(message.calls):
                changes = ["invalid_calls_removed"]
                if not valid:
                    continue
                message = replace(message, calls=tuple(valid))
        elif must_retry:
            raise Unfit("invalid_call", "The agent's words rest on a call that was not valid.")
        elif message.role == "assistant" and not message.text.strip():
            raise Unfit("empty_answer", "The agent says nothing in one of its turns.")
        messages.append(message)
    while messages and messages[-1].role != "assistant":
        messages.pop()
    if not messages:
        raise Unfit("nothing_to_train_on", "The agent never speaks.")
    return messages, changes
