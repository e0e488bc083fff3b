"""Control tokens: finding them, and keeping other people's text from acting as one."""

import re
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from tool_simulation.core.record import Message
from tool_simulation.core.toolset import Tool

BAR = "|\N{FULLWIDTH VERTICAL LINE}"
TAG = re.compile(
    rf"""<\|"\|>|</?[\w{BAR}][\w{BAR}\u2581:/-]*>|\[/?[A-Z][A-Z_]{{3,}}\]|```tool_outputs"""
)
# A template's prose may mention <tools> or <name>; what steers a model looks less like a word.
_STEERING = re.compile(rf"[{BAR}_\[]|</?(?:s|bos|eos|escape|user|assistant|system)>")


def steering_tags(text: str) -> set[str]:
    return {tag for tag in TAG.findall(text) if _STEERING.search(tag)}


class Controls:
    """A format's control tokens. One is defused by a space after its first character."""

    def __init__(self, tokens: Iterable[str]) -> None:
        self.tokens = frozenset(token for token in tokens if len(token.strip()) > 2)
        self._pattern = re.compile("|".join(map(re.escape, sorted(self.tokens))) or "(?!)")

    def find(self, value: Any) -> str | None:
        """The first control token in a text, or anywhere in JSON data."""
        # Quoting keeps every token intact but one that holds a quote mark, which repr leaves too.
        found = self._pattern.search(value if isinstance(value, str) else repr(value))
        return found[0] if found else None

    def defuse(self, value: Any) -> Any:
        """A text or JSON data without control tokens: the same object, if it had none."""
        if not self.find(value):
            return value
        if isinstance(value, dict):
            return {self.defuse(key): self.defuse(item) for key, item in value.items()}
        if not isinstance(value, str):
            return [self.defuse(item) for item in value]
        return self.defuse(self._pattern.sub(lambda token: f"{token[0][0]} {token[0][1:]}", value))

    def defuse_tool(self, tool: Tool) -> Tool:
        declaration = tool.declaration()
        return replace(tool, **self.defuse(declaration)) if self.find(declaration) else tool

    def defuse_message(self, message: Message) -> Message:
        calls, result = message.calls, message.result
        if not (self.find(message.text) or ((calls or result) and self.find((calls, result)))):
            return message
        defuse = self.defuse
        calls = tuple(
            replace(call, name=defuse(call.name), arguments=defuse(call.arguments))
            for call in calls
        )
        if result:
            result = replace(result, name=defuse(result.name), value=defuse(result.value))
        return replace(message, text=defuse(message.text), calls=calls, result=result)
