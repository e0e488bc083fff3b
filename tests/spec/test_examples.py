"""Runs the specification's own examples and tutorial, with Gemini played on loopback."""

import re

import pytest

from tests.providers.servers import Server, calls, gemini

PROSE = re.compile(r"^(?:[A-Z(][A-Za-z]*[ ,:]|\d\. ).*$", re.MULTILINE)


@pytest.fixture
def run_section(shared, capsys, monkeypatch):
    specification = (shared / "spec.txt").read_text(encoding="utf-8").partition("API Examples")[2]

    def run(start, end, script=()):
        """What the section's code prints, and the lines of its comments."""
        code = PROSE.sub("", specification[specification.index(start) : specification.index(end)])
        with Server(list(script)) as server:
            monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.root)
            exec(code, {"__name__": "__main__"})
        comments = [line[2:] for line in code.splitlines() if line.startswith("#")]
        return capsys.readouterr().out, comments

    return run


def lines_from(first, comments):
    return [line for line in comments[comments.index(first) :] if line]


def assert_in_order(expected, printed):
    remaining = iter(printed.splitlines())
    assert expected
    assert [line for line in expected if line not in remaining] == []


def test_prompt_builders(run_section):
    printed, comments = run_section("1. Prompt Builders", "2. Model Interaction")
    assert [line for line in printed.splitlines() if line] == lines_from(
        "--- Full Prompt ---", comments
    )


def test_model_interaction(run_section):
    script = [calls("gemini", "get_weather", {"location": city}) for city in ("Tokyo", "Paris")]
    printed, comments = run_section("2. Model Interaction", "3. Tool Schema", script)
    assert_in_order(lines_from("Example Output:", comments)[1:], printed)


def test_tool_schemas(run_section):
    printed, comments = run_section("3. Tool Schema", "4. Function Call Parsing")
    assert_in_order(lines_from("--- Tool JSON String ---", comments), printed)
    assert "Location Arg Required: True\nUnit Arg Required: False\n" in printed


def test_call_parsing(run_section):
    printed, comments = run_section("4. Function Call Parsing", "5. Function Call Validation")
    # It shows two types for a dict of mixed values, and only Object can be true of one.
    shown = lines_from("Function Name: search_flights", comments)
    assert_in_order([line for line in shown if "Type: Dict" not in line], printed)
    assert "Options Type: Object(typename='dict', fields={'direct': Bool(" in printed


def test_call_validation(run_section):
    printed, comments = run_section("5. Function Call Validation", "Tutorial: Generating")
    assert printed.splitlines() == lines_from("Expected Output:", comments)[1:]


def test_tutorial(run_section):
    call = "```tool_code\nupdate_user_status(user_id='bob_1', new_status='inactive')\n```"
    script = [gemini(call), gemini("It is set."), gemini("STOP")]
    printed, comments = run_section("Step 1: Define", "Step 6: Scaling", script)
    assert_in_order([line.partition(" -- ")[0] for line in comments], printed)
    assert printed.endswith(
        f"<start_of_turn>model\n{call}<end_of_turn><start_of_turn>user\n```tool_outputs\n"
        '{"user_id": "bob_1", "new_status": "inactive"}\n```<end_of_turn>'
        "<start_of_turn>model\nIt is set.<end_of_turn>\n"
    )
