"""What it costs to load a definition, and to read and check a call."""

import ast
import json
import tempfile
from functools import partial
from pathlib import Path

from google.genai import types

from benchmarks.measure import TOOLSIM, command_cost, cpu_seconds, report
from tool_simulation import load_tools
from tool_simulation.core.calls import parse_calls
from tool_simulation.core.documents import dump_yaml
from tool_simulation.core.str2call import parse_function_call_expression
from tool_simulation.stages.validation.validate_function_call import validate_function_call

TEXT, WHOLE = {"type": "string", "description": "Some words."}, {"type": "integer", "minimum": 0}
LINE = {"type": "object", "properties": {"item": TEXT, "count": WHOLE}, "required": ["item"]}
FIELDS = {"to": TEXT, "note": TEXT, "days": WHOLE, "lines": {"type": "array", "items": LINE}}
SHIP = {"name": "ship", "parameters": {"type": "object", "properties": FIELDS}}
CALLS = {
    "one argument": "ship(days=2)",
    "four arguments": "ship(to='Oslo', note='Ring twice', days=2, lines=[{'item': 'ink'}])",
    "a hundred lines": f"ship(lines={[{'item': 'ink', 'count': n} for n in range(100)]})",
}


def calls() -> None:
    tools, sdk_tool = load_tools(SHIP), types.Tool(function_declarations=[SHIP])

    def with_a_toolset(text: str) -> None:
        (call,) = parse_calls(text)
        assert not tools.validate(call.name, call.arguments)

    def with_an_sdk_tool(text: str) -> None:
        assert validate_function_call(parse_function_call_expression(text), sdk_tool)

    def cost(work, text: str) -> float:
        def many() -> None:
            for _ in range(50_000 // len(text)):
                work(text)

        return cpu_seconds(many, repeats=7)

    for size, text in CALLS.items():
        bare = cost(ast.parse, text)
        for way, work in (("Toolset", with_a_toolset), ("types.Tool", with_an_sdk_tool)):
            what = f"Parse and validate / ast.parse: {size}, {way}"
            report(what, cost(work, text) / bare, at_most=2.5)


def definition(megabytes: int) -> dict:
    """Records that inherit from one base, hold one another and have four operations each."""

    def ref(name: str) -> dict:
        return {"$ref": f"#/components/schemas/{name}"}

    paths, schemas = {}, {"Base": {"properties": {"id": TEXT | {"readOnly": True}}}}
    for n in range(megabytes * 240):
        fields = {f"field{k}": (TEXT, WHOLE | {"default": 1}, LINE)[k % 3] for k in range(32)}
        fields["parent"] = ref(f"Record{n // 4}")
        schemas[f"Record{n}"] = {"allOf": [ref("Base"), {"properties": fields}]}
        content = {"content": {"application/json": {"schema": ref(f"Record{n}")}}}
        item = {"parameters": [{"name": "id", "in": "path", "schema": TEXT}]}
        for method in ("get", "put", "patch", "delete"):
            item[method] = {"summary": f"{method} record {n}", "responses": {"200": content}}
            if method in ("put", "patch"):
                item[method]["requestBody"] = {"required": True, **content}
        paths[f"/records{n}/{{id}}"] = item
    return {"openapi": "3.0.3", "paths": paths, "components": {"schemas": schemas}}


def loading(folder: Path) -> None:
    seconds = {}
    for megabytes in (1, 10):
        path = folder / f"{megabytes}.json"
        path.write_text(json.dumps(definition(megabytes)))
        seconds[megabytes] = cpu_seconds(partial(load_tools, path))
    small = folder / "1.json"
    report(f"Load {small.stat().st_size / 1e6:.1f} MB of OpenAPI as JSON, s", seconds[1], at_most=1)
    report("Ten times the definition, times as long", seconds[10] / seconds[1], at_most=12)
    (folder / "1.yaml").write_text(dump_yaml(definition(1)))
    report("The 1 MB definition as YAML, s", cpu_seconds(partial(load_tools, folder / "1.yaml")))
    report("toolsim tools on the 1 MB definition, s", command_cost(*TOOLSIM, "tools", small).cpu_s)


if __name__ == "__main__":
    calls()
    with tempfile.TemporaryDirectory() as scratch:
        loading(Path(scratch))
