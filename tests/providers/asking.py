"""Short ways to ask a model something."""

import asyncio

from tool_simulation.core.model_instance import Request
from tool_simulation.core.record import Message, Result
from tool_simulation.core.toolset import Tool, Toolset
from tool_simulation.core.utils.bridge import wait


def tool(name, **properties):
    return Tool(name, f"Works on {name}.", {"type": "object", "properties": properties})


BINS = Toolset([tool("weigh_bin", bin={"type": "integer"}), tool("empty_bin", bin={})])
QUESTION = Message("user", "How heavy is bin 4?")


def ask(model, *messages, tools=None, **fields):
    return wait(model.reply(Request(messages or [QUESTION], tools, **fields)))


def ask_at_once(model, count, tools=None):
    """Each reply or, in its place, the exception."""

    async def together():
        requests = [Request([Message("user", f"Weigh bin {n}.")], tools) for n in range(count)]
        return await asyncio.gather(*map(model.reply, requests), return_exceptions=True)

    return wait(together())


def answered(said, value="12 kg"):
    """The question, a reply, and a result for each of its calls."""
    return [QUESTION, said, *(Message("tool", result=Result.of(c, value)) for c in said.calls)]
