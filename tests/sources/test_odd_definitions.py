import gc
import json

import pytest

from tool_simulation import InputError, load_tools

TEXT = {"type": "string"}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def body(schema, *, required=True):
    content = {"application/json": {"schema": schema}}
    return {"requestBody": {"required": required, "content": content}}


def test_the_methods_of_openapi_3_2():
    item = {"query": body({"properties": {"text": TEXT}}), "additionalOperations": {"COPY": {}}}
    tools = load_tools({"openapi": "3.2.0", "paths": {"/bins": item}})
    assert {tool.name: tool.route.method for tool in tools} == {
        "query_bins": "QUERY",
        "copy_bins": "COPY",
    }
    assert list(tools["query_bins"].parameters["properties"]) == ["text"]


def test_slips_whose_meaning_is_clear_are_read_as_meant(api):
    parameter = {"name": "q", "in": "query", "schema": {**TEXT, "required": True}}
    tools = api({"parameters": parameter, "requestBody": {"schema": {"properties": {"a": TEXT}}}})
    assert list(tools["op"].parameters["properties"]) == ["code", "q", "a"]
    assert tools["op"].parameters["required"] == ["code", "q"]


@pytest.mark.parametrize(
    ("operation", "warning"),
    [
        ({"requestbody": {}}, "Did you mean requestBody?"),
        ({"parameter": []}, "Did you mean parameters?"),
        ({"requestBody": {"application/json": {}}}, "a body needs its `content`"),
    ],
)
def test_arguments_are_never_lost_in_silence(api, operation, warning):
    [said] = api(operation).warnings
    assert warning in said


def test_a_path_that_names_an_undeclared_value_twice():
    tools = load_tools({"openapi": "3.0.0", "paths": {"/{a}/{a}": {"get": {"operationId": "f"}}}})
    assert tools.validate("f", {"a": "x"}) == []


def test_an_argument_named_required():
    tools = load_tools({"name": "f", "parameters": {"required": {"type": "boolean"}, "a": TEXT}})
    assert list(tools["f"].parameters["properties"]) == ["required", "a"]


def test_a_docstring_gives_the_type_that_a_hint_does_not():
    def weigh(code):
        """Weigh a bin.

        Args:
            code (int): Its number.
        """

    assert load_tools(weigh).validate("weigh", {"code": "7"}) == [
        'code: expected an integer, got "7".'
    ]


@pytest.mark.parametrize("keyword", ["allOf", "anyOf", "oneOf"])
def test_references_that_multiply_are_refused(api, keyword):
    schemas = {f"S{n}": {keyword: [ref(f"S{n + 1}")] * 3} for n in range(40)} | {"S40": TEXT}
    with pytest.raises(InputError, match=r"components\.schemas\.S.*limit of 10,000 variants"):
        api(body({"properties": {"x": ref("S0")}}), schemas)


def test_a_bulky_schema_is_not_copied_into_every_use(api):
    schemas = {
        f"S{n}": {"properties": dict.fromkeys("abcdefghi", ref(f"S{n + 1}"))} for n in (0, 1)
    }
    schemas["S2"] = {"enum": [f"value {n}" for n in range(50_000)]}
    tool = api(body(ref("S0")), schemas)["op"]
    assert len(json.dumps(tool.parameters)) < 4 * len(json.dumps(schemas))


def test_a_wide_optional_body_is_whole_or_absent(api):
    names = [f"f{n}" for n in range(300)]
    parts = [{"properties": {name: TEXT}, "required": [name]} for name in names]
    tools = api(body({"allOf": parts}, required=False))
    assert list(tools["op"].parameters["properties"]) == ["code", *names]
    assert len(json.dumps(tools["op"].parameters)) < 50_000
    assert tools.validate("op", {"code": 1}) == []
    assert tools.validate("op", {"code": 1, **dict.fromkeys(names, "x")}) == []
    assert tools.validate("op", {"code": 1, "f0": "x"})[0] == "f1: required, but missing."


@pytest.mark.parametrize("levels", [40, 30_000])
def test_deep_arguments_under_a_recursive_choice_get_a_verdict(api, levels):
    branch = {"type": "array", "items": ref("Tree")}
    tools = api(
        body({"properties": {"x": ref("Tree")}}),
        {"Tree": {"anyOf": [branch, branch | {"minItems": 1}]}},
    )
    value = "leaf"
    for _ in range(levels):
        value = [value]
    [problem] = tools.validate("op", {"code": 1, "x": value})
    assert "deep" in problem


def test_a_project_file_as_people_type_it(write, tmp_path):
    write("api.json", [{"name": "a"}, {"name": "b"}])
    write("toolsim.yaml", "Source: api.json\nONLY: b\ntags:\nMax-Steps: 3")
    assert [tool.name for tool in load_tools(tmp_path)] == ["b"]
    write("toolsim.yaml", "Format: 2\nsource: api.json")
    with pytest.raises(InputError, match="version 2 needs a newer"):
        load_tools(tmp_path)
    assert gc.isenabled()
