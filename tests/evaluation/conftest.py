import json

import pytest

from tests.evaluation.bins import TOOLS

WORLD = """
kinds:
  bin:
    id: bin
    label: label
    count: 0
    fields: {bin: {type: integer}, label: {type: string}, stock: {type: integer}}
    records:
      - {bin: 4, label: Brass screws, stock: 1250}
      - {bin: 9, label: Hinges, stock: 31}
tools:
  get_bin: {action: read, kind: bin, id: bin}
  list_bins: {action: list, kind: bin, searches: {label: label}}
  add_stock: {action: update, kind: bin, id: bin, adds: {count: stock}}
  set_stock: {action: update, kind: bin, id: bin, sets: {stock: stock}}
  drop_bin: {action: delete, kind: bin, id: bin}
  get_forecast: {action: answer}
  get_time: {action: answer}
  send_note: {action: answer}
"""


@pytest.fixture
def task_file(tmp_path):
    """Makes the scratch folder a project, and writes a task file in it."""
    (tmp_path / "api.json").write_text(json.dumps([tool.declaration() for tool in TOOLS]))
    (tmp_path / "world.yaml").write_text(WORLD)
    (tmp_path / "toolsim.yaml").write_text("source: api.json\nworld: world.yaml\n")

    def write(text, name="tasks.yaml"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write
