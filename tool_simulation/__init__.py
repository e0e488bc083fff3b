"""Training conversations and a benchmark for your own tools, from their definition."""

from importlib import import_module
from typing import Any

# Each name is imported on first use, so that importing the package costs next to nothing.
_HOMES = {
    "Call": "core.record",
    "Episode": "core.episode",
    "Gym": "pipelines.rl",
    "InputError": "core.errors",
    "Message": "core.record",
    "Run": "pipelines.run",
    "Task": "core.task",
    "Tool": "core.toolset",
    "Toolset": "core.toolset",
    "ToolsimError": "core.errors",
    "check": "pipelines.check",
    "evaluate": "pipelines.evaluate",
    "export": "pipelines.export",
    "generate": "pipelines.generate",
    "init": "pipelines.init",
    "load_format": "core.formats",
    "load_tools": "core.sources",
    "serve": "pipelines.serve",
    "train": "pipelines.train",
    "view": "viewer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
