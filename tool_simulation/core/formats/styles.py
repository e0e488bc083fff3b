"""Tools, calls and results as plain chat text, for a model whose template has no place for them.

A style is Jinja that rewrites `messages`. Run alone, it serves a chat server; put before a model's
template, it makes a template that transformers runs to the same bytes.
"""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from msgspec.structs import replace

from tool_simulation.core.errors import InputError
from tool_simulation.core.formats.chat import declarations, to_chat
from tool_simulation.core.formats.controls import Controls, steering_tags
from tool_simulation.core.formats.dialects import DIALECTS
from tool_simulation.core.formats.sandbox import SANDBOX
from tool_simulation.core.record import Message, split_reasoning
from tool_simulation.core.toolset import Toolset

# Each style's dialect, and the files of its macros.
STYLES = {"json": ("JSON", "style-json"), "compact": ("Python list", "python", "style-compact")}
# A server hides its model's template, so the turn markers of the usual ones are defused.
_COMMON_CONTROLS = steering_tags(
    "<|im_start|><|im_end|><|start_header_id|><|eot_id|><start_of_turn><end_of_turn><|turn><turn|>"
    "<|system|><|user|><|assistant|><|start|><|end|><|endoftext|>[INST][/INST]"
)


def packaged(*names: str) -> str:
    """The source of the templates that ship with the library, joined."""
    folder = files(__package__) / "templates"
    return "".join((folder / f"{name}.jinja").read_text(encoding="utf-8") for name in names)


class ToolStyle:
    def __init__(self, name: str, *, system_role: bool = True) -> None:
        self.name = name
        dialect, *parts = STYLES[name]
        self.source = packaged(*parts, "rewrite").replace(
            "FIRST_ROLE", "system" if system_role else "user"
        )
        self._template = SANDBOX.from_string(self.source)
        self._dialect = next(known for known in DIALECTS if known.name == dialect)
        self._controls = Controls(steering_tags(self.source) | _COMMON_CONTROLS)
        self._declarations = declarations(self._controls)

    def rewrite(self, messages: Sequence[Message], tools: Toolset | None) -> list[Message]:
        """The conversation as system, user and assistant text alone."""
        chat = to_chat(map(self._controls.defuse_message, messages))
        ran = self._template.make_module({"messages": chat, "tools": self._declarations.of(tools)})
        return [Message(entry["role"], entry["content"]) for entry in vars(ran)["messages"]]

    def parse(self, text: str, tools: Toolset | None = None) -> Message:
        """A reply's text as a message with its calls."""
        reasoning, said = split_reasoning(text)
        return replace(self._dialect.parse(said, tools), reasoning=reasoning)


@cache
def load_style(name: str = "json") -> ToolStyle:
    if name not in STYLES:
        raise InputError(f"There is no tool style {name!r}. Choose {' or '.join(STYLES)}.")
    return ToolStyle(name)
