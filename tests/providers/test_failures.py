"""Retries, rate limits, and what stops a run."""

import asyncio
import time
from email.utils import formatdate

import pytest

from tests.providers.asking import ask, ask_at_once
from tests.providers.servers import CUT, HANG, Server, Status, chat, error, says
from tool_simulation.core.episode import Ending, EpisodeOver
from tool_simulation.core.errors import ToolsimError
from tool_simulation.core.models import Meter


def test_passing_failures_are_retried(provider, serve, connect):
    faults = [error(500, "Oops."), error(529, "Overloaded."), error(429, "Slow down."), CUT]
    server = serve([*faults, says(provider, " "), says(provider, "Hi.")])
    meter = Meter()
    assert ask(connect(server, provider, meter=meter)).text == "Hi."
    assert (len(server.seen), meter.usage.calls) == (6, 2)


def test_a_hang_times_out_and_ends_only_its_episode(provider, serve, connect):
    with pytest.raises(EpisodeOver, match=r"no answer in 0\.2 s") as over:
        ask(connect(serve([HANG]), provider, timeout=0.2, retries=0))
    assert over.value.ending is Ending.MODEL_UNAVAILABLE


@pytest.mark.parametrize("body", [{}, [], {"choices": []}, {"error": {"code": 503}}, "<html>"])
def test_a_success_without_an_answer_is_retried(serve, connect, body):
    assert ask(connect(serve([body, chat("Hi.")]))).text == "Hi."


@pytest.mark.parametrize(("reply", "requests"), [(chat(""), 5), (chat("", finish="length"), 1)])
def test_a_model_that_stays_silent_is_believed(serve, connect, reply, requests):
    server = serve([reply])
    assert ask(connect(server)).text == ""
    assert len(server.seen) == requests


@pytest.mark.parametrize(
    ("name", "busy"),
    [
        ("openai", lambda: error(429, "Wait.", {"retry-after-ms": "300", "Retry-After": "900"})),
        ("openai", lambda: error(503, "Wait.", {"Retry-After": formatdate(time.time() + 1.9)})),
        ("anthropic", lambda: error(429, "Wait.", {"Retry-After": "0.3"})),
        ("gemini", lambda: error(429, "Wait.", details=[{"retryDelay": "0.3s"}])),
    ],
)
def test_the_services_delay_is_honoured(serve, connect, name, busy):
    server = serve(lambda _: busy() if len(server.seen) == 1 else says(name, "Hi."))
    ask(connect(server, name))
    assert server.seen[1].at - server.seen[0].at >= 0.3


@pytest.mark.parametrize(
    ("name", "answer", "cause"),
    [
        ("openai", error(429, "No.", type="insufficient_quota"), "quota is used up"),
        ("gemini", error(429, "No.", details=[{"quotaId": "RequestsPerDay"}]), "quota is used up"),
        ("anthropic", error(400, "Your credit balance is too low."), "quota is used up"),
        ("openai", error(429, "No.", {"Retry-After": "7200"}), "pause of 120 minutes"),
        ("openai", error(401, "Who?"), "No key was sent"),
        ("anthropic", error(401, "invalid x-api-key"), "invalid x-api-key"),
        ("gemini", error(400, "API key not valid."), "API key not valid"),
        ("openai", error(404, "No such\nmodel."), "No such model. Check the model's name"),
    ],
)
def test_what_no_retry_can_mend_stops_the_run(serve, connect, name, answer, cause):
    server = serve([answer])
    with pytest.raises(ToolsimError, match=cause):
        ask(connect(server, name))
    assert len(server.seen) == 1


def test_a_dead_endpoint_stops_the_run(provider, connect):
    with Server([]) as stopped:
        model = connect(stopped, provider)
    with pytest.raises(ToolsimError, match=r"cannot reach .* Is the server running"):
        ask(model)


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("openai", error(400, "Too long.", code="context_length_exceeded")),
        ("openai", error(400, "Too long.", type="exceed_context_size_error")),
        ("openai", Status(400, {"message": "This model's maximum context length is 8 tokens."})),
        ("openai", error(429, "Request too large on tokens per min: Limit 8, Requested 9.")),
        ("anthropic", error(400, "prompt is too long: 9 tokens > 8 maximum")),
        ("gemini", error(400, "The input token count (9) exceeds the maximum number of tokens.")),
    ],
)
def test_p26_an_overflow_is_not_retried_and_has_its_own_ending(serve, connect, name, answer):
    server = serve([answer])
    with pytest.raises(EpisodeOver) as over:
        ask(connect(server, name))
    assert (over.value.ending, len(server.seen)) == (Ending.CONTEXT_OVERFLOW, 1)


@pytest.mark.parametrize("status", [400, 503])
def test_a_service_that_fails_every_request_stops_the_run(serve, connect, status):
    model = connect(serve([error(status, "Never.")]), retries=1)
    assert all(isinstance(outcome, EpisodeOver) for outcome in ask_at_once(model, 20))
    with pytest.raises(ToolsimError, match=r"Never\. Every request fails"):
        ask(model)


def test_rate_limits_lower_concurrency_and_lose_nothing(serve, connect):
    async def four_at_a_time(_):
        if server.in_flight > 4:
            return error(429, "Slow down.", {"retry-after-ms": "1"})
        await asyncio.sleep(0.02)
        return chat("Hi.")

    server = serve(four_at_a_time)
    replies = ask_at_once(connect(server), 100)
    assert [said.text for said in replies] == ["Hi."] * 100
    assert len(server.seen) < 350  # over a thousand if all keep knocking


def test_counts_written_as_fractions_are_no_outage(serve, connect):
    said = ask(connect(serve([chat("Hi.", tokens=(900.0, 25.0))]), retries=0))
    assert (said.text, said.usage.input_tokens) == ("Hi.", 900)


def test_half_an_emoji_from_an_sdk_can_be_stored(serve, connect):
    server = serve([says("gemini", "Hi \ud83d")])
    assert ask(connect(server, "gemini")).text == "Hi \ufffd"
