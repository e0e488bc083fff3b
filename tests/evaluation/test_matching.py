import pytest

from tool_simulation import Call, load_tools
from tool_simulation.stages.evaluation.matching import same_call


@pytest.mark.parametrize(
    ("name", "expected", "given", "is_same"),
    [
        ("subject", "Late parcel", "late  parcel.", True),
        ("city", "Oslo", "oslo", True),
        ("path", "My Notes/plan.txt", "my notes/plan.txt", False),
        ("fileName", "README", "readme", False),
        ("new_password", "Sesame", "sesame", False),
    ],
)
def test_letter_case_counts_only_where_it_changes_the_meaning(name, expected, given, is_same):
    tools = load_tools({"name": "f", "parameters": {name: "string"}})
    assert same_call(Call("f", {name: expected}), Call("f", {name: given}), tools) == is_same
