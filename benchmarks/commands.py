"""How each command's work grows with ten times the input, and what the command adds to it."""

import json
import tempfile
from itertools import count, islice, product
from pathlib import Path

from benchmarks.measure import TOOLSIM, command_cost, cpu_seconds, report
from tool_simulation import check, evaluate, export, generate, init, load_tools, serve, view
from tool_simulation.pipelines.export import LAYOUTS

KINDS, TAPES = 6, 200  # in the small input; a kind has five tools
_SORTS = ["coastal", "dental", "early", "hourly", "joint", "marine", "rural", "solar"]
_THINGS = ["invoice", "parcel", "sensor", "lesson", "permit", "survey", "venue", "claim"]
_FIELDS = {"name": {"type": "string"}, "status": {"enum": ["open", "held", "closed"]}}


def definition(kinds: int) -> str:
    tools = []
    for kind in map("_".join, islice(product(_SORTS, _THINGS), kinds)):
        which = {f"{kind}_id": {"type": "string"}}
        verbs = {"list": {}, "create": _FIELDS, "get": which, "update": which | _FIELDS}
        for verb, given in (verbs | {"delete": which}).items():
            parameters = {"properties": given, "required": [*given][:1]}
            tools.append({"name": f"{verb}_{kind}", "parameters": parameters})
    return json.dumps(tools)


def measure(folder: Path, scale: int) -> dict[str, tuple[float, float | None]]:
    """By command, the CPU time of its function and, for the large input, of the command."""
    new = (folder / f"{scale}-{number}" for number in count()).__next__
    api, n = folder / f"api{scale}.json", TAPES * scale
    api.write_text(definition(KINDS * scale))
    run = generate(api, new(), n=n).path
    rows = export(run, new()).path
    jobs = {
        "tools": (lambda: load_tools(api), [api]),
        "init": (lambda: init(new(), api), [new(), "--from", api]),
        "serve": (lambda: serve(api).close(), None),
        "generate": (lambda: generate(api, new(), n=n), [api, "-n", n, "--out", new()]),
        "eval": (
            lambda: evaluate(run, new(), agent="gold"),
            [run, "--agent", "gold", "--out", new()],
        ),
        "check": (lambda: check(rows), [rows]),
        "view": (lambda: view(run, html=new()), [run, "--html", new()]),
    } | {
        f"export --format {name}": (
            lambda name=name: export(run, new(), format=name),
            [run, "--out", new()],
        )
        for name in LAYOUTS
    }
    costs = {}
    for name, (function, flags) in jobs.items():
        timed = scale > 1 and flags
        command = command_cost(*TOOLSIM, *name.split(), *flags).cpu_s if timed else None
        costs[name] = cpu_seconds(function, repeats=1 if scale > 1 else 2), command
    return costs


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        small, large = measure(Path(scratch), 1), measure(Path(scratch), 10)
    bare = command_cost(*TOOLSIM, "--help").cpu_s
    for name, (function, command) in large.items():
        report(f"{name}: ten times the input, times as long", function / small[name][0], at_most=15)
        if command:
            added = (command - function) / bare
            report(f"{name}: the command's imports and report, over --help", added)
