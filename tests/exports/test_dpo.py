from tests.exports.runs import episode, exported
from tests.formats.samples import TOOLS, agent, chat, named_format, pack, step, user
from tool_simulation import Call, Task
from tool_simulation.core.episode import Problem
from tool_simulation.core.task import Turn

OPENING = [user("Ping."), *step(Call("ping")), agent("It is up."), user("Pack two.")]
RIGHT = [*OPENING, *step(pack(n=2)), agent("Done.")]
PLAN = Task(
    "planned",
    (
        Turn("Ping.", ((Call("ping"),),), "The line is up.", "answer"),
        Turn("Pack two.", ((pack(n=2),),), "Done.", "answer"),
    ),
    effects={"ping": "read", "pack": "write"},
)


def failed(messages, at=None, task=PLAN, owner="agent"):
    return episode(messages, task=task, kept=False, problems=[Problem("wrong", "", at, owner)])


def arguments(turn):
    return [call["function"]["arguments"] for call in turn[0].get("tool_calls", ())]


def test_p12_a_call_against_text_keeps_the_history_and_the_tools(tmp_path):
    _, [row] = exported(tmp_path, [failed([*OPENING, agent("I cannot.")], 5)], format="dpo")
    assert row["rejected"] == [{"role": "assistant", "content": "I cannot."}]
    text = named_format("trl/qwen2_5").template.render(row["prompt"] + row["chosen"], row["tools"])
    held = ['"name": "ping", "arguments"', '{"ok": true}', '"n": 2', TOOLS["pack"].description]
    assert all(part in text for part in held)


def test_p13_episodes_that_end_alike_are_paired_where_they_part(tmp_path):
    task = Task("query", (Turn("Ping."),))
    wrong = failed([*OPENING, *step(pack(n=9)), agent("Done.")], 7, task)
    same = failed(RIGHT, None, task)
    report, rows = exported(tmp_path, [wrong, same, episode(RIGHT, task=task)], format="dpo")
    assert len(rows[-1]["prompt"]) == len(OPENING)
    assert [arguments(rows[-1][side])[0]["n"] for side in ("chosen", "rejected")] == [2, 9]
    assert all(row["chosen"] != row["rejected"] for row in rows)
    assert report.left_out == {"no_right_turn": 1}


def test_only_the_agents_own_mistake_is_rejected(tmp_path):
    outage = failed([*OPENING, *step(pack(n=9))], owner="provider")
    detour = failed([*OPENING, *step(Call("ping")), *step(pack(n=9)), agent("Done.")], 7)
    broken = failed([*OPENING, *step(Call("pack", problem="Cut.", raw="pack(n="))], 5)
    _, [row] = exported(tmp_path, [outage, detour, broken], format="dpo")
    assert row["rejected"] == [{"role": "assistant", "content": "pack(n="}]


def test_near_misses_are_wrong_in_one_way_and_the_same_every_time(tmp_path):
    gold = {"note": "B-17", "n": 4, "size": "small"}
    tapes = [chat(Call("pack", gold), ask=f"Pack {number}") for number in range(40)]
    (tmp_path / "again").mkdir()
    _, rows = exported(tmp_path, tapes, format="dpo")
    assert rows == exported(tmp_path / "again", tapes, format="dpo")[1]
    slips = {str(row["rejected"][0]["tool_calls"][0]["function"].values()) for row in rows}
    changes = [{"note": "B-18"}, {"n": 5}, {"size": "large"}]
    expected = [("ping", gold), ("pack", {"n": 4, "size": "small"})]
    expected += [("pack", gold | change) for change in changes]
    assert slips == {str(dict(enumerate(each)).values()) for each in expected}


def test_acting_before_asking_is_a_near_miss(tmp_path):
    turns = (
        Turn("Ping?", (), "Shall I?", "confirm"),
        Turn("Yes.", ((Call("ping"),),), "Up.", "answer"),
    )
    messages = [user("Ping?"), agent("Shall I?"), user("Yes."), *step(Call("ping")), agent("Up.")]
    tape = episode(messages, task=Task("t", turns, offered=("ping",)))
    _, [row] = exported(tmp_path, [tape], format="dpo")
    assert (row["chosen"][0]["content"], arguments(row["rejected"])) == ("Shall I?", [{}])
