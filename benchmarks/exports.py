"""Export and check: cost against bare JSON, memory over 100,000 tapes, and template rendering."""

import json
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from benchmarks.measure import TOOLSIM, command_cost, cpu_seconds, report
from tool_simulation import Call, Episode, Message, Task, check, export, load_tools
from tool_simulation.core.formats import load_format
from tool_simulation.core.formats.chat import declare, to_chat
from tool_simulation.core.record import Result
from tool_simulation.core.task import Turn

SMALL, LARGE = 10_000, 100_000
TEMPLATES = ("qwen2_5", "qwen3", "llama3_1", "gemma4", "gptoss", "mistral_nemo")
FIELDS = {
    "crate_id": {"type": "string", "description": "The crate's label, such as C-104."},
    "count": {"type": "integer", "minimum": 1, "description": "How many items."},
    "zone": {"type": "string", "enum": ["cold", "dry"], "description": "Where it stands."},
}
SCHEMA = {"type": "object", "properties": FIELDS, "required": ["crate_id"]}
TOOLS = load_tools(
    [
        {"name": f"{verb}_crate", "description": f"Used to {verb} a crate.", "parameters": SCHEMA}
        for verb in ("find", "fill", "move", "seal", "weigh", "ship")
    ]
)


def tape(number):
    messages = [Message("system", "You help in a warehouse. Today is Monday.")]
    turns = []
    for verb in ("find", "fill"):
        arguments = {"crate_id": f"C-{number}", "count": number % 9 + 1}
        call = Call(f"{verb}_crate", arguments, verb)
        turns.append(
            Turn(f"Please {verb} crate C-{number}.", ((call,),), "That is done.", "answer")
        )
        messages += [
            Message("user", turns[-1].say),
            Message("assistant", calls=(call,)),
            Message("tool", result=Result.of(call, arguments | {"zone": "dry", "kg": 12.5})),
            Message("assistant", turns[-1].answer),
        ]
    task = Task(f"t{number}", tuple(turns), context=(messages[0],))
    return Episode(id=task.id, kept=True, messages=messages, task=task)


def make_run(folder, tapes):
    folder.mkdir()
    (folder / "run.json").write_text('{"format": 1, "command": "generate", "settings": {}}')
    (folder / "tools.json").write_bytes(msgspec.json.encode(list(TOOLS)))
    with (folder / "episodes.jsonl").open("wb") as file:
        file.writelines(msgspec.json.encode(tape(number)) + b"\n" for number in range(tapes))
    return folder


def copy_json(source, target, loads, dumps):
    with source.open("rb") as lines, target.open("wb") as file:
        file.writelines(dumps(loads(line)) + b"\n" for line in lines)


def streaming(folder):
    peaks = {}
    for tapes in (SMALL, LARGE):
        run, out = make_run(folder / str(tapes), tapes), folder / f"{tapes}.jsonl"
        peaks["export", tapes] = command_cost(*TOOLSIM, "export", run, "--out", out).peak_mb
        peaks["check", tapes] = command_cost(*TOOLSIM, "check", out).peak_mb
    for job in ("export", "check"):
        growth = peaks[job, LARGE] / peaks[job, SMALL]
        report(f"{job}: peak memory, {LARGE:,} tapes / {SMALL:,}", growth, at_most=1.25)
        report(f"{job}: peak memory for {LARGE:,} tapes, MB", peaks[job, LARGE])

    run, out = folder / str(SMALL), folder / f"{SMALL}.jsonl"
    ours = cpu_seconds(partial(export, run, out))
    copy = partial(copy_json, out, folder / "copy")
    standard = cpu_seconds(partial(copy, json.loads, lambda row: json.dumps(row).encode()))
    fastest = cpu_seconds(partial(copy, msgspec.json.decode, msgspec.json.encode))
    report("export hf / reading and writing its rows with json", ours / standard, at_most=4)
    report("export hf / reading and writing its rows with msgspec", ours / fastest, at_most=4)
    report("export hf, tapes a second", SMALL / ours)
    report("check, rows a second", SMALL / cpu_seconds(partial(check, out), 1))
    few = make_run(folder / "few", 500)
    rendered = cpu_seconds(partial(export, few, folder / "text", format="text"), 1)
    report("export text, each turn proven, tapes a second", 500 / rendered)


def rendering(folder):
    import tokenizers
    import transformers

    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"<s>": 0, "</s>": 1}))
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, bos_token="<s>", eos_token="</s>"
    )
    conversations = [tape(number).messages[:-1] for number in range(200)]
    chats, declared = [*map(to_chat, conversations)], [*map(declare, TOOLS)]
    for name in TEMPLATES:
        source = Path(find_spec("trl").origin).parent / "chat_templates" / f"{name}.jinja"
        tokenizer.chat_template = source.read_text(encoding="utf-8")
        tokenizer.save_pretrained(folder / name)
        ours = partial(load_format(folder / name).prompt, tools=TOOLS)
        theirs = partial(
            tokenizer.apply_chat_template,
            tools=declared,
            tokenize=False,
            add_generation_prompt=True,
        )
        assert ours(conversations[0]) == theirs(chats[0])
        speed = render_cost(theirs, chats) / render_cost(ours, conversations)
        report(f"rendering {name}: speed / apply_chat_template's", speed, at_least=1)


def render_cost(render, conversations):
    return cpu_seconds(lambda: [*map(render, conversations)])


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        streaming(Path(scratch))
        if find_spec("trl"):
            rendering(Path(scratch))
