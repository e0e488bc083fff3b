"""An API's refusals, in that API's own shape."""

from http import HTTPStatus
from random import Random
from typing import Any

from tool_simulation.core.record import Call, Result
from tool_simulation.core.toolset import Schema, Tool
from tool_simulation.stages.environments.values import flatten, value_maker
from tool_simulation.stages.environments.values.names import stems, words
from tool_simulation.stages.environments.values.schemas import properties

_SAYING = {"message", "msg", "detail", "description", "error", "reason", "text"}
_CODING = {"code", "type", "status", "title", "name"}
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class Refusal(Exception):
    """The API says no. Whatever the call had written is undone."""

    def __init__(self, message: str, status: int = 400, *, about: str = "") -> None:
        super().__init__(message)
        self.message, self.status, self.about = message, status, about


def error_result(tool: Tool, call: Call, status: int, message: str, about: str = "") -> Result:
    """`about` is the kind of record at fault, which helps to choose among an API's error codes."""
    declared = tool.route.errors if tool.route else {}
    if status == 400 and "400" not in declared and "422" in declared:
        status = 422
    order = (str(status), f"{status // 100}XX", "default", *declared)
    schema = next((declared[code] for code in order if declared.get(code)), None)
    body = _fill("error", _flat(schema), status, message, about) if schema else None
    if not body:
        body = {"error": message}
    return Result.of(call, body, error=True, status=status)


_FLAT: dict[int, tuple[Schema, Schema]] = {}


def _flat(schema: Schema) -> Schema:
    if id(schema) not in _FLAT:
        if len(_FLAT) > 1_000:
            _FLAT.clear()
        _FLAT[id(schema)] = schema, flatten(schema)
    return _FLAT[id(schema)][1]


def _fill(name: str, schema: Schema, status: int, message: str, about: str) -> Any:
    """The part of an error's body that a schema describes, or None if it has nothing to say."""
    kind, said = schema.get("type"), set(stems(name))
    if kind == "object":
        known, required = properties(schema), schema.get("required", ())
        body = {key: _fill(key, inner, status, message, about) for key, inner in known.items()}
        for key in required:
            if body.get(key) is None:
                inner = known.get(key, {})
                body[key] = (inner.get("examples") or [value_maker(key, inner)(Random(0))])[0]
        return {key: value for key, value in body.items() if value is not None} or None
    if kind == "array":
        item = _fill(name, schema["items"], status, message, about) if said & _SAYING else None
        return None if item is None else [item]
    phrase = _PHRASES.get(status, "Error")
    if "enum" in schema:
        clues = {*words(phrase), *words(about), "invalid", "request", "error", str(status)}
        clues |= {"already", "exists"} if status == 409 else set()
        return max(schema["enum"], key=lambda code: _overlap(words(str(code)), clues))
    if kind == "boolean":
        return "error" in said if said & {"error", "ok", "success"} else None
    if kind in ("integer", "number"):
        return status if said & _CODING else None
    if said & _CODING:
        return phrase if "title" in said else "_".join(words(phrase))
    return message if said & _SAYING else None


def _overlap(said: tuple[str, ...], clues: set[str]) -> int:
    return sum(2 if word in clues else -1 for word in said)
