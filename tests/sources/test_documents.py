from typing import Literal

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sources.test_calls import VALUES
from tool_simulation import InputError
from tool_simulation.core.documents import dump_yaml, read_document


def test_yaml_is_version_1_2(write):
    text = "200: [no, on, 12:30, 010, 2026-01-02, =, 1e3, 0x1F, ~, True, '1', !!str 2]"
    assert read_document(write("a.yaml", text)).data == {
        "200": ["no", "on", "12:30", 10, "2026-01-02", "=", 1000.0, 31, None, True, "1", "2"]
    }


def test_anchors_and_merges(write):
    text = "a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}"
    assert read_document(write("a.yaml", text)).data["b"] == {"x": 1, "y": 3}


@given(data=VALUES | st.sampled_from(["1e3", "0o7", "08", "no", {"<<": "~"}, "-.5"]))
def test_written_yaml_reads_back(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "written.yaml"
    path.write_text(dump_yaml([data]), "utf-8")
    assert read_document(path).data == [data]


def test_json_lines_as_windows_saves_them(write):
    document = read_document(write("a.json", '\ufeff{"a": "\u2028"}\r\n\r\n{"a": 2}\r\n'))
    assert document.data == [{"a": "\u2028"}, {"a": 2}]
    assert document.line(1, "a") == 3


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
ALIAS_TOWER = "a0: &a0 []\n" + "".join(
    f"a{n + 1}: &a{n + 1} {'[' * 100}*a{n}{']' * 100}\n" for n in range(20)
)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{\n"a": 1,\n}', "a.json:3: not valid JSON"),
        ("a.jsonl", '{}\n{"a": \n{}', "a.jsonl:2: not valid JSON"),
        ("a.yaml", "a: 1\n b: 2", "a.yaml:2: cannot read"),
        ("a.yaml", "a: 1\na: 2", "a.yaml:2: .*'a' is given twice"),
        ("a.yaml", "a:\n\tb: 1", "a.yaml:2: .*not tabs"),
        ("a.json", "// bins\n{}", "a.json:1: not valid JSON"),
        (
            "a.json",
            '{"a": {"b": "}"},\n"c": {"d": 1,\n"d": 2}\n}',
            "a.json:3: .*'d' is given twice",
        ),
        ("a.json", "```json\n{}\n```", "a.json:1: .*near '```json'"),
        ("a.json", '{"é": 1,\n"b": NaN}', "a.json:2: .*NaN"),
        ("a.json", "[1e999]", "too large"),
        ("a.yaml", "a:\N{NO-BREAK SPACE}1\nb: 2", "a.yaml:1: .*a plain space"),
        # Which fault is met first depends on how deep this Python can compare.
        ("a.yaml", f"{ALIAS_TOWER}z: *a19\nz: *a20", "limit of 200|given twice"),
        ("a.yaml", "a: &a [*a]", "no finished anchor"),
        ("a.yaml", LAUGHS, "aliases expand beyond the limit"),
        ("a.yaml", "[" * 201 + "]" * 201, "limit of 200"),
        ("a.yaml", "[" * 100_000, "nest"),
        ("a.json", "[" * 100_000, "limit of 200"),
        ("a.json", "[" * 201 + "]" * 201, "limit of 200"),
    ],
    ids=range(18),
)
def test_bad_files_are_refused_with_their_line(write, name, text, message):
    with pytest.raises(InputError, match=message):
        read_document(write(name, text))


class Bin(msgspec.Struct, forbid_unknown_fields=True):
    weight: int = 0
    door_state: Literal["open", "shut"] = "shut"
    label: str = ""
    inner: dict[str, "Bin"] = {}


def test_converting_takes_what_people_type(write):
    text = "Weight: '12'\nDoor-State: OPEN\nlabel:\ninner: {Top: {door state: Open}}"
    expected = Bin(12, "open", inner={"Top": Bin(door_state="open")})
    assert read_document(write("a.yaml", text)).convert(Bin) == expected
    assert read_document(write("a.yaml", text)).convert(list[Bin]) == [expected]
    assert read_document(write("a.yaml", text)).convert(Bin, 0) == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("wieght: 1", r"a.yaml:3: bins\[1\].wieght: no such field. Did you mean weight\?"),
        ("weight: x", r"a.yaml:3: bins\[1\].weight: expected a whole number, got text."),
        ("label: 007", "label: expected text, got a whole number. Put it in quotes."),
        ("door_state: opne", r"door_state: cannot be 'opne'. Did you mean open\?"),
        ("{weight: 1, Weight: 2}", "weight is given twice"),
        ("inner: {top: {lable: a}}", r"inner.top.lable: no such field. Did you mean label\?"),
    ],
)
def test_converting_names_the_line(write, row, message):
    document = read_document(write("a.yaml", f"bins:\n- weight: 1\n- {row}"))
    with pytest.raises(InputError, match=message):
        document.convert(list[Bin], "bins")


@pytest.mark.parametrize(
    ("name", "entry"), [("a.json", "{},"), ("a.jsonl", "{}\n"), ("a.yaml", "- a\n")]
)
def test_millions_of_tiny_values_are_refused_before_they_are_read(write, name, entry):
    with pytest.raises(InputError, match="limit of about 4,000,000 values"):
        read_document(write(name, entry * 4_000_001))
