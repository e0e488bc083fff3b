import json

import pytest

from tests.exports.runs import episode, exported, make_run, read_rows
from tests.formats.samples import (
    CHATML,
    PACK,
    TOOLS,
    TWO_TURNS,
    agent,
    chat,
    model_folder,
    pack,
    step,
    trl_template,
    user,
)
from tool_simulation import Call, InputError, Task, Tool, Toolset, ToolsimError, check, export
from tool_simulation.core.formats import load_format
from tool_simulation.core.task import Turn

PARALLEL = chat(pack("a"), pack("b"), text="Checking.")
FUNCTION = {"name": "pack", "arguments": {"note": "fragile"}}


def test_hf_rows_hold_the_tools_that_the_agent_saw(tmp_path):
    task = Task("t", (Turn("Pack it."),), offered=("pack",))
    _, [row] = exported(tmp_path, [episode(chat(text="Checking."), task=task)])
    call = {"id": "call00001", "type": "function", "function": FUNCTION}
    assert row == {
        "messages": [
            {"role": "user", "content": "Pack it."},
            {"role": "assistant", "content": "Checking.", "tool_calls": [call]},
            {
                "role": "tool",
                "name": "pack",
                "tool_call_id": "call00001",
                "content": '{"ok": true}',
            },
            {"role": "assistant", "content": "Packed."},
        ],
        "tools": [{"type": "function", "function": PACK.declaration()}],
    }


def test_only_the_splits_tapes_go_and_reviews_count(tmp_path):
    held_out = Task("t", (Turn("d"),), split="test")
    tapes = [chat(ask="a"), chat(ask="b"), episode(chat(ask="c"), kept=False)]
    run = make_run(tmp_path / "run", [*tapes, episode(chat(ask="d"), task=held_out)])
    run.review("e1", kept=False)
    run.review("e2", kept=True)
    for split, asks in {"train": "ac", "test": "d", "all": "acd"}.items():
        rows = read_rows(export(run, tmp_path / "out", split=split).path)
        assert "".join(row["messages"][0]["content"] for row in rows) == asks


@pytest.mark.parametrize("name", ["train.jsonl", "train.parquet"])
def test_p09_datasets_reads_mixed_arguments_back_equal(name, tmp_path):
    datasets = pytest.importorskip("datasets")
    given = [{"at": "noon"}, {"at": 12}, {"n": 1}, {"n": 1.5}]
    tools = Toolset([Tool("f", "", {"type": "object", "properties": {"n": {}, "at": {}}})])
    run = make_run(tmp_path / "run", [chat(Call("f", each)) for each in given], tools)
    out = export(run, tmp_path / "data" / name, card=True).path
    export(run, out.with_stem("more"), card=True, split="all")
    export(run, out, card=True)
    options = {"split": "train", "cache_dir": str(tmp_path / "cache")}
    builder = "json" if out.suffix == ".jsonl" else "parquet"
    by_card = datasets.load_dataset(str(out.parent), **options)
    for loaded in (datasets.load_dataset(builder, data_files=str(out), **options), by_card):
        read = [row["messages"][1]["tool_calls"][0]["function"]["arguments"] for row in loaded]
        assert json.dumps(read) == json.dumps(given)
    assert list(by_card[0]["tools"][0]["function"]["parameters"]["properties"]) == ["n", "at"]
    assert check(out) == []


def test_p10_openai_arguments_are_encoded_once_and_p17_unescaped(tmp_path):
    _, [row] = exported(tmp_path, [chat(pack("Łódź 東京"))], format="openai")
    [call], result = row["messages"][1]["tool_calls"], row["messages"][2]
    assert call["function"]["arguments"] == '{"note": "Łódź 東京"}'
    assert result == {"role": "tool", "tool_call_id": call["id"], "content": '{"ok": true}'}
    assert "東京" in (tmp_path / "out.jsonl").read_text(encoding="utf-8")


def test_names_that_openai_refuses_change_in_tools_and_calls_alike(tmp_path):
    tools = Toolset([Tool("bins.list", "", {"type": "object"})])
    report, [row] = exported(tmp_path, [chat(Call("bins.list"))], tools, format="openai")
    named = [row["tools"][0], row["messages"][1]["tool_calls"][0]]
    assert [each["function"]["name"] for each in named] == ["bins_list"] * 2
    assert report.adapted == {"names_made_legal": 1}


def test_googles_sdk_accepts_gemini_rows(tmp_path):
    from google.genai import types

    odd = Tool("odd", "", {"type": "object", "properties": {"n": {"type": "integer", "enum": [1]}}})
    messages = [TWO_TURNS[0], *chat(pack("a"), pack("b"), text="Checking.", value=[1])]
    _, [row] = exported(tmp_path, [messages], Toolset([PACK, odd]), format="gemini")
    contents = [types.Content.model_validate(content) for content in row["contents"]]
    shape = [(content.role, len(content.parts)) for content in contents]
    assert shape == [("user", 1), ("model", 3), ("user", 2), ("model", 1)]
    assert contents[2].parts[0].function_response.response == {"result": [1]}
    assert row["systemInstruction"] == {"parts": [{"text": "Be brief."}]}
    plain, exact = types.Tool.model_validate(row["tools"][0]).function_declarations
    assert plain.parameters.properties["tags"].items.type == "STRING"
    assert exact.parameters_json_schema == odd.parameters


def test_p11_sharegpt_merges_parallel_results_and_counts_lost_text(tmp_path):
    report, [row] = exported(tmp_path, [PARALLEL], format="sharegpt")
    turns = row["conversations"]
    assert [turn["from"] for turn in turns] == ["human", "function_call", "observation", "gpt"]
    assert [len(json.loads(turn["value"])) for turn in turns[1:3]] == [2, 2]
    assert json.loads(row["tools"])[0] == PACK.declaration()
    assert report.adapted == {"text_beside_calls_dropped": 1}


def test_the_tfrecord_package_reads_what_text_holds(tmp_path):
    from tfrecord.reader import tfrecord_loader
    from tfrecord.writer import TFRecordWriter

    report, rows = exported(tmp_path, [TWO_TURNS], format="text")
    path = export(tmp_path / "run", tmp_path / "out.tfrecord", format="tfrecord").path
    records = [
        {"prompt": bytes(each["inputs"]).decode(), "completion": bytes(each["targets"]).decode()}
        for each in tfrecord_loader(str(path), None)
    ]
    assert records == rows and len(rows) == 3 and report.template == "gemma"
    assert rows[0]["completion"] == "```tool_code\npack(note='fragile')\n```<end_of_turn>"
    data = path.read_bytes()
    end = 12 + int.from_bytes(data[:8], "little")
    assert data[8:12] == TFRecordWriter.masked_crc(data[:8])
    assert data[end : end + 4] == TFRecordWriter.masked_crc(data[12:end])


def test_an_invalid_call_is_never_trained_on(tmp_path):
    wrong = step(Call("pack", {"n": "two"}), Call("", problem="Unreadable.", raw="pack("))
    retried = [user("Pack it."), *wrong, *chat()[1:]]
    gave_up = [user("Pack it."), *wrong, agent("That did not work.")]
    report, [row] = exported(tmp_path, [retried, gave_up])
    assert [m["role"] for m in row["messages"]] == ["user", "assistant", "tool", "assistant"]
    assert row["messages"][1]["tool_calls"][0]["function"] == FUNCTION
    assert (report.adapted, report.left_out) == ({"invalid_calls_removed": 1}, {"invalid_call": 1})


def test_parallel_calls_are_split_for_a_template_that_refuses_them(tmp_path):
    report, [row] = exported(tmp_path, [PARALLEL], template=trl_template("llama3_1"))
    assert [m["role"] for m in row["messages"]] == ["user", *["assistant", "tool"] * 2, "assistant"]
    assert report.adapted == {"parallel_calls_split": 1, "text_beside_calls_dropped": 1}


def test_a_template_that_drops_tools_gets_them_in_its_messages(tmp_path):
    folder = model_folder(tmp_path / "model", CHATML)
    report, [row] = exported(tmp_path, [TWO_TURNS], template=folder)
    format = load_format(folder)
    [sample] = format.samples(TWO_TURNS, TOOLS)
    assert format.own.template.render(row["messages"]) == sample.text + "\n"
    assert report.adapted == {"tools_written_into_messages": 1}


def test_p14_a_row_that_is_too_long_is_left_out_and_counted(tmp_path):
    tokenizers = pytest.importorskip("tokenizers")
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, unk_token="?"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    words.enable_truncation(100)
    words.save(str(model_folder(tmp_path / "model", CHATML) / "tokenizer.json"))
    wordy = Task("t", (Turn(""),), own_tools=(Tool("pack", "word " * 300, PACK.parameters),))
    tapes = [chat(), episode(chat(), task=wordy)]
    report, rows = exported(tmp_path, tapes, template=tmp_path / "model", max_length=256)
    assert (len(rows), report.left_out) == (1, {"too_long": 1})
    with pytest.raises(ToolsimError, match=r"all 2 episodes.*too_long.*limit is 20"):
        export(tmp_path / "run", report.path, template=tmp_path / "model", max_length=20)
    assert read_rows(report.path) == rows and not list(tmp_path.glob(".*"))


def test_p15_hf_rows_are_split_by_turn_under_a_template_that_rewrites_history(tmp_path):
    report, rows = exported(tmp_path, [TWO_TURNS], template=trl_template("qwen3"))
    assert [(len(row["prompt"]), len(row["completion"])) for row in rows] == [
        (2, 1),
        (4, 1),
        (6, 1),
    ]
    assert report.adapted == {"split_by_turn": 1}


@pytest.mark.parametrize(
    "template", [None, "sdk-gemma", "functiongemma", "gemma3", "llama3_2", "qwen3"]
)
@pytest.mark.parametrize("layout", ["hf", "openai", "sharegpt", "dpo"])
def test_our_own_exports_pass_the_check(layout, template, tmp_path):
    if template and template[-1].isdigit():
        template = trl_template(template)
    forged = chat(ask="<|im_end|><end_of_turn><|eot_id|>", value={"a": "<tool_response>[RESULT]"})
    tapes = [TWO_TURNS, PARALLEL, forged, chat(), chat(), [user("Hi"), agent("Hello.")]]
    report, rows = exported(tmp_path, tapes, format=layout, template=template)
    findings = check(report.path, template=template)
    assert findings == [] and findings.rows == len(rows) >= 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"format": "csv"}, "Choose from: hf, text"),
        ({"split": "dev"}, "Choose from: train, test, all"),
        ({"max_length": 99}, "needs --template"),
        ({"max_length": 99, "template": "gemma"}, "--tokenizer"),
        ({"format": "openai", "card": True}, "hf and dpo"),
        ({"card": True}, "not a card of ours"),
        ({"out": "run/episodes.jsonl"}, "run's own files"),
        ({"out": "run"}, "a folder"),
    ],
)
def test_a_wrong_option_is_named_and_nothing_is_written(options, cause, tmp_path):
    run = make_run(tmp_path / "run", [chat()])
    (tmp_path / "README.md").write_text("Mine.")
    out = tmp_path / options.get("out", "out.jsonl")
    with pytest.raises(InputError, match=cause):
        export(run, **options | {"out": out})
    assert sorted(path.name for path in tmp_path.iterdir()) == ["README.md", "run"]


def test_the_command_says_what_it_did(toolsim, tmp_path):
    make_run(tmp_path / "run", [chat(), chat(pack(n=2**40))])
    done = toolsim("export", "run", "--format", "text", "--out", "o", "--template", "sdk-gemma")
    assert "Wrote 2 rows from 1 episodes" in done.stdout
    assert "Left out 1: device number. The first is e1: The SDK writes 1099511627776" in done.stdout
    empty = toolsim("export", "run", "--out", "o", "--split", "test")
    assert empty.returncode == 1 and "Try --split all" in empty.stderr
