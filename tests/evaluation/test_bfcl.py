"""The questions here are our own, in the leaderboard's layout."""

import json

import pytest

from tool_simulation import Call, InputError, evaluate
from tool_simulation.core.calls import parse_calls

BAKE = {
    "name": "oven.bake",
    "description": "Bakes a dish.",
    "parameters": {
        "type": "dict",
        "properties": {
            "dish": {"type": "string"},
            "minutes": {"type": "integer"},
            "heat": {"type": "float"},
            "racks": {"type": "array", "items": {"type": "string"}},
            "finish": {"type": "dict", "properties": {"glaze": {"type": "string"}}},
            "fan": {"type": "boolean"},
        },
        "required": ["dish"],
    },
}
PIE = {
    "dish": ["Apple pie", "tart"],
    "minutes": [40],
    "heat": [180.0, ""],
    "racks": [["top", "middle"], ""],
    "finish": [{"glaze": ["egg"], "sugar": [True, ""]}, ""],
}
RIGHT = "oven.bake(dish='Apple pie', minutes=40{})"


def write(folder, category, answers=None, messages=({"role": "user", "content": "Bake it."},)):
    path, id = folder / f"BFCL_v4_{category}.json", f"{category}_0"
    path.write_text(json.dumps({"id": id, "question": [messages], "function": [BAKE]}))
    if answers:
        (folder / "possible_answer").mkdir()
        truth = {"id": id, "ground_truth": [{"oven.bake": each} for each in answers]}
        (folder / "possible_answer" / path.name).write_text(json.dumps(truth))
    return path


def verdict(path, said):
    (episode,) = evaluate(path, path.parent / "run", agent=lambda messages, tools: said).episodes()
    return episode.problems[0].kind if episode.problems else episode.score.verdict


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("oven.bake(dish='APPLE-PIE.', minutes=40)", "passed"),
        (RIGHT.format(", heat=180, racks=['Top', 'middle'], finish={'glaze': 'Egg'}"), "passed"),
        ("oven.bake(dish='Apple pie!', minutes=40)", "wrong_argument"),
        ("oven.bake(dish='tart', minutes=40.0)", "wrong_argument"),
        ("oven.bake(dish='tart')", "missing_argument"),
        (RIGHT.format(", racks=['middle', 'top']"), "wrong_argument"),
        (RIGHT.format(", finish={'sugar': True}"), "wrong_argument"),
        (RIGHT.format(", fan=False"), "invented_argument"),
        (RIGHT.format(", heat=None"), "wrong_argument"),
        (f"{RIGHT.format('')}, {RIGHT.format('')}", "needless_call"),
        ("oven.roast(dish='tart', minutes=40)", "wrong_tool"),
    ],
)
def test_a_call_is_held_to_the_leaderboards_rules(tmp_path, call, expected):
    assert verdict(write(tmp_path, "simple_python", [PIE]), parse_calls(call)) == expected


def test_parallel_calls_may_come_in_any_order(tmp_path):
    path = write(tmp_path, "parallel", [{"dish": ["bread"]}, {"dish": ["tart"]}])
    assert verdict(path, parse_calls("oven.bake(dish='tart'), oven.bake(dish='bread')")) == "passed"


@pytest.mark.parametrize(
    ("category", "said", "expected"),
    [
        ("irrelevance", "It is about 4 km.", "passed"),
        ("irrelevance", Call("oven.bake"), "needless_call"),
        ("live_relevance", Call("oven.bake"), "passed"),
        ("live_relevance", "No.", "gave_up"),
    ],
)
def test_relevance_needs_no_answers(tmp_path, category, said, expected):
    assert verdict(write(tmp_path, category), said) == expected


def test_p29_a_broken_call_fails_and_the_leaderboards_own_figure_is_given_too(tmp_path):
    path = write(tmp_path, "irrelevance")
    run = evaluate(path, tmp_path / "run", agent=lambda *_: '<tool_call>{"name":"oven.bake",')
    (standing,) = run.summary["contenders"]
    assert standing["failures"] == {"malformed_call": 1}
    assert standing["calls"]["passed_only_by_bfcl"] == 1


def test_a_system_prompt_goes_before_the_questions_own(tmp_path):
    said = [{"role": "system", "content": "Use Celsius."}, {"role": "user", "content": "Bake."}]
    path = write(tmp_path, "live_simple", [PIE], said)
    (episode,) = evaluate(path, tmp_path / "run", agent="gold", system="Be brief.").episodes()
    assert episode.messages[0].text == "Be brief.\nUse Celsius."
    assert episode.kept


@pytest.mark.parametrize(
    ("category", "cause"), [("multiple", "possible_answer"), ("simple_java", "single-turn Python")]
)
def test_what_cannot_be_scored_is_refused(tmp_path, category, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(write(tmp_path, category), tmp_path / "run", agent="gold")


@pytest.mark.parametrize(
    ("file", "questions"),
    [
        ("assistant/BFCL_v4_multiple.json", 229),
        ("bfcl/BFCL_v4_irrelevance.json", 240),
        ("bfcl/BFCL_v4_multiple.json", 200),
        ("bfcl/BFCL_v4_parallel.json", 200),
        ("bfcl/BFCL_v4_simple_python.json", 400),
    ],
)
def test_gold_passes_every_real_question_and_idle_none(shared, tmp_path, file, questions):
    run = evaluate(shared / file, tmp_path / "run", agent=["gold", "idle"])
    scores = [(each["passed"], each["scored"]) for each in run.summary["contenders"]]
    assert scores == [(questions, questions), (0, questions)]


def test_a_number_too_large_for_a_float_is_only_wrong(tmp_path):
    said = Call("oven.bake", {"dish": "tart", "minutes": 40, "heat": 10**400})
    run = evaluate(write(tmp_path, "simple", [PIE]), out=tmp_path / "run", agent=lambda *_: said)
    assert [episode.problems[0].kind for episode in run.episodes()] == ["wrong_argument"]


def test_a_function_of_another_shape_is_refused_with_its_place(tmp_path):
    path = write(tmp_path, "simple", [PIE])
    path.write_text(path.read_text().replace('["dish"]', "1.5"))
    with pytest.raises(InputError, match=r"function\[0\].parameters.required"):
        evaluate(path, out=tmp_path / "run", agent="gold")
