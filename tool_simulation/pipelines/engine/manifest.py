"""What a run's folder says about how it was made."""

import hashlib
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import asdict

from tool_simulation.core.model_instance import Model, ModelSettings
from tool_simulation.core.utils.python_file import split_reference
from tool_simulation.pipelines.jobs.job import Job
from tool_simulation.pipelines.run import RUN_FORMAT, TOOLS, WORLD, Manifest
from tool_simulation.pipelines.settings.roles import ROLES

# A run continues whatever these are. Those that choose its tools and tasks count through them.
_FREE = {
    *("n", "fail_under", "concurrency", "engine", "workers", "scheduler", "cache", "max_cost"),
    *("api_key_env", "timeout", "retries", "price"),
    *("source", "only", "tags", "root", "world", "queries", "tasks", "phrases"),
}


def describe(job: Job) -> tuple[Manifest, dict[str, bytes]]:
    """The manifest, and the other files that let the run stand alone."""
    project = job.project
    files = {TOOLS: msgspec.json.encode(list(job.tools))}
    if project.settings.backend == "world" and project.tools:
        from tool_simulation.stages.environments.world import dump_world

        files[WORLD] = dump_world(project.world.spec).encode()
    settings = {key: _stored(key, value) for key, value in asdict(project.settings).items()}
    fixed = _fixed(settings) | {"tasks": [type(job).__name__, job.identity()]}
    fixed |= {"tools": files[TOOLS], "world": files.get(WORLD)}
    identity = {key: _digest(value) for key, value in fixed.items() if value is not None}
    return Manifest(RUN_FORMAT, job.command, settings, identity), files


def _stored(key: str, value: Any) -> Any:
    """A setting as JSON data, with nothing that could hold a key."""
    if key in ("source", "queries", "tasks"):
        # Only a file's name: a server's address or command line may carry a token.
        return str(Path(value).resolve()) if _is_file(value) else None
    if key == "backend" and not isinstance(value, str):
        return {"object": _name(value)}
    if key in ("backend", *ROLES) and _is_file(value):
        return str(Path(value).absolute())
    match value:
        case ModelSettings():
            return _stored(key, msgspec.to_builtins(value))
        case dict():
            return {name: _stored(name, inner) for name, inner in value.items()}
        case list() | tuple():
            return [_stored(key, inner) for inner in value]
        case str() if key in ("base_url", "scheduler") and "://" in value:
            url = urlsplit(value)
            return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}".rstrip("/")
        case str() | int() | float() | None:
            return value
    return _name(value)


def _fixed(stored: dict[str, Any]) -> dict[str, Any]:
    """What shapes episodes. Code and replies count by their content, not by where they lie."""
    fixed = {key: value for key, value in stored.items() if key not in _FREE}
    for key, value in fixed.items():
        if key in ("backend", *ROLES) and _is_file(value):
            path, name = split_reference(value) or (Path(value), "")
            fixed[key] = [path.read_bytes(), name]
        elif key in ROLES and isinstance(value, dict):
            own = _fixed(value)
            fixed[key] = own["name"] if own.keys() == {"name"} else own
    return fixed


def _is_file(value: Any) -> bool:
    if (
        not isinstance(value, str)
        or value in ("world", "model", "gold", "idle")
        or len(value) > 255
    ):
        return False
    return (split_reference(value) or [Path(value)])[0].is_file()


def _name(value: Any) -> str:
    if isinstance(value, Model):
        return value.name
    return str(getattr(value, "__qualname__", type(value).__qualname__))


def _digest(value: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:16]
