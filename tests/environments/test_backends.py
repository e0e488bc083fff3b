import datetime
import json
import threading
from collections import Counter

import pytest

from tests.simulation.shop import READ, TAKE, TOOLS, Shop, play, taking_agent
from tool_simulation import Call, InputError, generate
from tool_simulation.core.episode import Ending
from tool_simulation.core.task import Fault, FaultKind, Task, Turn
from tool_simulation.core.testing_utils import ScriptedModel
from tool_simulation.core.utils.bridge import wait
from tool_simulation.pipelines.project import Project

BACKEND_FILE = """
import asyncio
from tool_simulation.stages.function_calling.session import FunctionReply

STOCK = {"b4": 5}

def take_stock(bin_id, count):
    STOCK[bin_id] -= count
    return {"stock": STOCK[bin_id]}

class Session:
    stock = {"b4": 5}
    def reply(self, function_call):
        Session.stock["b4"] -= function_call.args["count"].value.fields
        return FunctionReply({"stock": Session.stock["b4"]})

session = Session()

async def dispatch(name, arguments):
    await asyncio.sleep(0.01)
    return take_stock(**arguments)

def make():
    return Session()
"""


def values(episode):
    return [message.result.value for message in episode.messages if message.result]


def take_twice(out, backend):
    run = generate(TOOLS, out, queries=["Take 3 from b4"] * 2, agent=taking_agent, backend=backend)
    return [values(episode) for episode in run.episodes()]


@pytest.mark.parametrize("name", ["", ":Session", ":session", ":dispatch", ":make"])
def test_p22_episodes_share_no_state_of_a_file(tmp_path, name):
    (tmp_path / "shop.py").write_text(BACKEND_FILE)
    assert take_twice(tmp_path / "run", f"{tmp_path}/shop.py{name}") == [[{"stock": 2}]] * 2


@pytest.mark.parametrize("backend", [Shop, Shop(), lambda: Shop()])
def test_p22_episodes_share_no_state_of_an_object(tmp_path, backend):
    assert take_twice(tmp_path, backend) == [[{"stock": 2}]] * 2
    assert Shop.stock == {"b4": 5}


def test_a_blocking_backend_does_not_stall_other_episodes(tmp_path):
    both_inside = threading.Barrier(2, timeout=20)

    def take_stock(bin_id, count):
        return both_inside.wait()

    assert sorted(take_twice(tmp_path, [take_stock])) == [[0], [1]]


def test_functions_get_the_types_that_they_name():
    def weekday(day: datetime.date):
        return f"{day:%A}"

    project = Project.open([weekday], backend=[weekday])
    backend = project.backend(Task("t", ()))
    good, bad = (wait(backend.answer(Call("weekday", {"day": d}))) for d in ("2026-03-16", "soon"))
    assert (good.value, bad.error) == ("Monday", True)


def test_a_result_is_a_snapshot():
    class Leaky(Shop):
        def read_bin(self, bin_id):
            return self.stock

    assert values(play([READ, TAKE, "Done."], backend=Leaky))[0] == {"b4": 5}


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def broken(:", "shop.py:1: "),
        ("\n1 / 0", "shop.py:2: ZeroDivisionError"),
        ("", "defines nothing named 'Shop'"),
        ("class Shop: pass", "answers none of the tools"),
    ],
)
def test_a_faulty_file_is_refused_before_anything_is_written(tmp_path, code, message):
    (tmp_path / "shop.py").write_text(code)
    with pytest.raises(InputError, match=message):
        take_twice(tmp_path / "run", f"{tmp_path}/shop.py:Shop")
    assert not (tmp_path / "run").exists()


def test_a_files_only_serving_class_needs_no_name(tmp_path):
    others = "from tests.simulation.shop import Shop\nclass Bin: pass\n"
    mine = "class Mine:\n    def take_stock(self, **arguments): return {'stock': 7}\n"
    (file := tmp_path / "shop.py").write_text(others + mine)
    assert take_twice(tmp_path / "one", file) == take_twice(tmp_path / "named", f"{file}:Mine")

    file.write_text(others + mine + mine.replace("Mine", "Yours"))
    with pytest.raises(InputError, match=":Mine or :Yours"):
        take_twice(tmp_path / "two", file)


@pytest.mark.parametrize("kind", FaultKind.__args__)
def test_a_failed_call_leaves_the_state_as_it_was(kind):
    task = Task("t", (Turn("b4"),), faults=(Fault(kind, "take_stock", after=1),))
    episode = play([TAKE, TAKE, READ, "Done."], task=task)
    assert [m.result.error for m in episode.messages if m.result] == [False, True, False]
    assert values(episode)[-1] == {"stock": 2}


def test_random_faults_keep_their_rates_and_follow_the_seed():
    def statuses(seed):
        faults = {"timeout": 0.1, "rate_limit": 0.3}
        backend = Project.open(TOOLS, backend=Shop, faults=faults, seed=seed).backend(Task("t", ()))
        return [wait(backend.answer(READ)).status for _ in range(600)]

    assert statuses(1) == statuses(1) != statuses(2)
    assert Counter(statuses(1)) == pytest.approx({504: 60, 429: 180, 0: 360}, abs=30)


def test_recorded_replies_go_by_arguments_and_then_by_order(tmp_path):
    replies = [
        {"name": "read_bin", "value": "unknown bin", "error": True},
        {"name": "read_bin", "arguments": {"bin_id": "b4"}, "value": 5},
        {"name": "read_bin", "arguments": {"bin_id": "b4"}, "value": 2},
    ]
    (path := tmp_path / "replies.jsonl").write_text("\n".join(map(json.dumps, replies)))
    episode = play([READ, Call("read_bin", {"bin_id": "x"}), READ, READ, TAKE], backend=path)
    assert values(episode) == [5, "unknown bin", 2, 2]
    assert episode.ending is Ending.BACKEND_CRASHED


def played(result, changed=False):
    return json.dumps({"result": result, "changed_something": changed})


def test_p23_a_model_cannot_contradict_the_arithmetic():
    calls = [READ, Call("take_stock", {"bin_id": "b4", "count": 7})]
    calls += [Call("add_stock", {"bin_id": "b4", "count": 2}), READ, READ, "Done."]
    api = [played({"stock": 40}), played({"ok": True}, True), played({"ok": True}, True)]
    api = ScriptedModel([*api, played({"stock": 42}), played({"stock": 35})])
    episode = play(calls, backend="model", writer=api)
    assert values(episode)[-2:] == [{"stock": 35}] * 2
    assert "stock must be 35, not 42" in api.requests[-1].messages[0].text


def test_a_model_that_never_fits_the_response_schema_is_the_backends_fault():
    tools = [{"name": "count", "description": "Count.", "outputSchema": {"type": "integer"}}]
    project = Project.open(tools, backend="model", writer=ScriptedModel([played("many")] * 3))
    agent = project.agent(ScriptedModel([Call("count")]))
    episode = wait(project.play(Task("t", (Turn("Count."),)), agent))
    assert episode.ending is Ending.BACKEND_CRASHED
    assert "response schema" in episode.detail
