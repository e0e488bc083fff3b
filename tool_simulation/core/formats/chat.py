"""Messages and tools as chat templates and TRL read them."""

from collections.abc import Iterable
from typing import Any

from tool_simulation.core.formats.controls import Controls
from tool_simulation.core.formats.sandbox import Declared
from tool_simulation.core.record import Message, Result
from tool_simulation.core.toolset import Tool, Toolset

Chat = list[dict[str, Any]]
_MOST_REMEMBERED = 2048


def to_chat(messages: Iterable[Message]) -> Chat:
    """Call ids are renumbered in nine letters and digits, which is all that some templates take."""
    chat: Chat = []
    ids: dict[str, str] = {}
    count = 0
    for message in messages:
        if result := message.result:
            entry: dict[str, Any] = {
                "role": "tool",
                "name": result.name,
                "tool_call_id": ids.get(result.call_id, "call00000"),
                "content": result.text,
            }
        else:
            entry = {"role": message.role, "content": message.text}
        if message.calls:
            entry["tool_calls"] = []
            for call in message.calls:
                count += 1
                ids[call.id] = f"call{count:05}"
                function = {"name": call.name, "arguments": call.arguments}
                entry["tool_calls"].append(
                    {"id": ids[call.id], "type": "function", "function": function}
                )
        chat.append(entry)
    return chat


def result_object(result: Result) -> dict[str, Any]:
    """A result for the targets that take only objects."""
    if isinstance(result.value, dict):
        return result.value
    return {"error" if result.error else "result": result.value}


class Declarations:
    """Declares tools to one template, with its control tokens defused, and each tool once."""

    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self._known: dict[int, tuple[Tool, Declared]] = {}  # holding the tool keeps its id unique

    def of(self, tools: Toolset | None) -> Chat | None:
        if len(self._known) > _MOST_REMEMBERED:
            self._known = {}
        return [self._declare(tool) for tool in tools] if tools else None

    def _declare(self, tool: Tool) -> Declared:
        if not (known := self._known.get(id(tool))):
            function = Declared(self._controls.defuse(tool.declaration()))
            known = tool, Declared({"type": "function", "function": function})
            self._known[id(tool)] = known
        return known[1]
