import pytest

from tests.simulation.shop import READ, TAKE, TOOLS, play
from tool_simulation import Call, Message, ToolsimError
from tool_simulation.core.episode import Ending, EpisodeOver
from tool_simulation.stages.validation.checks import check_episode


def results(episode):
    return [message.result for message in episode.messages if message.result]


def test_parallel_calls_are_each_answered_under_their_own_id():
    twins = [Call("read_bin", {"bin_id": "b4"}, id="same"), Call("list_bins", id="same"), TAKE]
    episode = play([twins, "Done."])
    ids = [call.id for call in episode.calls]
    assert len(set(ids)) == 3
    assert [result.call_id for result in results(episode)] == ids
    assert [result.value for result in results(episode)] == [{"stock": 5}, ["b4"], {"stock": 2}]
    assert episode.ending is Ending.USER_DONE


def test_p11_text_beside_a_call_survives():
    episode = play([Message("assistant", "Checking.", (READ,)), "Five."])
    assert (episode.messages[1].text, episode.messages[1].calls[0].name) == (
        "Checking.",
        "read_bin",
    )


def test_p27_an_unknown_tool_gets_an_error_result():
    episode = play([Call("lst_bins", id="x"), "Sorry."])
    [result] = results(episode)
    assert (result.call_id, result.error) == ("x", True)
    assert "list_bins" in result.text
    assert [problem.kind for problem in check_episode(episode, TOOLS)] == ["unknown_tool"]


def test_a_malformed_or_invalid_call_never_reaches_the_backend():
    broken = Call("take_stock", problem="The arguments are not JSON.", raw='{"bin_id":')
    episode = play([broken, Call("take_stock", {"bin_id": "b4", "count": "3"}), READ, "Five."])
    assert [result.error for result in results(episode)] == [True, True, False]
    assert results(episode)[-1].value == {"stock": 5}


@pytest.mark.parametrize(
    ("script", "ending", "owner"),
    [
        ([READ] * 10, Ending.OUT_OF_STEPS, "agent"),
        ([" "], Ending.AGENT_SILENT, "agent"),
        (["<think>still thinking"], Ending.AGENT_SILENT, "agent"),
        ([Call("read_bin", {"bin_id": "nowhere"})], Ending.BACKEND_CRASHED, "backend"),
        ([EpisodeOver(Ending.CONTEXT_OVERFLOW, "too long")], Ending.CONTEXT_OVERFLOW, "provider"),
        ([RuntimeError("oops")], Ending.AGENT_CRASHED, "agent"),
    ],
)
def test_every_failure_has_a_name_and_an_owner(script, ending, owner):
    episode = play(script)
    assert (episode.ending, episode.ending.owner) == (ending, owner)
    assert episode.detail


def test_a_failure_that_every_episode_would_meet_is_raised():
    with pytest.raises(ToolsimError, match="wrong key"):
        play([ToolsimError("wrong key")])
