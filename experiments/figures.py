"""The measured figures, which results.json keeps for the chart and the docs."""

import json
from pathlib import Path
from typing import Any

FILE = Path(__file__).with_name("results.json")


def load() -> dict[str, Any]:
    return json.loads(FILE.read_text())["results"] if FILE.exists() else {}


def record(name: str, figures: dict[str, Any]) -> None:
    results = dict(sorted((load() | {name: figures}).items()))
    FILE.write_text(json.dumps({"format": 1, "results": results}, indent=2) + "\n")
