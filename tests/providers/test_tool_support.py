"""Servers that drop or refuse tools."""

import json

import pytest

from tests.providers.asking import BINS, answered, ask, ask_at_once
from tests.providers.servers import chat, error
from tool_simulation.core.episode import EpisodeOver
from tool_simulation.core.models import Meter

CALL_AS_TEXT = '<tool_call>\n{"name": "weigh_bin", "arguments": {"bin": 4}}\n</tool_call>'


def blind_to_tools(seen):
    prompt = " ".join(message["content"] or "" for message in seen.body["messages"])
    text = CALL_AS_TEXT if "weigh_bin" in prompt else "I cannot weigh things."
    return chat(text, tokens=(30 + len(prompt) // 4, 7))


def test_dropped_tools_are_found_out_before_any_reply_is_used(serve, connect):
    server, meter = serve(blind_to_tools), Meter()
    model = connect(server, meter=meter)
    replies = ask_at_once(model, 6, BINS)
    assert [said.calls[0].arguments for said in replies] == [{"bin": 4}] * 6
    assert len(server.seen) == meter.usage.calls <= 2 * 6 + 1
    assert meter.notes == [
        "openai/any: the server drops tools, so they were written in the prompt."
    ]
    server.seen.clear()
    ask(model, *answered(replies[0]), tools=BINS)
    [body] = server.bodies
    assert "tools" not in body
    assert "12 kg" in body["messages"][-1]["content"]
    assert {message["role"] for message in body["messages"]} == {"system", "user", "assistant"}


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "library/small:latest does not support tools"),
        error(400, '"auto" tool choice requires --enable-auto-tool-choice to be set'),
        error(500, "tools param requires --jinja flag"),
        error(404, "No endpoints found that support tool use."),
        error(400, "Function calling is not enabled for this model"),
        error(400, "Unrecognized request argument supplied: tools"),
    ],
)
def test_refused_tools_go_in_the_prompt(serve, connect, refusal):
    server = serve(lambda seen: refusal if "tools" in seen.body else blind_to_tools(seen))
    model = connect(server)
    assert [ask(model, tools=BINS).calls[0].name for _ in range(2)] == ["weigh_bin"] * 2
    assert len(server.seen) == 3


def test_one_bad_schema_is_not_taken_for_a_refusal_of_tools(serve, connect):
    server = serve([error(400, "Unknown parameter: 'tools[0].function.parameters.x'."), chat("Hi")])
    with pytest.raises(EpisodeOver):
        ask(connect(server), tools=BINS)


@pytest.mark.parametrize("tokens", [None, (0, 0), (1, 1), (10, 5), (12, 3), (50, 20), (900, 25)])
def test_a_server_with_fixed_counts_gets_no_further_request(serve, connect, tokens):
    server = serve([chat("Hello.", tokens=tokens)])
    assert {said.text for said in ask_at_once(connect(server), 5, BINS)} == {"Hello."}
    assert ["tools" in body for body in server.bodies] == [True] * 5


@pytest.mark.parametrize(
    "count", [lambda body: len(json.dumps(body)) // 6 | 1, lambda _: 37], ids=["real", "fixed"]
)
def test_a_doubt_is_settled_once_and_keeps_native_tools(serve, connect, count):
    server, meter = serve(lambda seen: chat("Hello.", tokens=(count(seen.body), 3))), Meter()
    model = connect(server, meter=meter)
    ask(model, tools=BINS)
    server.seen.clear()
    ask_at_once(model, 5, BINS)
    assert (["tools" in body for body in server.bodies], meter.notes) == ([True] * 5, [])


def test_a_server_that_has_called_a_tool_is_trusted(serve, connect):
    server = serve([chat(calls=[("weigh_bin", {})], tokens=(33, 7)), chat("Hi.", tokens=(41, 3))])
    model = connect(server)
    ask(model, *answered(ask(model, tools=BINS)), tools=BINS)
    assert len(server.seen) == 2


def test_a_style_is_forced_through_chat(serve, connect):
    server = serve([chat("[weigh_bin(bin=4)]")])
    [call] = ask(connect(server, template="compact"), tools=BINS).calls
    assert (call.name, call.arguments) == ("weigh_bin", {"bin": 4})
    assert "tools" not in server.bodies[0]
    assert "weigh_bin(" in server.bodies[0]["messages"][0]["content"]


def test_a_format_is_forced_through_completions(serve, connect):
    server = serve([{"choices": [{"text": "```tool_code\nweigh_bin(bin=4)\n```"}]}])
    [call] = ask(connect(server, template="gemma"), tools=BINS).calls
    assert (call.name, call.arguments) == ("weigh_bin", {"bin": 4})
    [seen] = server.seen
    assert seen.path == "/v1/completions"
    assert seen.body["prompt"].endswith("<start_of_turn>model\n")
    assert "<end_of_turn>" in seen.body["stop"]
