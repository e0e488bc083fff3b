import json

import jsonschema
import pytest

from tool_simulation import Call, load_tools
from tool_simulation.core.calls import parse_calls, render_call


@pytest.mark.parametrize(
    ("file", "count"),
    [
        ("specs/petstore.openapi.yaml", 19),
        ("specs/netlify.swagger.yaml", 174),
        ("specs/meilisearch.openapi.json", 113),
        ("specs/filesystem.mcp-tools.json", 14),
        ("specs/github.mcp-tools.json", 114),
        ("bfcl/apis/message_api.json", 10),
        ("bfcl/apis/ticket_api.json", 9),
        ("bfcl/apis/vehicle_control.json", 22),
    ],
)
def test_every_tool_loads(shared, file, count):
    tools = load_tools(shared / file)
    assert len(tools) == count
    for tool in tools:
        fits = jsonschema.Draft202012Validator(tool.parameters).is_valid({})
        assert (tools.validate(tool.name, {}) == []) is fits
    assert [tool.declaration() for tool in load_tools([tool.declaration() for tool in tools])] == [
        tool.declaration() for tool in tools
    ]


def plain_schema(schema):
    """BFCL's schema with JSON Schema's type names, and nothing else changed."""
    kind = {"dict": "object", "float": "number", "tuple": "array"}.get(
        schema["type"], schema["type"]
    )
    plain = {key: value for key, value in schema.items() if key != "type"}
    if "items" in schema:
        plain["items"] = plain_schema(schema["items"])
    if "properties" in schema:
        plain["properties"] = {k: plain_schema(v) for k, v in schema["properties"].items()}
    return plain if kind == "any" else {**plain, "type": kind}


def first_allowed(value):
    if isinstance(value, list):
        return [first_allowed(item) for item in value]
    if isinstance(value, dict):
        given = {key: [v for v in allowed if v not in ("", None)] for key, allowed in value.items()}
        return {key: first_allowed(allowed[0]) for key, allowed in given.items() if allowed}
    return value


def mutations(value):
    yield from ("wrong", 10**6 + 0.5, True, [{}])
    if isinstance(value, dict):
        yield value | {"invented": 1}
        for key, held in value.items():
            yield {other: kept for other, kept in value.items() if other != key}
            yield from (value | {key: changed} for changed in mutations(held))
    elif isinstance(value, list) and value:
        yield from ([changed, *value[1:]] for changed in mutations(value[0]))


@pytest.mark.parametrize("category", ["simple_python", "multiple", "parallel"])
def test_gold_calls_pass_and_broken_ones_do_not(shared, category):
    rows, answers = (
        map(json.loads, (shared / folder / f"BFCL_v4_{category}.json").read_text().splitlines())
        for folder in ("bfcl", "bfcl/possible_answer")
    )
    right = broken = 0
    for row, answer in zip(rows, answers, strict=True):
        tools = load_tools(row["function"])
        schemas = {each["name"]: plain_schema(each["parameters"]) for each in row["function"]}
        for name, allowed in (pair for call in answer["ground_truth"] for pair in call.items()):
            judge = jsonschema.Draft202012Validator(schemas[name] | {"additionalProperties": False})
            if judge.is_valid(gold := first_allowed(allowed)):
                (call,) = parse_calls(render_call(Call(name, gold)))
                assert (call, tools.validate(name, call.arguments)) == (Call(name, gold), [])
                refused = [each for each in mutations(gold) if not judge.is_valid(each)]
                assert all(tools.validate(name, each) for each in refused)
                right, broken = right + 1, broken + len(refused)
    print(f"{right} right calls, {broken} broken ones")
    assert broken > 10 * right > 1900
