"""The simplest way to write a backend: one blocking method."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from tool_simulation.core.record import to_json
from tool_simulation.core.str2call import FunctionCall


@dataclass(frozen=True)
class FunctionReply:
    """A call's answer. `raw_reply`, if given, is the exact text that the agent reads."""

    reply: Any
    raw_reply: str | None = None

    def __str__(self) -> str:
        return to_json(self.reply) if self.raw_reply is None else self.raw_reply


@runtime_checkable
class SyntheticSession(Protocol):
    def reply(self, function_call: FunctionCall) -> FunctionReply:
        """Answers one call."""
