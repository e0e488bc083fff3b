"""Tools, conversations and templates that the format and export tests share."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tool_simulation.core.formats import load_format
from tool_simulation.core.record import Call, Message, Result
from tool_simulation.core.toolset import Tool, Toolset

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PACK_ARGUMENTS = {
    "note": {"type": "string", "description": "What to write on it"},
    "n": {"type": "integer", "default": 1},
    "box": {"type": "object"},
    "tags": {"type": "array", "items": {"type": "string"}},
    "size": {"type": "string", "enum": ["small", "large"]},
}
PACK = Tool(
    "pack", "Packs a box.", {"type": "object", "properties": PACK_ARGUMENTS, "required": ["note"]}
)
PING = Tool("ping", "Checks the line.", {"type": "object", "properties": {}})
TOOLS = Toolset([PACK, PING])
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def user(text):
    return Message("user", text)


def agent(text):
    return Message("assistant", text)


def step(*calls, text="", value=None):
    """An agent's calls, and their results."""
    calls = [
        Call(c.name, c.arguments, f"{c.name}{n}", c.problem, c.raw) for n, c in enumerate(calls)
    ]
    results = [Message("tool", result=Result.of(call, value or {"ok": True})) for call in calls]
    return [Message("assistant", text, tuple(calls)), *results]


def pack(note="fragile", **more):
    return Call("pack", {"note": note, **more})


def chat(*calls, ask="Pack it.", text="", value=None):
    return [user(ask), *step(*(calls or [pack()]), text=text, value=value), agent("Packed.")]


TWO_TURNS = [Message("system", "Be brief."), *chat(), user("Thanks!"), agent("Goodbye.")]


def trl_templates():
    found = find_spec("trl")
    return sorted(Path(found.origin).parent.glob("chat_templates/*.jinja")) if found else []


def trl_template(name):
    paths = [path for path in trl_templates() if path.stem == name]
    return paths[0] if paths else pytest.skip("needs the trl package's templates")


def model_folder(folder, source):
    folder.mkdir(exist_ok=True)
    (folder / "chat_template.jinja").write_text(source, encoding="utf-8")
    (folder / "tokenizer_config.json").write_text(
        json.dumps({"bos_token": "<s>", "eos_token": "</s>"})
    )
    return folder


@cache
def named_format(name):
    """A built-in Format, `chatml[+STYLE]`, or `trl/NAME[+STYLE]`."""
    base, _, style = name.partition("+")
    if base != "chatml" and not base.startswith("trl/"):
        return load_format(name)
    source = CHATML if base == "chatml" else trl_template(base[4:]).read_text(encoding="utf-8")
    with TemporaryDirectory() as folder:
        return load_format(model_folder(Path(folder), source), style or None)
