import pytest

from tests.simulation.shop import READ, TAKE, TOOLS, play
from tool_simulation import Call, Message
from tool_simulation.core.task import Task, Turn
from tool_simulation.core.testing_utils import ScriptedModel
from tool_simulation.core.utils.bridge import wait
from tool_simulation.stages.validation.checks import check_episode
from tool_simulation.stages.validation.judge import judge_episode, read_verdict


def kinds(script, *said):
    task = Task("t", tuple(map(Turn, said or ["What is in bin b4?"])))
    return [problem.kind for problem in check_episode(play(script, task=task), TOOLS)]


@pytest.mark.parametrize(
    ("script", "said", "expected"),
    [
        ([READ, "Five."], ["What is in B4?"], []),
        ([READ, "Five."], ["棚b4の在庫は"], []),
        ([Call("list_bins"), READ, "Five."], ["What is in my bin?"], []),
        ([READ, "Five."], ["What is in my bin?"], ["invented_identifier"]),
        ([READ, "Five."], ["What is in b41?"], ["invented_identifier"]),
        (
            [Message("assistant", "It is b4.", (READ,)), "Five."],
            ["My bin?"],
            ["invented_identifier"],
        ),
        ([Call("read_bin"), "Hm."], [], ["invalid_call"]),
        ([Call("", problem="Not JSON."), "Hm."], [], ["malformed_call"]),
        ([READ, READ, "Five."], [], []),
        ([READ, READ, READ, "Five."], [], ["loop"]),
        ([TAKE, TAKE, TAKE, "Taken."], [], []),
        (["Which?", "Which?"], ["Any.", "Any."], ["loop"]),
        (["Done."], ["Do it <STOP> now"], ["leaked_marker"]),
        (["The BUS STOP is near. ERROR 404 is not."], [], []),
        ([Message("assistant", "It holds", cut_off=True)], [], ["cut_off"]),
        ([Message("assistant", reasoning="It is", cut_off=True)], [], ["cut_off"]),
        (
            [Message("assistant", calls=(Call("", problem="Not JSON."),), cut_off=True), "Hm."],
            [],
            ["cut_off", "malformed_call"],
        ),
        (["<|python_tag|>read_bin"], [], ["call_as_text"]),
        (['<tool_response>{"stock": 5}</tool_response>'], [], ["call_as_text"]),
        (['{"name": "list_bins", "arguments": {}}'], [], ["call_as_text"]),
        (["On it:\n[read_bin(bin_id='b4')]"], [], ["call_as_text"]),
        (["Item(s): 5, by read_bin."], [], []),
        (['[RESULT] {"stock": 5}'], [], ["call_as_text"]),
        ([""], [], ["agent_silent"]),
    ],
)
def test_rules(script, said, expected):
    assert kinds(script, *said) == expected


def test_a_tape_ends_with_the_agent_and_has_every_call_answered():
    episode = play([READ, "Five."])
    del episode.messages[2:]
    assert [each.kind for each in check_episode(episode, TOOLS)] == [
        "unanswered_call",
        "unfinished",
    ]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("YES", True),
        ("**Yes**, it is right.", True),
        ("YES the call is right", True),
        ("NO, it said YES too early", False),
        ("The call is right.\nVerdict: yes", True),
        ("No errors were made. YES", True),
        ("<think>YES</think>No.", False),
        ("YESTERDAY it worked", None),
        ("The user said YES and the agent", None),
        (None, None),
    ],
)
def test_a_verdict_is_never_a_substring(text, verdict):
    assert read_verdict(text) is verdict


def test_the_judge_gives_its_reason_and_its_own_failure_is_not_the_agents():
    episode, judge = play([READ, "Six."]), ScriptedModel(["YES", "NO. It is five.", "Hmm"])
    yes, [no], [unclear], [outage] = (wait(judge_episode(judge, episode, TOOLS)) for _ in range(4))
    assert (yes, no.reason, no.owner) == ([], "NO. It is five.", "agent")
    assert unclear.owner == outage.owner == "provider"
    assert '{"stock": 5}' in judge.requests[0].messages[0].text
