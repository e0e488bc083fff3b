"""Small runs whose every figure is known."""

import msgspec

from tests.exports.runs import episode
from tool_simulation import Call, Message, Task, Tool, evaluate
from tool_simulation.core.record import Result
from tool_simulation.core.task import Reply, Turn

BIN = {"type": "object", "properties": {"bin": {"type": "integer"}}, "required": ["bin"]}
TOOLS = [Tool("get_bin", "Reads a bin", BIN), Tool("drop_bin", "Removes a bin", BIN)]


def lookup(number, *, say=None, value=None, answer="It holds screws.", **fields):
    call = Call("get_bin", {"bin": number}, "1")
    say = say or f"What is in bin {number}?"
    messages = [
        Message("system", "Confirm before drop_bin."),
        Message("user", say),
        Message("assistant", calls=(call,)),
        Message("tool", result=Result.of(call, value or {"holds": "screws"})),
        Message("assistant", answer),
    ]
    return episode(messages, **{"task": Task("", (Turn(say),))} | fields)


def append(run, added, name):
    added.id = name
    with (run.path / "episodes.jsonl").open("ab") as file:
        file.write(msgspec.json.encode(added) + b"\n")


def evaluation(out, right_on, bins=range(6), ask="Open bin {}", **settings):
    """An agent for each name in `right_on`, which is right on just those bins."""

    def agent(name):
        def reply(messages, tools):
            if messages[-1].result:
                return "It holds screws."
            number = int(messages[-1].text.split()[-1])
            return Call("get_bin", {"bin": number if number in right_on[name] else 99})

        reply.__name__ = name
        return reply

    def task(n):
        turn = Turn(ask.format(n), ((Call("get_bin", {"bin": n}),),), "Screws.", "answer")
        replies = (Reply("get_bin", {"holds": "screws"}),)
        return Task(f"bin-{n}", (turn,), replies=replies, effects={"get_bin": "read"})

    source = [tool.declaration() for tool in TOOLS]
    agents = list(map(agent, right_on))
    return evaluate(list(map(task, bins)), out, source=source, agent=agents, **settings)
