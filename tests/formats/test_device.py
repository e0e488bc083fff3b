"""The Function Calling SDK's formats, byte for byte, and what its parsers cannot take."""

import pytest

from tests.formats.samples import TOOLS, agent, chat, named_format, pack
from tool_simulation.core.formats import Unfit
from tool_simulation.core.record import Call, Message
from tool_simulation.core.toolset import Tool, Toolset

PROPERTIES = {"a": {"type": "integer", "enum": [1]}, "b": {"type": "string", "description": "d"}}
SMALL = Toolset([Tool("f", "D", {"properties": PROPERTIES, "required": ["b"]}), Tool("g", "", {})])
DECLARED = (
    '{"name": "f", "description": "D", "parameters": {"type": "object", "properties": {"b": '
    '{"type": "string", "description": "d"}, "a": {"type": "integer"}}, "required": ["b"]}},\n'
    '{"name": "g", "description": "", "parameters": {"type": "object", "properties": {}}}\n'
)
SYSTEM = f"S\n\nHere is a list of functions in JSON format that you can invoke.\n[\n{DECLARED}]\n"
CALLS = Call("f", {"b": "x", "a": 1}), Call("g")
MESSAGES = [Message("system", "S"), *chat(*CALLS, ask="U", value={"n": 1234567, "k": None})[:-1]]


def test_gemma():
    result = '```tool_outputs\n{"k": None, "n": 1.23457e+06}\n```'
    assert named_format("sdk-gemma").prompt(MESSAGES, SMALL) == (
        f"<start_of_turn>system\n{SYSTEM}<end_of_turn>\n<start_of_turn>user\nU<end_of_turn>\n"
        '<start_of_turn>model\n```tool_code\n[f(a=1, b="x"),g()]\n```<end_of_turn>\n'
        f"<start_of_turn>user\n{result * 2}<end_of_turn>\n<start_of_turn>model\n"
    )


def test_llama():
    turns = [
        ("system", SYSTEM),
        ("user", "U"),
        ("assistant", '[f(a=1, b="x"),g()]\n'),
        ("user", '{"k": None, "n": 1.23457e+06}' * 2),
    ]
    text = "".join(
        f"<|start_header_id|>{role}<|end_header_id|>\n{b}<|eot_id|>" for role, b in turns
    )
    cue = "<|start_header_id|>assistant<|end_header_id|>"
    assert named_format("sdk-llama").prompt(MESSAGES, SMALL) == text + cue


def test_hammer():
    prompt = named_format("sdk-hammer").prompt(MESSAGES, SMALL)
    result = '{"k": null, "n": 1.23457e+06}'
    assert prompt.startswith("<|im_start|>system\nS\n[BEGIN OF TASK INSTRUCTIONS]\nYou are a tool")
    assert f"\n\n[BEGIN OF AVAILABLE TOOLS]\n[{DECLARED}]\n[END OF AVAILABLE TOOLS]\n\n" in prompt
    assert prompt.endswith(
        "[END OF FORMAT INSTRUCTION]\n\n<|im_end|>\n<|im_start|>user\nU<|im_end|>\n"
        '<|im_start|>assistant\n```[{"name": "f", "arguments": {"a": 1, "b": "x"}},'
        '{"name": "g", "arguments": {}}]```\n<|im_end|>\n'
        f"<|im_start|>tool\n{result * 2}<|im_end|>\n<|im_start|>assistant\n"
    )
    assert named_format("sdk-hammer").parse("```\n[]\n```") == agent("")


@pytest.mark.parametrize(
    ("name", "call", "kind"),
    [
        ("sdk-gemma", pack(n=2**31), "device_number"),
        ("sdk-gemma", pack(n=1_000_000), "device_number"),
        ("sdk-hammer", pack(box={"w": 12345.67}), "device_number"),
        ("sdk-gemma", pack('a "b"'), "device_string"),
        ("sdk-gemma", Call("pack", {"max-age": 1}), "device_name"),
        ("sdk-llama", pack(tags=["a"]), "device_list"),
        ("sdk-llama", pack("a]"), "device_list"),
        ("sdk-hammer", pack(box={"name": "x"}), "device_name"),
    ],
)
def test_what_would_fail_on_the_device_is_refused(name, call, kind):
    with pytest.raises(Unfit) as refusal:
        named_format(name).examples(chat(call), TOOLS)
    assert refusal.value.kind == kind


def test_an_answer_may_not_hold_digits_that_the_device_rounds_away():
    format, asked = named_format("sdk-gemma"), chat(value={"total": 12345.67})[:-1]
    assert format.examples([*asked, agent("It is paid.")], TOOLS)
    with pytest.raises(Unfit, match="rounded"):
        format.examples([*asked, agent("It is 12,345.67.")], TOOLS)
