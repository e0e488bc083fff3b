import msgspec
import pytest

from tool_simulation import Call, Message
from tool_simulation.core.storable import storable


def nested(levels):
    value = []
    for _ in range(levels):
        value = [value]
    return value


@pytest.mark.parametrize(
    "arguments",
    [{"a": value} for value in ("\ud83d", float("nan"), 10**5000, nested(5000), object())] + ["a"],
    ids=["half a character", "NaN", "huge", "deep", "an object", "text"],
)
def test_arguments_that_are_not_json_make_a_malformed_call(arguments):
    [call] = storable(Message("assistant", calls=(Call("f", arguments),))).calls
    assert (call.name, call.arguments) == ("f", {})
    assert "not a JSON object" in call.problem


def test_the_rest_is_kept_as_it_will_be_read_back():
    said = storable(Message("assistant", "Hi 😀 \ud83d", (Call("f", {"a": (1, {2: "é"})}, 7),)))
    assert said == Message("assistant", "Hi 😀 \ufffd", (Call("f", {"a": [1, {"2": "é"}]}, "7"),))
    assert msgspec.json.decode(msgspec.json.encode(said), type=Message) == said
