import json

TOOLS = [
    {"name": "find_bin", "description": "Find a bin by its code.", "parameters": {"code": "int"}},
    {
        "name": "get_bin",
        "description": "Finds the stock bin by code",
        "parameters": {"code": "int"},
    },
    {"name": "odd", "description": "\x1b[2J\x7f\u202e é"},
    {"name": "huge", "parameters": {"x": {"enum": list(range(3000))}}},
]


def test_the_table_and_its_warnings(toolsim, write):
    done = toolsim("tools", write("tools.json", TOOLS))
    assert done.returncode == 0
    assert "code?" in done.stdout
    assert "4 tools" in done.stdout
    assert "\x1b" not in done.stdout
    bare, alike, large = done.stderr.splitlines()
    assert bare.endswith("by: huge.")
    assert alike.endswith("find_bin, get_bin.")
    assert "huge (4," in large


def test_json_is_exact(toolsim, write):
    done = toolsim("tools", write("tools.json", TOOLS), "--json", "--only", "o*")
    assert json.loads(done.stdout) == [
        TOOLS[2] | {"parameters": {"type": "object", "properties": {}}}
    ]


def test_a_mistake_is_one_line(toolsim):
    done = toolsim("tools", "gone.yaml")
    assert (done.returncode, done.stderr) == (2, "toolsim: gone.yaml: No such file or directory.\n")


def test_what_a_python_file_prints_stays_out_of_the_json(toolsim, write):
    done = toolsim("tools", write("api.py", "print('Loading')\ndef ping(): ..."), "--json")
    assert [tool["name"] for tool in json.loads(done.stdout)] == ["ping"]
