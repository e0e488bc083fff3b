import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tool_simulation import Call, load_tools
from tool_simulation.core.calls import parse_calls, render_call

SCALARS = st.none() | st.booleans() | st.integers() | st.text()
VALUES = st.recursive(
    SCALARS | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
NAMES = st.text(min_size=1) | st.sampled_from(["print", "from", "a.b-c", "page[size]", "$top"])
CALLS = st.builds(Call, NAMES, st.dictionaries(NAMES, VALUES, max_size=3))


@given(st.lists(CALLS, min_size=1, max_size=2))
def test_rendering_then_parsing_gives_the_calls(calls):
    as_json = json.dumps([{"name": call.name, "arguments": call.arguments} for call in calls])
    for text in ("\n".join(map(render_call, calls)), as_json):
        assert repr(parse_calls(text)) == repr(calls)  # by repr, since True == 1 == 1.0


@given(CALLS, st.data())
def test_a_call_that_is_cut_short_is_refused(call, data):
    text = render_call(call)
    with pytest.raises(ValueError):
        parse_calls(text[: data.draw(st.integers(0, len(text) - 1))])


@given(st.text("f(a=1)[]{},:'\"\\*-._x #\n", max_size=20))
def test_whatever_is_read_can_be_written_again(text):
    calls = []
    with suppress(ValueError):
        calls = parse_calls(f"f(a={text})")
    assert [parse_calls(render_call(call))[0] for call in calls] == calls


def test_p03_names_that_python_forbids():
    text = "cache.set-rule(from='a', class='b', max-age=3)"
    parameters = {"from": "string", "class": "string", "max-age": "integer"}
    tools = load_tools({"name": "cache.set-rule", "parameters": parameters})
    (call,) = parse_calls(text)
    assert tools.validate(call.name, call.arguments) == []
    assert render_call(call) == text


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("(1, 2,)", [1, 2]),
        ("(1)", 1),
        (r"'\N{BULLET} 0X1F'", "• 0X1F"),
        ("0X1F", 31),
        ("(1,)", [1]),
        ("[true, null, False]", [True, None, False]),
        ("{}", {}),
        ("{1: {'a': {}}, b: -1.5e3}", {"1": {"a": {}}, "b": -1500.0}),
        ("geo.Point(x=1, tags=dict())", {"x": 1, "tags": {}}),
        (r"'\d \u00e9 \ud83d\ude00 \/ \'' # why" + "\n", "\\d é 😀 / '"),
        (r"r'\n'", "\\n"),
        ('"""a\n"b" """', 'a\n"b" '),
        ("'from=1, true)'", "from=1, true)"),
    ],
)
def test_values(text, value):
    assert parse_calls(f"f(x={text})") == [Call("f", {"x": value})]


@pytest.mark.parametrize(
    "text",
    [
        "[f(a=1), g(),]",
        "```tool_code\nf(a = 1)\ng()\n```",
        "print(default_api.f(a=1)); g()",
        "f(**{'a': 1}), g({})",
        '{"name": "f", "parameters": {"a": 1}}\n{"name": "g"}',
        '{"tool_calls": [{"function": {"name": "f", "arguments": "{\\"a\\": 1}"}}, '
        '{"functionCall": {"name": "g", "args": null}}]}',
    ],
)
def test_ways_to_write_two_calls(text):
    assert parse_calls(text) == [Call("f", {"a": 1}), Call("g")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Hello there", "a call such as"),
        ("f(1)", "name=value"),
        ("f(a=Paris)", "text goes in quotes"),
        ("f(a=1+2)", "Expected ',' or"),
        ("f(a=1, a=2)", "given twice"),
        ("f(a=now())", "a call, not a value"),
        ("f(a=open('x'))", "name=value"),
        ("f(a=1e999)", "too large"),
        ("f(a=1) and more", "a call such as"),
        ('{"name": "f", "a": 1}', "belong in an object"),
        pytest.param("f(a=" + "[" * 100_000, "limit of 200", id="deep"),
    ],
)
def test_what_is_not_a_call_is_refused_with_a_reason(text, message):
    with pytest.raises(ValueError, match=message):
        parse_calls(text)
