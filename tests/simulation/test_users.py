import pytest

from tests.simulation.shop import READ, TAKE, play
from tool_simulation.core.episode import Ending
from tool_simulation.core.task import Task, Turn
from tool_simulation.core.testing_utils import ScriptedModel
from tool_simulation.stages.function_calling.users import PERSONAS, ModelUser, words_before


def converse(agent, user, persona=""):
    task, model = Task("t", (Turn("Take three from b4."),), persona=persona), ScriptedModel(user)
    return play(agent, user=ModelUser(model, task), task=task), model.requests


def everything_in(request):
    return "\n".join(message.text for message in request.messages)


def test_p18_words_before_a_stop_are_delivered_and_answered():
    episode, asked = converse(["Sure?", TAKE, "Taken."], ["Yes, take them. <STOP>"])
    assert [m.text for m in episode.messages if m.text][1:] == [
        "Sure?",
        "Yes, take them.",
        "Taken.",
    ]
    assert (episode.ending, len(episode.calls), len(asked)) == (Ending.USER_DONE, 1, 1)


def test_p20_an_empty_turn_is_asked_for_again_in_other_words_and_then_is_the_users_fault():
    episode, asked = converse(["Sure?"], ["", " ", ""])
    assert (episode.ending, episode.ending.owner) == (Ending.USER_FAILED, "user")
    assert len({everything_in(request) for request in asked}) == 3
    assert converse(["Sure?"], ["", "STOP"])[0].ending is Ending.USER_DONE


def test_p21_the_user_sees_only_what_is_said_aloud():
    agent = [READ, "<think>maybe <STOP></think>Which bin?", "Right."]
    episode, asked = converse(agent, ["b4", "<STOP>"])
    assert asked[0].messages[-1].text == "Which bin?"
    assert not any(word in everything_in(asked[1]) for word in ("maybe", "read_bin", "stock"))
    assert episode.messages[-1].text == "Right."


@pytest.mark.parametrize(
    ("persona", "described"),
    [
        ("Changes their mind", PERSONAS["changes_mind"]),
        ("terse", PERSONAS["terse"]),
        ("You speak like a pirate.", "You speak like a pirate."),
    ],
)
def test_the_persona_reaches_the_model(persona, described):
    assert described in converse(["Done."], ["STOP"], persona)[1][0].messages[0].text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("STOP", ""),
        ("**STOP**.", ""),
        ("Thanks! ###STOP###", "Thanks!"),
        ("Thanks.<STOP>", "Thanks."),
        ("find a BUS STOP near me", None),
        ("Is it NONSTOP", None),
        ("Book it NON-STOP", None),
        ("Where is the STOP?", None),
        ("please stop", None),
    ],
)
def test_a_signal_is_a_whole_last_word(text, words):
    assert words_before("STOP", text) == words
