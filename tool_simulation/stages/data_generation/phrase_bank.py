"""The phrase bank: request templates and value pools for each tool, in a file that users edit."""

import re
from collections import defaultdict
from pathlib import Path
from random import Random
from typing import Any
from zlib import crc32

from msgspec import Struct

from tool_simulation.core.documents import Document, dump_yaml, read_document
from tool_simulation.core.task import Split
from tool_simulation.core.toolset import Toolset
from tool_simulation.core.utils.files import written_whole
from tool_simulation.core.utils.hints import hint
from tool_simulation.stages.data_generation.plan import Beat, Lines, Plan, Value
from tool_simulation.stages.data_generation.planning.abilities import value_problems
from tool_simulation.stages.data_generation.wording import check_wording, spoken

BANK_FORMAT = 1
SLOT = re.compile(r"\{([^{}]+)\}")
_BY_NAME = ".name"  # {order_id} is the id; {order_id.name} is what the order is called
_BANK_SHARE = 0.75  # of the requests that a template fits: the grammar's add to the variety
_HELD_OUT_EVERY = 5


class Phrases(Struct, omit_defaults=True, forbid_unknown_fields=True):
    requests: list[str] = []
    values: dict[str, list[Any]] = {}  # by argument


class BankFile(Struct, forbid_unknown_fields=True):
    format: int = BANK_FORMAT
    tools: dict[str, Phrases] = {}

    def save(self, path: Path) -> None:
        with written_whole(path) as file:
            file.write(dump_yaml(self).encode())


def read_bank(path: Path, tools: Toolset) -> BankFile:
    """Entries for tools that are not in `tools` stay as they are: `only` may have left them out."""
    document = read_document(path)
    document.refuse_newer(BANK_FORMAT)
    bank = document.convert(BankFile) if document.data else BankFile()
    for name, phrases in bank.tools.items():
        if name in tools:
            _check(document, tools, name, phrases)
    return bank


class PhraseBank:
    def __init__(self, file: BankFile) -> None:
        self.pools = {name: phrases.values for name, phrases in file.tools.items()}
        self._templates: dict[tuple[str, frozenset[str], Split], list[str]] = defaultdict(list)
        for name, phrases in file.tools.items():
            for template in phrases.requests:
                held_out = crc32(template.encode()) % _HELD_OUT_EVERY == 0
                slots = frozenset(SLOT.findall(template))
                self._templates[name, slots, "test" if held_out else "train"].append(template)

    def reword(self, plan: Plan, draft: list[Lines], rng: Random) -> list[Lines]:
        """The draft, with a template for the first request where one fits it and passes."""
        beat = plan.beats[0]
        if (slots := slots_of(beat)) is None:
            return draft
        templates = self._templates.get((beat.wishes[0].tool.name, frozenset(slots), plan.split))
        if not templates or rng.random() > _BANK_SHARE:
            return draft
        say = SLOT.sub(lambda slot: spoken(slots[slot[1]], rng, plan.today), rng.choice(templates))
        lines = [Lines(say, draft[0].answer), *draft[1:]]
        return draft if check_wording(plan, lines) else lines


def slots_of(beat: Beat) -> dict[str, Value] | None:
    """What a template for this turn must hold; None if it says more than a template can."""
    if beat.move != "request" or len(beat.wishes) != 1 or beat.wishes[0].about:
        return None
    slots = {}
    for value in beat.wishes[0].values:
        if value.source == "said":
            if str(value.value).lower() in ("true", "false") or (value.ref and value.ref.owner):
                return None
            slots[value.name + (_BY_NAME if value.ref and value.ref.how == "name" else "")] = value
    return slots


def _check(document: Document, tools: Toolset, name: str, phrases: Phrases) -> None:
    arguments = list(tools[name].parameters.get("properties", {}))
    for at, template in enumerate(phrases.requests):
        for slot in SLOT.findall(template):
            if slot not in arguments and slot.removesuffix(_BY_NAME) not in arguments:
                cause = f"{name} has no argument {slot!r}. {hint(slot, arguments)}"
                raise document.error(("tools", name, "requests", at), cause.strip())
    for argument, values in phrases.values.items():
        for at, value in enumerate(values):
            if problems := value_problems(tools, name, argument, value):
                raise document.error(("tools", name, "values", argument, at), problems[0])
