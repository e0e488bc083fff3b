"""A prompt builder joined to a parser and a session."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tool_simulation.core.base_prompt_builder import BasePromptBuilder, ChunkKind
from tool_simulation.core.episode import Ending
from tool_simulation.core.record import Call, Message, Result, split_reasoning
from tool_simulation.core.str2call import FunctionCall
from tool_simulation.stages.environments.user_code import fresh_copy, to_result
from tool_simulation.stages.function_calling.session import SyntheticSession


@dataclass(frozen=True)
class ParseResult:
    """What a model's output holds: a call, text for the user, both, or (an error) neither."""

    function_call: FunctionCall | None = None
    forward: str | None = None


@dataclass(frozen=True)
class ComputeFunctionResult:
    success: bool
    forward: str | None = None


class DataGenerationPromptBuilder:
    """Has every method of the builder that it wraps."""

    ending: Ending | None = None  # once an episode has been played

    def __init__(
        self,
        inner_prompt_builder: BasePromptBuilder,
        session: SyntheticSession,
        parse_fn: Callable[[str], ParseResult],
    ) -> None:
        self._inner, self._session, self._parse = inner_prompt_builder, session, parse_fn

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._inner, name)

    def __deepcopy__(self, copies: dict[int, Any]) -> "DataGenerationPromptBuilder":
        twin = copy.copy(self)
        twin._inner, twin._session = copy.deepcopy(self._inner, copies), fresh_copy(self._session)
        return twin

    def get_prompt_builder(self) -> BasePromptBuilder:
        return self._inner

    def get_prompt(self, inference: bool = False) -> str:
        return self._inner.get_prompt(inference)

    def compute_function_reply(self, text: str | None) -> ComputeFunctionResult:
        """Adds the model's turn and, if it holds a call, the session's reply."""
        parsed = self.add_output(text)
        if parsed.function_call:
            self.add_reply(parsed.function_call)
        return ComputeFunctionResult(bool(parsed.function_call or parsed.forward), parsed.forward)

    def add_output(self, text: str | None) -> ParseResult:
        """Parses a model's output, and adds what it holds as the model's turn."""
        parsed = self._parse(split_reasoning(text or "")[1])
        if parsed.function_call or parsed.forward:
            self._inner.begin_model_turn()
            if parsed.forward:
                self._inner.add_content(self._inner.get_chunk(parsed.forward))
            if call := parsed.function_call:
                self._inner.add_content(self._inner.get_chunk(str(call), ChunkKind.TOOL_CALL))
            self._inner.end_turn()
        return parsed

    def add_reply(self, function_call: FunctionCall, call_id: str = "") -> Result:
        """Has the session answer a call, and adds its reply."""
        result = to_result(Call(function_call.name, id=call_id), self._session.reply(function_call))
        self._inner.add_message(Message("tool", result=result))
        return result
