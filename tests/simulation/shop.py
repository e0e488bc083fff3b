"""A small API that the tests of the loop and of runs share."""

from tool_simulation import Call, Tool, Toolset
from tool_simulation.core.task import Task, Turn
from tool_simulation.core.testing_utils import ScriptedModel
from tool_simulation.core.utils.bridge import wait
from tool_simulation.pipelines.project import Project


def _tool(name, description, **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    return Tool(
        name, description, {"type": "object", "properties": properties, "required": [*types]}
    )


TOOLS = Toolset(
    [
        _tool("read_bin", "Read a bin's stock.", bin_id="string"),
        _tool("take_stock", "Take items from a bin.", bin_id="string", count="integer"),
        _tool("add_stock", "Add items to a bin.", bin_id="string", count="integer"),
        _tool("list_bins", "List the bins."),
    ]
)
READ = Call("read_bin", {"bin_id": "b4"})
TAKE = Call("take_stock", {"bin_id": "b4", "count": 3})


class Shop:
    stock = {"b4": 5}  # noqa: RUF012  On the class, as people write it.

    def read_bin(self, bin_id):
        return {"stock": self.stock[bin_id]}

    def take_stock(self, bin_id, count):
        self.stock[bin_id] -= count
        return {"stock": self.stock[bin_id]}

    def list_bins(self):
        return list(self.stock)


def play(agent, *, user=None, task=None, **settings):
    """One unchecked episode. `agent` is a script."""
    project = Project.open(TOOLS, **{"backend": Shop} | settings)
    task = task or Task("t", (Turn("What is in bin b4?"),))
    return wait(project.play(task, project.agent(ScriptedModel(agent)), user))


def taking_agent(messages, tools):
    return TAKE if messages[-1].role == "user" else f"Left: {messages[-1].result.text}"
