"""Runs and dataset files made by hand."""

import json

import msgspec

from tests.formats.samples import TOOLS
from tool_simulation import Episode, Run, Task, export
from tool_simulation.core.task import Turn


def episode(messages, *, task=None, kept=True, **fields):
    task = task or Task("", (Turn(messages[0].text),))
    return Episode(id="", kept=kept, messages=list(messages), task=task, **fields)


def make_run(folder, episodes, tools=TOOLS):
    """`episodes` may hold bare lists of messages."""
    folder.mkdir()
    (folder / "run.json").write_text('{"format": 1, "command": "generate", "settings": {}}')
    (folder / "tools.json").write_bytes(msgspec.json.encode(list(tools)))
    with (folder / "episodes.jsonl").open("wb") as file:
        for number, each in enumerate(episodes):
            each = each if isinstance(each, Episode) else episode(each)
            each.id = f"e{number}"
            each.task = msgspec.structs.replace(each.task, id=each.task.id or each.id)
            file.write(msgspec.json.encode(each) + b"\n")
    return Run(folder)


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def exported(tmp_path, episodes, tools=TOOLS, **options):
    """The report and the rows of an export of these episodes."""
    report = export(make_run(tmp_path / "run", episodes, tools), tmp_path / "out.jsonl", **options)
    return report, read_rows(report.path)
