"""Hosted models in whole runs."""

from tests.providers.servers import chat, error, gemini
from tool_simulation import export, generate
from tool_simulation.core.episode import Ending

TOOLS = [{"name": "weigh_bin", "description": "Weighs.", "parameters": {"properties": {"bin": {}}}}]


def weigh_bin(bin):
    return {"kg": 12}


def play(out, name, server, **settings):
    agent = {"name": name, "base_url": server.url, "retries": 0}
    settings = {"queries": ["How heavy is bin 4?"], "backend": [weigh_bin], **settings}
    return generate(TOOLS, out, agent=agent, **settings)


def test_p24_a_signature_survives_a_resume_and_is_in_no_export(serve, tmp_path):
    signed = {"functionCall": {"name": "weigh_bin", "args": {"bin": 4}}, "thoughtSignature": "c2ln"}
    server = serve([gemini(signed), error(503, "Down."), gemini("It weighs 12 kg.")])
    assert play(tmp_path / "run", "gemini/any", server).summary["kept"] == 0
    run = play(tmp_path / "run", "gemini/any", server)
    assert (run.summary["kept"], len(server.seen)) == (1, 3)
    assert server.bodies[2]["contents"][1]["parts"] == [signed]
    for layout in ("hf", "openai", "gemini", "sharegpt"):
        written = export(run, tmp_path / f"{layout}.jsonl", format=layout).path.read_text()
        assert "12 kg" in written
        assert "c2ln" not in written


def test_p25_a_new_judge_pays_only_for_the_judge(serve, tmp_path):
    server = serve([chat(calls=[("weigh_bin", {"bin": 4})]), chat("It weighs 12 kg.")])
    play(tmp_path / "plain", "openai/any", server)
    judging = serve([chat("YES")])
    judge = {"name": "openai/judge", "base_url": judging.url}
    summary = play(tmp_path / "judged", "openai/any", server, judge=judge).summary
    assert (len(server.seen), summary["cache_hits"]) == (2, 2)
    assert summary["model_calls"] == len(judging.seen) > 0


def test_p26_an_overflow_ends_one_episode_and_is_no_outage(serve, tmp_path):
    too_long = error(400, "Too long.", code="context_length_exceeded")
    server = serve(lambda seen: too_long if "every bin" in str(seen.body) else chat("Which bin?"))
    for _ in range(2):
        run = play(tmp_path / "run", "openai/any", server, queries=["Weigh every bin.", "Weigh."])
    assert {each.ending for each in run.episodes()} == {Ending.CONTEXT_OVERFLOW, Ending.USER_DONE}
    assert len(server.seen) == 2
