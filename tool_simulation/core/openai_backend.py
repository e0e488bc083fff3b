"""`openai/NAME`: OpenAI, and any server that speaks its chat completions."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from tool_simulation.core.hosted.failures import Rejected, needs_responses_endpoint
from tool_simulation.core.hosted.http import HttpProvider
from tool_simulation.core.hosted.provider import given, read_call
from tool_simulation.core.model_instance import Request
from tool_simulation.core.openai_responses import ask_responses
from tool_simulation.core.record import Message, Usage, to_json


class _Function(Struct):
    name: str | None = None
    arguments: Any = None


class _Call(Struct):
    function: _Function = msgspec.field(default_factory=_Function)
    id: str | None = None
    extra_content: Any = None  # Gemini's thought signature


class _Said(Struct):
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[_Call] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: str | None = None
    reasoning_details: Any = None


class _Choice(Struct):
    message: _Said | None = None
    text: str | None = None  # from /completions
    finish_reason: str | None = None


class _PromptDetails(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None
    timings: Any = None  # only llama.cpp sends them


class OpenAIProvider(HttpProvider):
    _use_responses = False
    _limit_renamed = False
    is_llama_cpp = False

    async def send(self, request: Request) -> Message:
        if self._use_responses:
            return await ask_responses(self, request)
        renamed = self._limit_renamed or self.endpoint.official
        try:
            return await self._chat(request, "max_completion_tokens" if renamed else "max_tokens")
        except Rejected as error:
            if needs_responses_endpoint(error):
                self._use_responses = True
            elif not renamed and "max_completion_tokens" in str(error):
                self._limit_renamed = True
            else:
                raise
        return await self.send(request)

    async def _chat(self, request: Request, limit_name: str) -> Message:
        body = given(
            model=self.model,
            messages=[_wire(message) for message in request.messages],
            temperature=self.settings.temperature,
            **{limit_name: self.settings.max_tokens},
        )
        if request.tools:
            body["tools"] = [
                {"type": "function", "function": tool.declaration()} for tool in request.tools
            ]
        if request.schema is not None:
            shape = {"name": "answer", "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        completion = await self.post("/chat/completions", body, _Completion)
        self.is_llama_cpp = completion.timings is not None
        choice, usage = completion.choices[0], self._usage(completion)
        said = choice.message or _Said()
        if said.refusal or choice.finish_reason == "content_filter":
            raise self.refusal(said.refusal or "its content filter stopped the reply.", usage)
        text = said.content or ""
        if isinstance(text, list):
            text = "".join(str(part.get("text", "")) for part in text)
        reasoning = said.reasoning_content or said.reasoning
        return Message(
            "assistant",
            text,
            tuple(
                read_call(call.function.name or "", call.function.arguments, call.id or "")
                for call in said.tool_calls or ()
            ),
            reasoning=reasoning if isinstance(reasoning, str) else "",
            native=_native(said),
            cut_off=choice.finish_reason == "length",
            usage=usage,
        )

    def _usage(self, completion: _Completion) -> Usage:
        counts = completion.usage or _Usage()
        details = counts.prompt_tokens_details or _PromptDetails()
        return self.usage(
            counts.prompt_tokens or 0,
            counts.completion_tokens or 0,
            details.cached_tokens or 0,
            details.cache_write_tokens or 0,
        )


def _native(said: _Said) -> dict[str, Any] | None:
    """The reasoning behind calls, which some services demand back with the results."""
    if not said.tool_calls:
        return None
    kept = given(reasoning_content=said.reasoning_content, reasoning_details=said.reasoning_details)
    if any(call.extra_content for call in said.tool_calls):
        kept["calls"] = [given(extra_content=call.extra_content) for call in said.tool_calls]
    return {"openai": kept} if kept else None


def _wire(message: Message) -> dict[str, Any]:
    if result := message.result:
        return {"role": "tool", "tool_call_id": result.call_id, "content": result.text}
    if not message.calls:
        return {"role": message.role, "content": message.text}
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": to_json(call.arguments)},
        }
        for call in message.calls
    ]
    kept = dict((message.native or {}).get("openai", ()))
    for wired, extra in zip(calls, kept.pop("calls", ()), strict=False):
        wired.update(extra)
    return {"role": "assistant", "content": message.text or None, "tool_calls": calls, **kept}
