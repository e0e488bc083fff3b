"""A Format: one model family's prompts, its training text, and the reading of its replies."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from os.path import commonprefix
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from tool_simulation.core.errors import InputError
from tool_simulation.core.formats import device
from tool_simulation.core.formats.chat import Chat, declarations, result_object, to_chat
from tool_simulation.core.formats.controls import TAG, Controls, steering_tags
from tool_simulation.core.formats.dialects import DIALECTS, Dialect
from tool_simulation.core.formats.styles import ToolStyle
from tool_simulation.core.formats.template import ChatTemplate, Unfit
from tool_simulation.core.formats.turns import one_call_a_turn, without_text_beside_calls
from tool_simulation.core.record import Call, Message, Result, split_reasoning
from tool_simulation.core.toolset import Tool, Toolset
from tool_simulation.core.utils.files import written_whole

# What a template can do is found by having it render these.
_SCHEMA = {"type": "object", "properties": {"city": {"type": "string", "description": "A city"}}}
_TOOLS = Toolset([Tool("probe", "Probing tool", _SCHEMA)])
_CALL, _OTHER_CALL = Call("probe", {"city": "Oslo"}, "1"), Call("probe", {"city": "Lima"}, "2")
_SYSTEM, _USER = Message("system", "Probing rule"), Message("user", "Probing request")
_ANSWER, _CALLING = Message("assistant", "Probing answer"), Message("assistant", calls=(_CALL,))
_RESULT = Message("tool", result=Result.of(_CALL, "Probing result"))

# Tokens that end a turn of calls, where these differ from the end of an answer.
_CALL_STOPS = ("<|eom_id|>", "<|call|>", "<|observation|>", "<|tool_response>")
_FUNCTION_GEMMA_RESULT = "<start_function_response>"
_NOT_SAID = re.compile(
    r"\A\s*(?:<\|channel>.*?<channel\|>"
    r"|<\|channel\|>analysis.*?<\|start\|>assistant)?"
    r"(?:(?:<\|channel\|>final| ?to=user)<\|message\|>)?",
    re.DOTALL,
)


class Example(NamedTuple):
    """One agent turn: the very prompt that the model gets, and what it should write."""

    prompt: str
    completion: str


class Sample(NamedTuple):
    """A training text, and the start and end of each stretch that is trained on."""

    text: str
    spans: tuple[tuple[int, int], ...]


class Format:
    """Get one from `load_format`. With a `style`, the tools are written into plain messages."""

    def __init__(
        self, template: ChatTemplate, style: ToolStyle | None = None, own: "Format | None" = None
    ) -> None:
        self.name, self.template, self.style = template.name, template, style
        self.own: Format = own or self  # the model's template without the style
        self._device = device.family(template.source)
        self._object_results = bool(self._device) or _FUNCTION_GEMMA_RESULT in template.source
        plain_chat = self._probe_plain_chat()
        self.controls = Controls(template.special | steering_tags(plain_chat))
        self.stop = self._probe_stops(plain_chat)
        self._declarations = declarations(self.controls)

    def __repr__(self) -> str:
        return f"Format({self.name!r})"

    def prompt(self, messages: Sequence[Message], tools: Toolset | None = None) -> str:
        """The text that asks for the agent's next turn. Tokenize it without special tokens."""
        chat = self.chat(self.adapt(messages)[0])
        return self.template.render(chat, self._declarations.of(tools), cue=True)

    def parse(self, text: str, tools: Toolset | None = None) -> Message:
        """What the model wrote, up to its first stop string, as a message."""
        reasoning, said = split_reasoning(self._until_stop(text)[0])
        said = _NOT_SAID.sub("", said, 1).strip()
        message = self.dialect.parse(said, tools) if self.dialect else Message("assistant", said)
        return replace(message, reasoning=reasoning)

    def adapt(self, messages: Sequence[Message]) -> tuple[list[Message], list[str]]:
        """The conversation as this format can hold it, and a name for each kind of change."""
        adapted = [self.controls.defuse_message(message) for message in messages]
        changes = [] if adapted == list(messages) else ["control_tokens_defused"]
        steps = []
        if not self._holds_parallel_calls:
            steps.append(("parallel_calls_split", one_call_a_turn))
        if not self._holds_text_beside_calls:
            steps.append(("text_beside_calls_dropped", without_text_beside_calls))
        for change, step in steps:
            if (changed := step(adapted)) != adapted:
                adapted = changed
                changes.append(change)
        return adapted, changes

    def examples(self, messages: Sequence[Message], tools: Toolset | None = None) -> list[Example]:
        """Each agent turn, proven: its tools appear and it parses back equal. Raises `Unfit`."""
        for message in messages:
            said = [message.text, *(call.arguments for call in message.calls)]
            if message.role == "assistant" and (token := self.controls.find(said)):
                raise Unfit("control_token", f"The agent writes the control token {token}.")
        messages = self.adapt(messages)[0]
        if self._device:
            device.check(self._device, messages)
        examples = []
        unheard = list(messages)
        for message, example in self._turns(messages, tools):
            while (heard := unheard.pop(0)) is not message:
                words = max(re.findall(r"\w[\w ]*\w", heard.text), key=len, default="")
                if words not in example.prompt:  # a template may escape the rest
                    raise Unfit("text_dropped", f"The prompt lacks a {heard.role} message.")
            if missing := [tool.name for tool in tools or () if tool.name not in example.prompt]:
                raise Unfit("tools_dropped", f"The prompt lacks the tool {missing[0]}.")
            if not _same(message, self.parse(example.completion, tools)):
                raise Unfit("does_not_parse_back", f"{example.completion!r} reads back changed.")
            examples.append(example)
        if not examples:
            raise Unfit("nothing_to_train_on", "The agent never speaks.")
        return examples

    def samples(self, messages: Sequence[Message], tools: Toolset | None = None) -> list[Sample]:
        """The training text: one sample, or more if the template rewrites earlier turns."""
        samples: list[Sample] = []
        for prompt, completion in self.examples(messages, tools):
            spans = samples.pop().spans if samples and prompt.startswith(samples[-1].text) else ()
            text = prompt + completion
            samples.append(Sample(text, (*spans, (len(prompt), len(text)))))
        return samples

    def chat(self, messages: Sequence[Message]) -> Chat:
        """The messages as this template reads them."""
        chat = to_chat(messages)
        if self._object_results:
            for entry, message in zip(chat, messages, strict=True):
                if message.result and (self._device or isinstance(message.result.value, dict)):
                    entry["content"] = result_object(message.result)
        return chat

    def save(self, folder: Path) -> None:
        """Makes this the chat template of a model folder. Save the tokenizer first."""
        with written_whole(folder / "chat_template.jinja") as file:
            file.write(self.template.source.encode())

    @cached_property
    def dialect(self) -> Dialect | None:
        """How the model writes calls. None if the template loses tools, calls or results."""
        with suppress(Unfit):
            (_, calling), (_, after) = self._turns([_USER, _CALLING, _RESULT, _ANSWER], _TOOLS)
            if "Probing tool" in calling.prompt and "Probing result" in after.prompt:
                said = split_reasoning(self._until_stop(calling.completion)[0])[1]
                return next((d for d in DIALECTS if _same(_CALLING, d.parse(said, _TOOLS))), None)
        return None

    @cached_property
    def holds_system(self) -> bool:
        with suppress(Unfit):
            return _SYSTEM.text in self.template.render(to_chat([_SYSTEM, _USER]), cue=True)
        return False

    @cached_property
    def is_stable(self) -> bool:
        """Whether a turn keeps its bytes once the conversation has moved on."""
        calling = [_CALLING, _RESULT] if self.dialect else []
        with suppress(Unfit):
            messages = [_SYSTEM, _USER, *calling, _ANSWER, _USER, _ANSWER][not self.holds_system :]
            return len(self.samples(messages, _TOOLS if calling else None)) == 1
        return False

    @cached_property
    def marks_others_words(self) -> bool:
        """Whether the template's own `{% generation %}` blocks take in more than the agent's."""
        with suppress(Unfit):
            calling = [_CALLING, _RESULT] if self.dialect else []
            marked = self.template.generated(self.chat([_USER, *calling, _ANSWER, _USER, _ANSWER]))
            return _USER.text in marked or "Probing result" in marked
        return False

    @cached_property
    def _holds_parallel_calls(self) -> bool:
        return self._reads_back(replace(_CALLING, calls=(_CALL, _OTHER_CALL)))

    @cached_property
    def _holds_text_beside_calls(self) -> bool:
        message = replace(_CALLING, text=_ANSWER.text)
        if not self._reads_back(message):
            return False
        text = self.template.render(self.chat([_USER, message, _RESULT]), cue=True)
        return -1 < text.find(_ANSWER.text) < text.find("Probing result")

    def _reads_back(self, message: Message) -> bool:
        with suppress(Unfit):
            [(_, example)] = self._turns([_USER, message], _TOOLS)
            return _same(message, self.parse(example.completion, _TOOLS))
        return False

    def _probe_plain_chat(self) -> str:
        try:
            text = self.template.render(to_chat([_USER, _ANSWER, _USER]), cue=True)
        except Unfit as error:
            raise InputError(f"{self.name}: cannot render a plain chat. {error}") from error
        if _ANSWER.text not in text or _USER.text not in text:
            raise InputError(f"{self.name}: not a chat template, as it shows no messages.")
        return text

    def _probe_stops(self, plain_chat: str) -> tuple[str, ...]:
        between = plain_chat.partition(_ANSWER.text)[2].partition(_USER.text)[0]
        last = self.template.render(to_chat([_USER, _ANSWER])).partition(_ANSWER.text)[2]
        ends = [found[0] for text in (last, between) if (found := TAG.search(text))]
        if "<|return|>" in ends:  # Harmony's other end also closes the reasoning
            ends = ["<|return|>"]
        if eos := self.template.variables.get("eos_token"):
            ends.append(eos)
        if not ends:
            raise InputError(f"{self.name}: nothing ends a turn. Give the model's folder instead.")
        known = [*_CALL_STOPS, _FUNCTION_GEMMA_RESULT]
        return tuple(dict.fromkeys([*ends, *(s for s in known if s in self.template.source)]))

    def _turns(
        self, messages: Sequence[Message], tools: Toolset | None
    ) -> Iterator[tuple[Message, Example]]:
        chat, declared = self.chat(messages), self._declarations.of(tools)
        for at, message in enumerate(messages):
            if message.role != "assistant":
                continue
            prompt = self.template.render(chat[:at], declared, cue=True)
            whole = self.template.render(chat[: at + 1], declared)
            if whole.startswith(prompt):
                written = whole[len(prompt) :]
            else:
                written = self._last_turn(whole, chat[:at], declared)
            if prompt.rstrip().endswith("<think>") and "</think>" not in written:
                written = f"</think>\n\n{written}"
            said, stop = self._until_stop(written)
            if not stop:  # the next turn's opening ends this one
                stops = [s for s in self.stop if bool(message.calls) == (s in _CALL_STOPS)]
                stop = (stops or self.stop)[0]
            yield message, Example(prompt, said + stop)

    def _last_turn(self, whole: str, before: Chat, declared: Chat | None) -> str:
        """For a template that cues a turn otherwise than it records one: where two answers part."""
        other = self.template.render([*before, {"role": "assistant", "content": "\0"}], declared)
        shared = commonprefix([whole, other])  # noqa: RUF071
        return whole[len(re.sub(r"<[^<>\s]*\Z", "", shared)) :]

    def _until_stop(self, text: str) -> tuple[str, str]:
        found = [(at, stop) for stop in self.stop if (at := text.find(stop)) >= 0]
        at, stop = min(found, default=(len(text), ""))
        return text[:at], stop


def _same(written: Message, read: Message) -> bool:
    def content(message: Message) -> object:
        calls = [(call.name, call.arguments, call.problem) for call in message.calls]
        return split_reasoning(message.text)[1].strip(), calls

    return content(written) == content(read)
