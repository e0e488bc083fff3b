"""What the grammar knows about an API's tools. Each is read once, when it first comes up."""

from collections.abc import Iterable

from tool_simulation.core.toolset import Tool
from tool_simulation.stages.data_generation.plan import Value, Wish
from tool_simulation.stages.data_generation.wording.actions import Action, Vocabulary
from tool_simulation.stages.data_generation.wording.lexicon import table
from tool_simulation.stages.data_generation.wording.slots import (
    Slot,
    link_slots,
    name_slots,
    read_slot,
    read_slots,
)


class Reader:
    def __init__(self, tools: Iterable[Tool]) -> None:
        self.vocabulary = Vocabulary(tools)
        self._slots: dict[str, dict[str, Slot]] = {}
        self._result_slots: dict[str, dict[str, Slot]] = {}
        self._actions: dict[tuple[str, str], Action] = {}

    def slots(self, tool: Tool) -> dict[str, Slot]:
        if tool.name not in self._slots:
            self._slots[tool.name] = read_slots(tool.parameters)
            link_slots(self._slots[tool.name], tool.description)
            name_slots(self._slots[tool.name], self.vocabulary.action(tool))
        return self._slots[tool.name]

    def slot(self, wish: Wish, value: Value) -> Slot:
        return self.slots(wish.tool).get(value.name) or read_slot(value.name, value.schema)

    def result_slots(self, tool: Tool) -> dict[str, Slot]:
        """The slots of the result's fields by name, however deep they lie."""
        if tool.name not in self._result_slots:
            found = list(read_slot("", tool.returns).fields.values())
            for slot in found:
                found += slot.fields.values()
            self._result_slots[tool.name] = {slot.name: slot for slot in reversed(found)}
        return self._result_slots[tool.name]

    def action(self, wish: Wish) -> Action:
        commands = [value for value in wish.values if self.slot(wish, value).role == "command"]
        key = (wish.tool.name, _command(commands[0]) if commands else "")
        if key not in self._actions:
            self._actions[key] = self.vocabulary.action(wish.tool, key[1])
        return self._actions[key]


def _command(value: Value) -> str:
    if value.source == "withheld":
        return "sort_out"
    if value.value is False:
        return str(table("verbs")["opposites"][value.name.lower()])
    return value.name if value.value is True else str(value.value)
