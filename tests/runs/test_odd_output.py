import json

import pytest

from tool_simulation import Call, InputError, evaluate, generate

API = [{"name": "f", "parameters": {"n": "integer", "x": "any"}}]
TASK = {"request": "Do f.", "calls": "f(n=1)", "replies": {"name": "f", "value": "ok"}}


def nested(levels):
    value = []
    for _ in range(levels):
        value = [value]
    return value


ODD = {
    "half an emoji": "Sure \ud83d",
    "half an emoji in a call": Call("f", {"x": "\ud83d"}),
    "a huge number": Call("f", {"x": 10**5000}),
    "NaN": Call("f", {"n": 1, "x": float("nan")}),
    "nested to the limit": Call("f", {"x": nested(198)}),
    "nested past it": Call("f", {"x": nested(500)}),
    "numbers as keys": Call("f", {"x": {1: 2}}),
    "no name": Call(None),
}


@pytest.mark.parametrize("said", ODD.values(), ids=ODD)
def test_odd_output_fails_its_episode_and_no_run(said, tmp_path):
    def agent(messages, tools):
        return "Done." if messages[-1].result else said

    made = generate(API, out=tmp_path / "made", queries=["Do f."], agent=agent)
    assert len(list(made.episodes())) == 1
    [scored] = evaluate([TASK], source=API, out=tmp_path / "scored", agent=agent).episodes()
    assert scored.score.verdict == "failed"


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([{"name": "f", "vaule": 1}], r"Did you mean value\?"),
        ([{"name": "f", "arguments": {"n": "1"}}], "n: expected an integer"),
        ([{"name": "f", "arguments": {"m": 1}}], "m: no such argument"),
        ([], "holds no replies"),
    ],
)
def test_a_recorded_reply_that_could_never_be_given_is_refused(replies, cause, tmp_path):
    (path := tmp_path / "replies.json").write_text(json.dumps(replies))
    with pytest.raises(InputError, match=cause):
        generate(API, out=tmp_path / "run", queries=["Do f."], agent="idle", backend=path)
