"""Runs the examples of each page in order, in a folder that holds the example project."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.command_reference import reference
from tool_simulation import init
from tool_simulation.pipelines.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- ([\w ]+) -->\n+)?(`{3,})(\w*)\n(.*?)^\2$", re.MULTILINE | re.DOTALL)


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{command[-1]}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def examples(page):
    """Each shell block, and each run of Python blocks, with the output that it must give."""
    steps = []
    for mark, _, language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if mark == "output":
            steps[-1]["shows"].append(text)
        elif mark == "saved":
            name = text.partition("\n")[0].removeprefix("# ")
            steps.append({"language": "file", "name": name, "text": text, "shows": []})
        elif language in ("sh", "python") and mark != "not run":
            if language == "python" and steps and steps[-1]["language"] == "python":
                steps[-1]["text"] += text
            else:
                steps.append({"language": language, "text": text, "shows": []})
    return steps


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples_run_and_print_what_is_shown(page, tmp_path):
    steps = examples(page)
    if not any(re.search(r"toolsim init my-api\b", step["text"]) for step in steps):
        init(tmp_path / "my-api")
    for step in steps:
        if step["language"] == "file":
            (tmp_path / step["name"]).write_text(step["text"], encoding="utf-8")
            continue
        shell = ["bash", "-euc"] if step["language"] == "sh" else [sys.executable, "-c"]
        printed = " ".join(run([*shell, step["text"]], tmp_path).split())
        for shown in step["shows"]:
            for part in shown.split("\n...\n"):
                assert " ".join(part.split()) in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    assert [name for name in Settings.__struct_fields__ if f"`{name}`" not in page] == []


def test_the_command_reference_is_current():
    assert (ROOT / "docs" / "commands.md").read_text(encoding="utf-8") == reference(), "make docs"
