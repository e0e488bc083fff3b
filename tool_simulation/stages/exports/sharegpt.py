"""`sharegpt`: LLaMA-Factory's layout, in which two sides must take turns."""

from itertools import groupby

import msgspec

from tool_simulation.core.formats import Unfit
from tool_simulation.core.record import Message, to_json
from tool_simulation.stages.exports.layout import Conversation, Layout


class ShareGpt(Layout):
    def rows(self, conversation: Conversation) -> list[bytes]:
        system, messages = conversation.split_system()
        if any(message.text and message.calls for message in messages):
            conversation.changes.append("text_beside_calls_dropped")
        turns = [_turn([*group]) for _, group in groupby(messages, lambda message: message.role)]
        for number, turn in enumerate(turns):
            if (turn["from"] in ("gpt", "function_call")) != bool(number % 2):
                raise Unfit("out_of_turn", "The layout needs the two sides to take turns.")
        tools = [tool.declaration() for tool in conversation.tools]
        row = {"conversations": turns, "system": system, "tools": to_json(tools) if tools else ""}
        return [msgspec.json.encode(row)]


def _turn(messages: list[Message]) -> dict[str, str]:
    """Neighbours of one role, as one turn."""
    if calls := [{"name": c.name, "arguments": c.arguments} for m in messages for c in m.calls]:
        return {"from": "function_call", "value": to_json(calls if calls[1:] else calls[0])}
    if results := [message.result for message in messages if message.result]:
        value = to_json([result.value for result in results]) if results[1:] else results[0].text
        return {"from": "observation", "value": value}
    speaker = "gpt" if messages[0].role == "assistant" else "human"
    return {"from": speaker, "value": "\n\n".join(message.text for message in messages)}
