import pytest

from tool_simulation import InputError, load_tools
from tool_simulation.core.sources.python import typed_arguments
from tool_simulation.core.utils.python_file import PythonFile

CODE = '''
from __future__ import annotations
import enum, functools
from dataclasses import dataclass
from os.path import join
from typing import Annotated, Literal, TypedDict
from pydantic import BaseModel, Field

class Size(enum.Enum):
    SMALL = "s"
    LARGE = "l"

@dataclass
class Box:
    size: Size
    inner: Box | None = None

class Label(BaseModel):
    text: str = Field(max_length=5)

class Spot(TypedDict):
    row: int

def pack(box: Box, label: Label, speed: Literal["slow", "fast"] = "slow", note: str | None = None,
         copies: int = Field(1, ge=1, description="How many.")) -> Label:
    """Pack a box.

    It is sealed too.

    Args:
        box: The box
            to pack.
    """

@functools.cache
def move(to: Annotated[Spot, "Where to."], how: Unknown, limit=5): ...

def _helper(): ...

class Store:
    def __init__(self, stock): ...
    async def take(self, n: int):
        """Take some.

        :param n: How many.
        """
    @staticmethod
    def count(): ...
    @property
    def broken(self): raise RuntimeError

store = Store(1)
some = [pack, {"name": "ping"}]
'''


@pytest.fixture
def file(write):
    return write("depot.py", CODE)


def test_a_modules_own_public_functions(file):
    tools = load_tools(file)
    pack, move = tools
    fields = pack.parameters["properties"]
    assert pack.description == "Pack a box.\n\nIt is sealed too."
    assert pack.parameters["required"] == ["box", "label"]
    assert fields["box"]["description"] == "The box to pack."
    assert fields["speed"] == {"type": "string", "enum": ["slow", "fast"], "default": "slow"}
    assert fields["note"] == {"type": ["string", "null"]}
    assert fields["copies"] == {
        "type": "integer",
        "minimum": 1,
        "default": 1,
        "description": "How many.",
    }
    assert pack.returns["title"] == "Label"
    box = {"size": "s", "inner": {"size": "m"}}
    assert tools.validate("pack", {"box": box, "label": {"text": "too long"}}) == [
        'box.inner.size: expected one of "s", "l", got "m".',
        'label.text: expected a length of at most 5, got "too long".',
    ]
    assert move.parameters["properties"]["to"]["description"] == "Where to."
    assert move.parameters["properties"]["to"]["required"] == ["row"]
    assert move.parameters["properties"]["limit"] == {"type": "integer", "default": 5}
    assert "move.how: the type Unknown" in tools.warnings[0]


@pytest.mark.parametrize("name", ["Store", "store"])
def test_a_class_or_an_object(file, name):
    take, count = load_tools(f"{file}:{name}")
    assert take.parameters["properties"] == {"n": {"description": "How many.", "type": "integer"}}
    assert count.parameters["properties"] == {}


def test_lists_and_mappings(file):
    assert [tool.name for tool in load_tools(f"{file}:some")] == ["pack", "ping"]
    assert "other" in load_tools({"other": lambda: None})
    with pytest.raises(InputError, match="no public functions"):
        load_tools(7)


def test_arguments_become_the_hinted_types(file):
    depot = PythonFile(file).load()
    assert typed_arguments(depot.pack, {"box": {"size": "l"}, "label": {"text": "a"}}) == {
        "box": depot.Box(depot.Size.LARGE),
        "label": depot.Label(text="a"),
        "copies": 1,
    }
