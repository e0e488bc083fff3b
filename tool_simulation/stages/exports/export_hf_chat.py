"""A prompt builder's conversation as Hugging Face chat messages."""

from msgspec.structs import replace

from tool_simulation.core.base_prompt_builder import BasePromptBuilder
from tool_simulation.core.formats.chat import Chat, to_chat
from tool_simulation.core.record import Message


def export_hf_chat(builder: BasePromptBuilder) -> Chat:
    """The `messages` that `apply_chat_template` and TRL take, with calls as `tool_calls`."""
    return to_chat(map(unreadable_calls_as_text, builder.to_messages()))


def unreadable_calls_as_text(message: Message) -> Message:
    """A call that could not be read has no arguments to give, only what the model wrote."""
    texts = [message.text, *(call.raw for call in message.calls if call.problem)]
    calls = tuple(call for call in message.calls if not call.problem)
    return replace(message, text="\n".join(filter(None, texts)), calls=calls)
